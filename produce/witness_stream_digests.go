package produce

import (
	"context"
	"fmt"
	"math"

	"github.com/efgit/efgit/format/digest"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/format/seed"
)

// digestsOf returns the digest of the events in each range of blocks, from at most one pass.
func (w *streamWitness) digestsOf(ctx context.Context, ranges []index.Coverage) ([]digest.Sum, error) {
	if sums, known := w.alongTrail(ranges); known {
		return sums, nil
	}
	var heights []int64
	all := ranges[0]
	for _, r := range ranges {
		heights = append(heights, r.FromBlock-1, r.ToBlock)
		all = index.Coverage{FromBlock: min(all.FromBlock, r.FromBlock), ToBlock: max(all.ToBlock, r.ToBlock)}
	}
	through := newSeries(heights)
	var hasher digest.Hasher
	err := w.read(ctx, all, func(event *seed.Event) error {
		through.add(event.BlockNumber, math.MaxInt64, func() digest.Sum { return hasher.Event(event) })
		return nil
	})
	through.total()
	var sums []digest.Sum
	for _, r := range ranges {
		sums = append(sums, through.at(r.ToBlock).Minus(through.at(r.FromBlock-1)))
	}
	return sums, err
}

// alongTrail answers for digestsOf without a pass, if the plan's seed has been made and its trail is long enough.
func (w *streamWitness) alongTrail(ranges []index.Coverage) (sums []digest.Sum, known bool) {
	for _, r := range ranges {
		if w.seed == nil || w.seed.written.Load() == nil || r.FromBlock != w.seed.origin.FromBlock {
			return nil, false
		}
		sum, known := w.seed.written.Load().through(r.ToBlock)
		if !known {
			return nil, false
		}
		sums = append(sums, sum)
	}
	return sums, true
}

// read is eachEvent, and gives ErrMoved if the stream was dropped meanwhile.
func (w *streamWitness) read(ctx context.Context, blocks index.Coverage, visit func(*seed.Event) error) error {
	return w.db.together(ctx, func() error {
		if err := w.eachEvent(ctx, blocks, visit); err != nil {
			return err
		}
		stored, err := w.db.coverageOf(ctx, w.indexer, w.digest)
		if err != nil {
			return err
		}
		if stored == nil || stored.startBlock > blocks.FromBlock || stored.lastToBlock < blocks.ToBlock {
			return fmt.Errorf("%w: stream %s is no longer stored", ErrMoved, w.digest)
		}
		return nil
	})
}
