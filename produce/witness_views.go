package produce

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/digest"
	"github.com/efgit/efgit/internal/tool/sqlconn"
)

// A view is what a state gives at one cut.
type view struct {
	hasBlocks  bool         // whether the recorded blocks can be trusted there; a prune leaves them
	takenAt    format.Block // zero if no block is recorded at or below the cut
	unreadable string       // why the rows cannot be read there, or ""
	sum        digest.Sum   // of the rows
}

// viewsAt reads the state at any number of cuts, in one pass.
func (w *StateWitness) viewsAt(ctx context.Context, cuts []int64) (map[int64]view, error) {
	views := map[int64]view{}
	var inReach []int64
	for _, cut := range slices.Sorted(slices.Values(cuts)) {
		switch {
		case cut > w.cut:
			views[cut] = view{unreadable: fmt.Sprintf("the database's own cut is lower, %d", w.cut)}
		case cut < w.seam.origin:
			views[cut] = view{unreadable: fmt.Sprintf("the database starts from a snapshot of block %d", w.seam.origin)}
		default:
			inReach = append(inReach, cut)
		}
	}
	if len(inReach) == 0 {
		return views, nil
	}
	return views, w.undisturbed(ctx, func() error { return w.fillViews(ctx, views, inReach) })
}

// fillViews takes ascending cuts.
func (w *StateWitness) fillViews(ctx context.Context, views map[int64]view, cuts []int64) error {
	blocks, err := w.takenAts(ctx, cuts)
	if err != nil {
		return err
	}
	var heights []int64
	for i, cut := range cuts {
		if cut >= w.seam.retainedFrom {
			heights = append(heights, blocks[i].Number)
		}
	}
	sums, err := w.digestsAt(ctx, heights)
	if err != nil {
		return err
	}
	// A prune may have run since the plan was made.
	records, err := w.readSeam(ctx)
	if err != nil {
		return err
	}
	retainedFrom := max(records.retainedFrom, w.seam.retainedFrom)
	for i, cut := range cuts {
		v := view{hasBlocks: true, takenAt: blocks[i]}
		if cut < retainedFrom {
			v.unreadable = fmt.Sprintf("the database is pruned below block %d", retainedFrom)
		} else {
			v.sum = sums[blocks[i].Number]
		}
		views[cut] = v
	}
	return nil
}

// takenAts returns the highest recorded block at or below each of the ascending cuts.
func (s *state) takenAts(ctx context.Context, cuts []int64) (blocks []format.Block, err error) {
	blocks = make([]format.Block, len(cuts))
	blocks[0], err = s.findBlock(ctx, lastBlockThrough, cuts[0])
	if err != nil {
		return nil, err
	}
	err = s.eachBlock(ctx, cuts[0], cuts[len(cuts)-1], func(block format.Block) error {
		i, _ := slices.BinarySearch(cuts, block.Number)
		blocks[i] = block
		return nil
	})
	for i := 1; i < len(blocks); i++ {
		blocks[i] = cmp.Or(blocks[i], blocks[i-1])
	}
	return blocks, err
}

// digestsAt returns the state digests at ascending heights, up to takenAt.
// If a snapshot has given the digest at takenAt, and few versions have changed, it reads only those.
func (w *StateWitness) digestsAt(ctx context.Context, heights []int64) (map[int64]digest.Sum, error) {
	if len(heights) == 0 {
		return map[int64]digest.Sum{}, nil
	}
	sums := newSeries(append(heights, w.takenAt.Number))
	var encoder rowEncoder
	add := func(v version) error {
		sums.add(v.lower(), v.upper(), func() digest.Sum { return encoder.hash(v) })
		return nil
	}
	walksBack, err := w.canWalkBack(ctx, heights[0])
	if err != nil {
		return nil, err
	}
	if !walksBack {
		err := w.eachLive(ctx, heights[0], w.takenAt.Number, add)
		return sums.totals(digest.Sum{}), err
	}
	err = w.eachChanged(ctx, heights[0], add)
	// The versions that were not read are live at every height.
	unchanged := w.scanned.Load().Minus(sums.totals(digest.Sum{})[w.takenAt.Number])
	return sums.totals(unchanged), err
}

// canWalkBack estimates the changes above a height from _rowids, which are in the order of writing.
// Looking up a version at a random place costs about as much as scanning eight.
func (w *StateWitness) canWalkBack(ctx context.Context, height int64) (bool, error) {
	if w.scanned.Load() == nil {
		return false, nil
	}
	const query = `SELECT (SELECT min(_rowid) FROM %[1]s), (SELECT max(_rowid) FROM %[1]s),
		(SELECT _rowid FROM %[1]s WHERE _lower > ? ORDER BY _lower LIMIT 1)`
	var versions, changed int64
	for _, t := range w.tables {
		rows, err := w.db.all(ctx, fmt.Sprintf(query, t.sqlName), height)
		if err != nil {
			return false, err
		}
		lowest, highest, firstAbove := rows[0][0], rows[0][1], rows[0][2]
		versions += highest.Int - lowest.Int
		if firstAbove.Class != sqlconn.Null {
			changed += highest.Int - firstAbove.Int
		}
	}
	return changed <= max(10_000, versions/8), nil
}
