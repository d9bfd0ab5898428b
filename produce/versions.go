package produce

import (
	"context"
	"fmt"
	"strings"

	"github.com/efgit/efgit/format/snapshot"
	"github.com/efgit/efgit/internal/tool/sqlconn"
)

func (s *state) table(entity *snapshot.Declaration) string {
	return `"` + s.generation.Digest + "_" + entity.Name + `"`
}

func (s *state) selectVersions(entity *snapshot.Declaration) string {
	return s.selectColumns(entity, entity.Columns())
}

// selectColumns qualifies each column, since SQLite takes an unknown quoted name for a string.
func (s *state) selectColumns(entity *snapshot.Declaration, columns []string) string {
	declared := strings.Join(columns, `", t."`)
	return fmt.Sprintf(`SELECT _rowid, _lower, _upper, t."%s" FROM %s t`, declared, s.table(entity))
}

// rowids returns the lowest and the highest _rowid of an entity; zeros if it has no versions.
func (s *state) rowids(ctx context.Context, entity *snapshot.Declaration) (lowest, highest int64, err error) {
	const ends = `SELECT (SELECT min(_rowid) FROM %[1]s), (SELECT max(_rowid) FROM %[1]s)`
	rows, err := s.db.all(ctx, fmt.Sprintf(ends, s.table(entity)))
	if err != nil {
		return 0, 0, err
	}
	return rows[0][0].Int, rows[0][1].Int, nil
}

// window is how many versions one statement may pass over, which bounds a server's time when few of them are live.
const window = 10_000

// eachLive visits the versions that are live at any height from one block through another, in _rowid order.
func (s *state) eachLive(
	ctx context.Context,
	entity *snapshot.Declaration,
	from, through int64,
	visit func(version) error,
) error {
	lowest, highest, err := s.rowids(ctx, entity)
	if err != nil {
		return err
	}
	meter := meter{report: s.progress, step: "reading " + entity.Name, from: lowest, to: highest}
	defer meter.finish()
	return scanAll(ctx, s.liveBetween(entity, lowest, from, through), func(row []sqlconn.Value) error {
		meter.at(row[rowidColumn].Int)
		return visit(row)
	})
}

func (s *state) liveBetween(entity *snapshot.Declaration, lowestRowid, from, through int64) pager {
	// IS NOT TRUE admits a NULL _upper, in half the instructions of an OR.
	live := s.selectVersions(entity) + ` NOT INDEXED WHERE _rowid >= ? AND _rowid < ?` +
		` AND (_upper <= ?) IS NOT TRUE AND _lower <= ? ORDER BY _rowid` + pageLimit
	following := `SELECT min(_rowid) FROM ` + s.table(entity) + ` WHERE _rowid >= ?`
	next := func(ctx context.Context, page *sqlconn.Page, last []sqlconn.Value) error {
		start := keyAfter(last, lowestRowid-1) + 1
		for {
			err := s.db.some(ctx, page, live, start, start+window, from, through)
			if err != nil || page.Len() > 0 {
				return err
			}
			beyond, err := s.db.all(ctx, following, start+window)
			if err != nil || beyond[0][0].Int <= start {
				return err
			}
			start = beyond[0][0].Int
		}
	}
	return s.db.ascending(next, "entity "+entity.Name, rowidColumn)
}

// changedAbove pages through the versions that were written (lowerColumn) or closed (upperColumn)
// in the blocks above one height and up to takenAt, by block and then by _rowid.
func (s *state) changedAbove(entity *snapshot.Declaration, column int, height int64) pager {
	name := map[int]string{lowerColumn: "_lower", upperColumn: "_upper"}[column]
	// As one comparison of (block, _rowid), each page would start again at the beginning of its block.
	where := s.selectVersions(entity) + ` WHERE ` + name
	restOfBlock := where + ` = ? AND _rowid > ? ORDER BY _rowid`
	laterBlocks := where + ` > ? AND ` + name + ` <= ? ORDER BY ` + name + `, _rowid`
	next := func(ctx context.Context, page *sqlconn.Page, last []sqlconn.Value) error {
		block := height
		if last != nil {
			block = last[column].Int
			err := s.db.some(ctx, page, restOfBlock+pageLimit, block, last[rowidColumn].Int)
			if err != nil || page.Len() > 0 {
				return err
			}
		}
		return s.db.some(ctx, page, laterBlocks+pageLimit, block, s.takenAt.Number)
	}
	return s.db.ascending(next, "entity "+entity.Name, column, rowidColumn)
}
