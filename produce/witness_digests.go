package produce

import (
	"context"
	"slices"

	"github.com/efgit/efgit/format/digest"
	"github.com/efgit/efgit/format/snapshot"
	"github.com/efgit/efgit/internal/tool/sqlconn"
)

// digestsAt returns the state digests at heights up to takenAt. If a snapshot has given the digest
// at takenAt, and few versions have changed since the lowest height, it reads only those.
func (s *state) digestsAt(ctx context.Context, heights []int64) (*series, error) {
	if len(heights) == 0 {
		return newSeries(nil), nil
	}
	lowest := slices.Min(heights)
	sums := newSeries(append(heights, s.takenAt.Number))
	walkBack, err := s.canWalkBack(ctx, lowest)
	if err != nil {
		return nil, err
	}
	var encoder rowEncoder
	add := func(entity *snapshot.Declaration, v version) {
		sums.add(v.lower(), v.upper(), func() digest.Sum { return encoder.hash(entity, v) })
	}
	if walkBack {
		err = s.eachChangedAbove(ctx, lowest, add)
	} else {
		err = s.eachLiveSince(ctx, lowest, add)
	}
	if err != nil {
		return nil, err
	}
	sums.total()
	if walkBack {
		// The versions that were not read are live at every height.
		sums.shift(s.scanned.Load().Minus(sums.at(s.takenAt.Number)))
	}
	return sums, nil
}

// eachLiveSince visits the versions that are live at any height from this one to takenAt.
func (s *state) eachLiveSince(ctx context.Context, height int64, visit func(*snapshot.Declaration, version)) error {
	for i := range s.entities {
		err := s.eachLive(ctx, &s.entities[i], height, s.takenAt.Number, func(v version) error {
			visit(&s.entities[i], v)
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// eachChangedAbove visits, once each, the versions that were written or closed above a height.
func (s *state) eachChangedAbove(ctx context.Context, height int64, visit func(*snapshot.Declaration, version)) error {
	for i := range s.entities {
		entity := &s.entities[i]
		for _, column := range []int{lowerColumn, upperColumn} {
			err := scanAll(ctx, s.changedAbove(entity, column, height), func(row []sqlconn.Value) error {
				alreadyVisited := column == upperColumn && version(row).lower() > height
				if !alreadyVisited {
					visit(entity, row)
				}
				return nil
			})
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// canWalkBack estimates the changes above a height from _rowids, which are in the order of writing.
// Looking up a version at a random place costs about as much as scanning eight.
func (s *state) canWalkBack(ctx context.Context, height int64) (bool, error) {
	if s.scanned.Load() == nil {
		return false, nil
	}
	var versions, changed int64
	for _, entity := range s.entities {
		lowest, highest, err := s.rowids(ctx, &entity)
		if err != nil {
			return false, err
		}
		versions += highest - lowest
		firstAbove := `SELECT _rowid FROM ` + s.table(&entity) + ` WHERE _lower > ? ORDER BY _lower LIMIT 1`
		first, err := s.db.all(ctx, firstAbove, height)
		if err != nil {
			return false, err
		}
		if len(first) > 0 {
			changed += highest - first[0][0].Int
		}
	}
	return changed <= max(window, versions/8), nil
}
