package produce

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/efgit/efgit/format/snapshot"
	"github.com/efgit/efgit/internal/tool/sqlconn"
)

// crossChecked runs a scan, and then a check of what it read. A scan that meets a damaged page can
// lose rows with no error, and then has fewer than other pages of the file say. A server is trusted.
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

// checkVersions compares a scan with the indexes of _upper and _lower. For each entity, the scan
// has counted the versions that were written by takenAt and not closed by the given height.
func (s *state) checkVersions(ctx context.Context, height int64, scanned []int64) error {
	for i := range s.entities {
		indexed, err := s.indexedVersions(ctx, &s.entities[i], height)
		if err != nil {
			return err
		}
		if err := s.db.compareCounts("entity "+s.entities[i].Name, scanned[i], indexed); err != nil {
			return err
		}
	}
	return nil
}

func (s *state) indexedVersions(ctx context.Context, entity *snapshot.Declaration, height int64) (int64, error) {
	table := s.table(entity)
	open, err := s.db.count(ctx, selection{table: table, where: "_upper IS NULL", order: "rowid", above: math.MinInt64})
	if err != nil {
		return 0, err
	}
	closed, err := s.db.count(ctx, selection{table: table, order: "_upper", above: height})
	if err != nil {
		return 0, err
	}
	later, err := s.db.count(ctx, selection{table: table, order: "_lower", above: s.takenAt.Number})
	return open + closed - later, err
}

// checkEmissions compares a scan of a stream, which goes by an index, with the table itself.
func (s storedStream) checkEmissions(ctx context.Context, scanned int64) error {
	stored, err := s.db.count(ctx, selection{
		table:  "_emissions NOT INDEXED",
		order:  "rowid",
		above:  math.MinInt64,
		filter: "indexer = ?3 AND stream = ?4",
		args:   []any{s.indexer, s.digest},
	})
	if sqlconn.Missing(err) {
		return nil // a table without rowids is its own index
	}
	if err != nil {
		return err
	}
	return s.db.compareCounts("the stored stream", scanned, stored)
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
	if blocks <= countWindow {
		if err := s.db.checkTables(ctx, s.fixed("blocks")); err != nil {
			return err
		}
	}
	return s.db.compareCounts("the recorded blocks", blocks, hashes)
}

func (db *Database) compareCounts(what string, one, other int64) error {
	if one == other {
		return nil
	}
	return db.damaged("the table and the indexes of %s do not hold the same rows (%d and %d)", what, one, other)
}

// A selection is the rows of a table that meet a condition, and whose order column is above a value.
type selection struct {
	table string
	where string // a condition that an index answers, or ""
	order string // a column by which that index, or the table itself, has the rows
	above int64

	filter string // a condition that no index answers, or ""
	args   []any  // of the filter, which calls them ?3 and up
}

// countWindow is about how many rows one statement counts.
const countWindow = 50_000

// count counts a selection in short statements.
func (db *Database) count(ctx context.Context, s selection) (total int64, err error) {
	rest := fmt.Sprintf(`FROM %s WHERE %s AND %s > ?1`, s.table, cmp.Or(s.where, "TRUE"), s.order)
	windowEnd := fmt.Sprintf(`SELECT %s %s ORDER BY 1 LIMIT 1 OFFSET %d`, s.order, rest, countWindow)
	if s.order == "rowid" {
		// No two rows share one, so the end can be found without passing over them.
		windowEnd = fmt.Sprintf(`SELECT rowid + %d %s ORDER BY rowid LIMIT 1`, countWindow, rest)
	}
	counter := `count(*)`
	if s.filter != "" {
		counter += ` FILTER (WHERE ` + s.filter + `)`
	}
	inWindow := fmt.Sprintf(`SELECT %s %s AND %s <= ?2`, counter, rest, s.order)
	for above := s.above; above < math.MaxInt64; {
		end, err := db.all(ctx, windowEnd, above)
		if err != nil {
			return 0, err
		}
		through := int64(math.MaxInt64)
		if len(end) > 0 && end[0][0].Class == sqlconn.Integer && end[0][0].Int > above {
			through = end[0][0].Int
		}
		counted, err := db.all(ctx, inWindow, append([]any{above, through}, s.args...)...)
		if err != nil {
			return 0, err
		}
		total += counted[0][0].Int
		above = through
	}
	return total, nil
}
