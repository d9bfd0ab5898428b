package produce

import (
	"context"
	"fmt"
	"math"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/internal/tool/sqlconn"
	"github.com/efgit/efgit/verify"
)

// UnfinishedPrune means that the database has lost history that is published. Let the indexer finish its prune.
const UnfinishedPrune = "unfinished-prune"

// keepsHistory refuses a state whose snapshot lacks versions that a published one has in the same blocks, from its
// floor through its takenAt. etherfold records a prune only at its end, so until then the seam promises too much.
// Call it once the snapshot is made and agrees at the published cut. It seldom needs to read the published body.
func (s *state) keepsHistory(ctx context.Context, published verify.Body, floor, takenAt int64) error {
	from := max(floor, s.floor.Number)
	if from >= takenAt {
		return nil
	}
	var suspect bool
	var ours int64
	err := s.undisturbed(ctx, func() (err error) {
		suspect, err = s.mayBePrunedAbove(ctx, from)
		if !suspect {
			return err
		}
		return s.eachLive(ctx, from, takenAt, func(v version) error {
			if v.lower() < v.upper() {
				ours++
			}
			return nil
		})
	})
	if err != nil || !suspect {
		return err
	}
	theirs, err := verify.CountVersions(ctx, published, from, s.options.Limits)
	switch {
	case unsound(err) != "":
		return nil // a body that no tab can install is better replaced
	case err != nil:
		return fmt.Errorf("cannot read the published snapshot, to compare its history with the database's: %w", err)
	case ours >= theirs:
		return nil
	}
	const problem = "in blocks %d to %d, generation %s has %d versions of its rows in the database and %d in its " +
		"published snapshot: the indexer has begun a prune, and has not yet recorded it"
	return format.Refuse(UnfinishedPrune, problem, from, takenAt, s.generation.Digest, ours, theirs).
		Suggest("Let the indexer finish, and publish again. A snapshot without --history and --floor-every needs none of them.").
		With("generation", s.generation.Digest).
		With("versions", ours).
		With("publishedVersions", theirs)
}

// mayBePrunedAbove reports whether a prune can have taken a version that was closed above a height.
// A lost version leaves a gap in the _rowids, but so do a revert and every earlier prune.
func (s *state) mayBePrunedAbove(ctx context.Context, height int64) (bool, error) {
	// A prune takes the entities in their declared order, and in each the versions that were closed first.
	// So it has not passed the first closing that is left in an entity, neither there nor in any later one.
	reach := int64(math.MaxInt64)
	for _, t := range s.tables {
		closed, err := s.db.all(ctx, `SELECT min(_upper) FROM `+t.sqlName+` WHERE _upper NOT NULL`)
		if err != nil {
			return false, err
		}
		if closed[0][0].Class == sqlconn.Integer {
			reach = min(reach, closed[0][0].Int)
		}
		if reach > height {
			if gap, err := s.hasGap(ctx, t, never, reach); err != nil || gap {
				return gap, err
			}
		}
		// With no revert to explain it, a gap above the height is suspect in whatever order it was made.
		if s.seam.reverts == "" {
			if gap, err := s.hasGap(ctx, t, height, math.MaxInt64); err != nil || gap {
				return gap, err
			}
		}
	}
	return false, nil
}

// hasGap reports whether a _rowid is missing among, or next to, the versions written above one block and through another.
func (s *state) hasGap(ctx context.Context, t *table, above, through int64) (bool, error) {
	const query = `SELECT
		coalesce((SELECT _rowid FROM %[1]s WHERE _lower <= ?1 ORDER BY _lower DESC, _rowid DESC LIMIT 1), 0),
		(SELECT count(*) FROM %[1]s WHERE _lower > ?1 AND _lower <= ?2),
		coalesce((SELECT _rowid FROM %[1]s WHERE _lower > ?2 ORDER BY _lower, _rowid LIMIT 1),
			(SELECT seq + 1 FROM sqlite_sequence WHERE name = ?3), 1)`
	name := s.generation.Digest + "_" + t.Name
	rows, err := s.db.all(ctx, fmt.Sprintf(query, t.sqlName), above, through, name)
	if err != nil {
		return false, err
	}
	before, between, after := rows[0][0].Int, rows[0][1].Int, rows[0][2].Int
	return before+between+1 != after, nil
}
