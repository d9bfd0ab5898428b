package produce

import (
	"context"
	"fmt"
	"strings"

	"github.com/efgit/efgit/format/snapshot"
	"github.com/efgit/efgit/internal/sqlconn"
)

// The columns of a version, as selectVersions has them.
const (
	rowidColumn = iota
	lowerColumn
	upperColumn
	firstDeclaredColumn
)

func (s *state) table(entity snapshot.Declaration) string {
	return `"` + s.generation.Digest + "_" + entity.Name + `"`
}

// selectVersions qualifies each column, since SQLite takes an unknown quoted name for a string.
func (s *state) selectVersions(entity snapshot.Declaration) string {
	return fmt.Sprintf(
		`SELECT _rowid, _lower, _upper, t."%s" FROM %s t`,
		strings.Join(entity.Columns(), `", t."`),
		s.table(entity),
	)
}

// rowids returns the lowest and the highest _rowid of an entity; zeros if it has no versions.
func (s *state) rowids(ctx context.Context, entity snapshot.Declaration) (lowest, highest int64, err error) {
	rows, err := s.db.all(
		ctx,
		fmt.Sprintf(`SELECT (SELECT min(_rowid) FROM %[1]s), (SELECT max(_rowid) FROM %[1]s)`, s.table(entity)),
	)
	if err != nil {
		return 0, 0, err
	}
	return rows[0][0].Int, rows[0][1].Int, nil
}

// window is how many versions one statement may pass over, which bounds the time
// for which it holds the lock when few of them are live.
const window = 10_000

// liveAtFloor pages through the versions that are live at the floor, in _rowid order.
func (s *state) liveAtFloor(entity snapshot.Declaration, lowest int64) pager {
	// IS NOT TRUE admits a NULL _upper, in half the instructions of an OR.
	live := s.selectVersions(
		entity,
	) + ` NOT INDEXED WHERE _rowid >= ? AND _rowid < ? AND (_upper <= ?) IS NOT TRUE AND _lower <= ? ORDER BY _rowid` + pageLimit
	following := `SELECT min(_rowid) FROM ` + s.table(entity) + ` WHERE _rowid >= ?`
	return func(ctx context.Context, page *sqlconn.Page, last []sqlconn.Value) error {
		for from := keyAfter(last, lowest-1) + 1; ; {
			if err := s.db.some(
				ctx,
				page,
				live,
				from,
				from+window,
				s.floor.Number,
				s.floor.Number,
			); err != nil ||
				page.Len() > 0 {
				return err
			}
			next, err := s.db.all(ctx, following, from+window)
			if err != nil || next[0][0].Int <= from {
				return err
			}
			from = next[0][0].Int
		}
	}
}

// writtenAboveFloor pages through the versions written after the floor, by block and then by _rowid.
func (s *state) writtenAboveFloor(entity snapshot.Declaration) pager {
	// As one comparison of (_lower, _rowid), each page would start again at the beginning of its block.
	restOfBlock := s.selectVersions(entity) + ` WHERE _lower = ? AND _rowid > ? ORDER BY _rowid` + pageLimit
	laterBlocks := s.selectVersions(entity) + ` WHERE _lower > ? AND _lower <= ? ORDER BY _lower, _rowid` + pageLimit
	return func(ctx context.Context, page *sqlconn.Page, last []sqlconn.Value) error {
		block := s.floor.Number
		if last != nil {
			block = last[lowerColumn].Int
			if err := s.db.some(ctx, page, restOfBlock, block, last[rowidColumn].Int); err != nil || page.Len() > 0 {
				return err
			}
		}
		return s.db.some(ctx, page, laterBlocks, block, s.takenAt.Number)
	}
}

func (s *state) blocksAboveFloor(ctx context.Context, page *sqlconn.Page, last []sqlconn.Value) error {
	return s.db.some(
		ctx,
		page,
		s.selectBlocks()+` WHERE number > ? AND number <= ? ORDER BY number`+pageLimit,
		keyAfter(last, s.floor.Number),
		s.takenAt.Number,
	)
}
