package produce

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/efgit/efgit/format/snapshot"
	"github.com/efgit/efgit/internal/sqlconn"
)

// A tally is the number of some rows, and the sum of their keys. A scan that meets a damaged page
// can lose rows, or repeat them, with no error. Its tally then differs from the one that other pages give.
type tally struct{ rows, keys int64 }

// keyBits keeps a sum from overflowing.
const keyBits = 1<<24 - 1

func (t *tally) add(key int64) {
	t.rows++
	t.keys += key & keyBits
}

// A selection is the rows of a table that meet a condition, and whose order column is above a value.
type selection struct {
	table string
	where string // a condition that an index answers, or ""
	order string // a column by which that index, or the table itself, has the rows
	above int64
	key   string // the column to add up

	// filter is a condition that no index answers, or "". Its arguments are ?3 and up.
	filter string
	args   []any
}

// tallyWindow is how many rows one statement counts.
const tallyWindow = 50_000

// tallyOf counts a selection in SQL, in short statements.
func (db *Database) tallyOf(ctx context.Context, s selection) (tally, error) {
	rest := fmt.Sprintf(`FROM %s WHERE %s AND %s > ?1`, s.table, cmp.Or(s.where, "TRUE"), s.order)
	windowEnd := fmt.Sprintf(`SELECT %s %s ORDER BY 1 LIMIT 1 OFFSET %d`, s.order, rest, tallyWindow)
	filter := fmt.Sprintf(`FILTER (WHERE %s)`, cmp.Or(s.filter, "TRUE"))
	count := fmt.Sprintf(
		`SELECT count(*) %s, sum(%s & %d) %[1]s %[4]s AND %s <= ?2`,
		filter,
		s.key,
		keyBits,
		rest,
		s.order,
	)
	var total tally
	for above := s.above; above < math.MaxInt64; {
		end, err := db.all(ctx, windowEnd, above)
		if err != nil {
			return total, err
		}
		through := int64(math.MaxInt64)
		if len(end) > 0 && end[0][0].Class == sqlconn.Integer && end[0][0].Int > above {
			through = end[0][0].Int
		}
		counted, err := db.all(ctx, count, append([]any{above, through}, s.args...)...)
		if err != nil {
			return total, err
		}
		total = tally{total.rows + counted[0][0].Int, total.keys + counted[0][1].Int}
		above = through
	}
	return total, nil
}

// crossChecked runs a scan, and then a check of what it read. A server is trusted.
func (db *Database) crossChecked(ctx context.Context, scan, check func() error) error {
	if !db.isFile() {
		return scan()
	}
	before := db.stamp(ctx)
	if err := scan(); err != nil {
		return err
	}
	return db.unlessWrittenSince(ctx, before, check())
}

// checkVersions compares a scan with the indexes of _upper and _lower. The scan has a tally for each
// entity, of the versions that were written by takenAt and not closed by the given height.
func (s *state) checkVersions(ctx context.Context, height int64, scanned []tally) error {
	for i := range s.entities {
		indexed, err := s.indexedVersions(ctx, &s.entities[i], height)
		if err != nil {
			return err
		}
		if err := s.db.compareTallies("entity "+s.entities[i].Name, scanned[i], indexed); err != nil {
			return err
		}
	}
	return nil
}

func (s *state) indexedVersions(ctx context.Context, entity *snapshot.Declaration, height int64) (tally, error) {
	var tallies [3]tally
	for i, part := range []selection{
		{where: "_upper IS NULL", order: "_rowid", above: math.MinInt64},
		{order: "_upper", above: height},
		{order: "_lower", above: s.takenAt.Number},
	} {
		part.table, part.key = s.table(entity), "_rowid"
		counted, err := s.db.tallyOf(ctx, part)
		if err != nil {
			return tally{}, err
		}
		tallies[i] = counted
	}
	open, closed, later := tallies[0], tallies[1], tallies[2]
	return tally{open.rows + closed.rows - later.rows, open.keys + closed.keys - later.keys}, nil
}

// checkEmissions compares a scan of a stream, which goes by an index, with the table itself.
func (s storedStream) checkEmissions(ctx context.Context, scanned tally) error {
	stored, err := s.db.tallyOf(ctx, selection{
		table:  "_emissions NOT INDEXED",
		filter: "indexer = ?3 AND stream = ?4",
		args:   []any{s.indexer, s.digest},
		order:  "rowid",
		above:  math.MinInt64,
		key:    "seq",
	})
	if sqlconn.Missing(err) {
		return nil // a table without rowids is its own index
	}
	if err != nil {
		return err
	}
	return s.db.compareTallies("the stored stream", scanned, stored)
}

func (db *Database) compareTallies(what string, scanned, counted tally) error {
	if scanned == counted {
		return nil
	}
	return db.damaged(
		"the table and the indexes of %s do not hold the same rows (%d and %d)",
		what,
		scanned.rows,
		counted.rows,
	)
}

// checkFixedTables checks a generation's cursor, seam and blocks. Of very many blocks it checks only the number.
func (s *state) checkFixedTables(ctx context.Context) error {
	if !s.db.isFile() {
		return nil
	}
	if err := s.db.checkTables(ctx, s.fixed("cursor"), s.fixed("seam")); err != nil {
		return err
	}
	// The second count reads the index of the hashes.
	const counts = `SELECT (SELECT count(*) FROM %[1]s NOT INDEXED), (SELECT count(*) FROM %[1]s)`
	rows, err := s.db.all(ctx, fmt.Sprintf(counts, s.fixed("blocks")))
	if sqlconn.Missing(err) {
		return nil
	}
	if err != nil {
		return err
	}
	blocks, hashes := rows[0][0].Int, rows[0][1].Int
	if blocks <= tallyWindow {
		if err := s.db.checkTables(ctx, s.fixed("blocks")); err != nil {
			return err
		}
	}
	return s.db.compareTallies("the recorded blocks", tally{rows: blocks}, tally{rows: hashes})
}
