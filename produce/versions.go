package produce

import (
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/efgit/efgit/format/digest"
	"github.com/efgit/efgit/format/snapshot"
	"github.com/efgit/efgit/internal/tool/sqlconn"
)

// A table has the versions of one entity's rows.
type table struct {
	*snapshot.Declaration
	position       int // among the declarations
	sqlName        string
	selectVersions string
}

// newTable qualifies each column, since SQLite takes an unknown quoted name for a string.
func (s *state) newTable(position int) *table {
	t := &table{Declaration: &s.entities[position], position: position}
	t.sqlName = quoteName(s.generation.Digest + "_" + t.Name)
	columns := strings.Join(t.Columns(), `", t."`)
	t.selectVersions = fmt.Sprintf(`SELECT _rowid, _lower, _upper, t."%s" FROM %s t`, columns, t.sqlName)
	return t
}

// A version is one row of a table, with the columns of selectVersions.
type version struct {
	*table
	row []sqlconn.Value
}

// The columns of a version.
const (
	rowidColumn = iota
	lowerColumn
	upperColumn
	firstDeclaredColumn
)

func (v version) rowid() int64 { return v.row[rowidColumn].Int }

// lower returns the block that wrote the version.
func (v version) lower() int64 { return v.row[lowerColumn].Int }

// upper returns the first block in which the version is no longer live. An open version has the highest number.
func (v version) upper() int64 {
	if v.row[upperColumn].Class == sqlconn.Null {
		return math.MaxInt64
	}
	return v.row[upperColumn].Int
}

// appendKey joins the columns of the version's id with NULs, which the writer refuses in them.
func (v version) appendKey(key []byte) []byte {
	for _, column := range v.row[firstDeclaredColumn:][:len(v.ID)] {
		key = append(append(key, column.Bytes...), 0)
	}
	return key[:len(key)-1]
}

func (v version) id() (id []string) {
	for _, column := range v.row[firstDeclaredColumn:][:len(v.ID)] {
		id = append(id, string(column.Bytes))
	}
	return id
}

// String tells the operator where to find the version.
func (v version) String() string {
	const text = "the row %.200q of entity %s (_rowid %d, written in block %d)"
	return fmt.Sprintf(text, v.id(), v.Name, v.rowid(), v.lower())
}

// A rowEncoder turns versions into lines of a snapshot, and reuses its memory from one to the next.
type rowEncoder struct {
	digest.Hasher
	stored []snapshot.Stored
	line   []byte
}

var storages = [...]snapshot.Storage{
	sqlconn.Integer: snapshot.Integer,
	sqlconn.Real:    snapshot.Real,
	sqlconn.Text:    snapshot.Text,
	sqlconn.Blob:    snapshot.Blob,
}

// encode returns a version's line, which lasts until the next call.
func (e *rowEncoder) encode(v version) (line []byte, err error) {
	values := v.row[firstDeclaredColumn:]
	e.stored = slices.Grow(e.stored[:0], len(values))[:len(values)]
	for i := range values {
		value, stored := &values[i], &e.stored[i]
		stored.As, stored.Integer, stored.Real, stored.Bytes = storages[value.Class], value.Int, value.Float(), value.Bytes
	}
	e.line, err = v.AppendRow(e.line[:0], e.stored)
	return e.line, err
}

// hash returns a version's part of the state digest. A version that no snapshot
// can carry was never published, so it gets a hash that no published row has.
func (e *rowEncoder) hash(v version) digest.Sum {
	line, err := e.encode(v)
	if err != nil {
		line = binary.AppendVarint([]byte{0}, v.rowid())
	}
	return e.Line(v.Name, line)
}

// eachLive visits the versions that are live at any height from one block through another, by table and then by _rowid.
func (s *state) eachLive(ctx context.Context, from, through int64, visit func(version) error) error {
	for _, t := range s.tables {
		highest, err := s.db.all(ctx, `SELECT max(_rowid) FROM `+t.sqlName)
		if err != nil {
			return err
		}
		live := s.liveBetween(t, from, through)
		live.meter = meter{progress: s.options.Progress, step: "reading " + t.Name, to: highest[0][0].Int}
		if err := s.db.each(ctx, live, func(row []sqlconn.Value) error { return visit(version{t, row}) }); err != nil {
			return err
		}
	}
	return nil
}

func (s *state) liveBetween(t *table, from, through int64) scan {
	// window is how many versions one statement may pass over, which bounds a server's time when few of them are live.
	const window = 10_000
	// IS NOT TRUE admits a NULL _upper, in half the instructions of an OR.
	live := t.selectVersions + ` NOT INDEXED WHERE _rowid >= ? AND _rowid < ?` +
		` AND (_upper <= ?) IS NOT TRUE AND _lower <= ? ORDER BY _rowid` + pageLimit
	following := `SELECT min(_rowid) FROM ` + t.sqlName + ` WHERE _rowid >= ?`
	next := func(ctx context.Context, page *sqlconn.Page, last []sqlconn.Value) error {
		start := int64(math.MinInt64)
		if last != nil {
			start = last[rowidColumn].Int + 1
		}
		for {
			err := s.db.conn.Some(ctx, page, live, start, start+window, from, through)
			if err != nil || page.Len() > 0 {
				return err
			}
			beyond, err := s.db.conn.All(ctx, following, start+window)
			if err != nil || beyond[0][0].Class == sqlconn.Null || beyond[0][0].Int <= start {
				return err
			}
			start = beyond[0][0].Int
		}
	}
	return scan{of: "entity " + t.Name, keys: []int{rowidColumn}, next: next}
}

// eachChanged visits the versions that make the difference between a height and takenAt, or a height between them.
// In each table it takes those that were live there and have been closed, and then those that were written since.
func (s *state) eachChanged(ctx context.Context, height int64, visit func(version) error) error {
	for _, t := range s.tables {
		for _, column := range []int{upperColumn, lowerColumn} {
			err := s.db.each(ctx, s.changedAbove(t, column, height), func(row []sqlconn.Value) error {
				if column == upperColumn && row[lowerColumn].Int > height {
					return nil
				}
				return visit(version{t, row})
			})
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// changedAbove scans the versions that were written (lowerColumn) or closed (upperColumn)
// in the blocks above one height and up to takenAt, by block and then by _rowid.
func (s *state) changedAbove(t *table, column int, height int64) scan {
	name := map[int]string{lowerColumn: "_lower", upperColumn: "_upper"}[column]
	// As one comparison of (block, _rowid), each page would start again at the beginning of its block.
	where := t.selectVersions + ` WHERE ` + name
	restOfBlock := where + ` = ? AND _rowid > ? ORDER BY _rowid`
	laterBlocks := where + ` > ? AND ` + name + ` <= ? ORDER BY ` + name + `, _rowid`
	next := func(ctx context.Context, page *sqlconn.Page, last []sqlconn.Value) error {
		block := height
		if last != nil {
			block = last[column].Int
			err := s.db.conn.Some(ctx, page, restOfBlock+pageLimit, block, last[rowidColumn].Int)
			if err != nil || page.Len() > 0 {
				return err
			}
		}
		return s.db.conn.Some(ctx, page, laterBlocks+pageLimit, block, s.takenAt.Number)
	}
	return scan{of: "entity " + t.Name, keys: []int{column, rowidColumn}, next: next}
}
