package produce

import (
	"context"
	"fmt"
	"slices"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/digest"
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
