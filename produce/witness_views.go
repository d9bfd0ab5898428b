package produce

import (
	"context"
	"fmt"
	"slices"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/snapshot"
	"github.com/efgit/efgit/internal/digest"
	"github.com/efgit/efgit/internal/sqlconn"
)

// A view is what a state gives at one cut.
type view struct {
	hasBlocks  bool         // whether the recorded blocks can be trusted there; a prune leaves them
	takenAt    format.Block // zero if no block is recorded at or below the cut
	unreadable string       // why the rows cannot be read there, or ""
	sum        digest.Sum   // of the rows
}

// viewsAt reads the state at any number of cuts, in one pass.
func (s *state) viewsAt(ctx context.Context, cuts []int64) (map[int64]view, error) {
	views := map[int64]view{}
	var inReach []int64
	for _, cut := range cuts {
		switch {
		case cut > s.cut:
			views[cut] = view{unreadable: fmt.Sprintf("the database's own cut is lower, %d", s.cut)}
		case cut < s.seam.origin:
			views[cut] = view{unreadable: fmt.Sprintf("the database starts from a snapshot of block %d", s.seam.origin)}
		default:
			inReach = append(inReach, cut)
		}
	}
	if len(inReach) == 0 {
		return views, nil
	}
	slices.Sort(inReach)
	err := s.undisturbed(ctx, func() error { return s.fillViews(ctx, views, inReach) })
	return views, err
}

// fillViews takes ascending cuts.
func (s *state) fillViews(ctx context.Context, views map[int64]view, cuts []int64) error {
	blocks, err := s.takenAts(ctx, cuts)
	if err != nil {
		return err
	}
	var heights []int64
	for i, cut := range cuts {
		if cut >= s.seam.retainedFrom {
			heights = append(heights, blocks[i].Number)
		}
	}
	sums, err := s.digestsAt(ctx, heights)
	if err != nil {
		return err
	}
	// A prune may have run since the plan was made.
	records, err := s.readSeam(ctx)
	if err != nil {
		return err
	}
	retainedFrom := max(records.retainedFrom, s.seam.retainedFrom)
	for i, cut := range cuts {
		v := view{hasBlocks: true, takenAt: blocks[i]}
		if cut < retainedFrom {
			v.unreadable = fmt.Sprintf("the database is pruned below block %d", retainedFrom)
		} else {
			v.sum = sums.at(blocks[i].Number)
		}
		views[cut] = v
	}
	return nil
}

// takenAts returns the highest recorded block at or below each of the ascending cuts.
func (s *state) takenAts(ctx context.Context, cuts []int64) ([]format.Block, error) {
	current, _, err := s.findBlock(ctx, cuts[0], latest)
	if err != nil {
		return nil, err
	}
	blocks := make([]format.Block, 0, len(cuts))
	err = s.eachBlock(ctx, cuts[0], cuts[len(cuts)-1], func(next format.Block) error {
		for len(blocks) < len(cuts) && cuts[len(blocks)] < next.Number {
			blocks = append(blocks, current)
		}
		current = next
		return nil
	})
	for len(blocks) < len(cuts) {
		blocks = append(blocks, current)
	}
	return blocks, err
}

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
	counts := make([]int64, len(s.entities))
	scan := func() error {
		for i := range s.entities {
			err := s.eachLive(ctx, &s.entities[i], height, s.takenAt.Number, func(v version) error {
				counts[i]++
				visit(&s.entities[i], v)
				return nil
			})
			if err != nil {
				return err
			}
		}
		return nil
	}
	return s.db.crossChecked(ctx, scan, func() error { return s.checkVersions(ctx, height, counts) })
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
		first, err := s.db.all(
			ctx,
			`SELECT _rowid FROM `+s.table(&entity)+` WHERE _lower > ? ORDER BY _lower LIMIT 1`,
			height,
		)
		if err != nil {
			return false, err
		}
		if len(first) > 0 {
			changed += highest - first[0][0].Int
		}
	}
	return changed <= max(window, versions/8), nil
}
