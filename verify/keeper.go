package verify

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/seed"
)

// A Keeper is an app's storage for its stream of logs.
type Keeper interface {
	// HasStream reports whether it holds anything.
	HasStream(ctx context.Context) (bool, error)
	// SaveSegment appends to the stream.
	SaveSegment(ctx context.Context, segment Segment) error
}

// A Segment is the logs of a range of whole blocks. The segments of a seed leave no gap in its coverage.
type Segment struct {
	LastFromBlock, LastToBlock float64
	LatestBlock                float64 // the chain's head when the seed was made
	Events                     []json.RawMessage
}

const defaultBatchEvents = 1000

// An installer cuts a seed's events into segments, and gives each to the keeper if there is one.
type installer struct {
	keeper      Keeper
	batchEvents int
	segment     Segment
	events      int // of the segment
	saved       int
}

// install gives the keeper a seed that has been admitted.
func (a App) install(ctx context.Context, s *spool, head *seed.Head, o SeedOptions) (*Seeded, error) {
	in := &installer{
		keeper:      o.Keeper,
		batchEvents: cmp.Or(max(o.BatchEvents, 0), defaultBatchEvents),
		segment:     Segment{LastFromBlock: head.FromBlock, LatestBlock: head.ChainHead},
	}
	err := s.again(ctx, a.Limits, func(r io.Reader, limits format.Limits) error {
		add := func(event json.RawMessage, block float64) error { return in.add(ctx, event, block) }
		return head.Each(r, limits, add)
	})
	if err != nil {
		return nil, err
	}
	in.segment.LastToBlock = head.ToBlock
	if err := in.save(ctx); err != nil {
		return nil, err
	}
	return &Seeded{At: head.ToBlock, ReachesBackTo: head.FromBlock, Events: head.Events, Segments: in.saved}, nil
}

func (in *installer) add(ctx context.Context, event json.RawMessage, block float64) error {
	if block != in.segment.LastToBlock && in.events >= in.batchEvents {
		if err := in.save(ctx); err != nil {
			return err
		}
	}
	in.segment.LastToBlock = block
	in.events++
	if in.keeper != nil {
		in.segment.Events = append(in.segment.Events, bytes.Clone(event))
	}
	return nil
}

// save ends the segment, and starts the next.
func (in *installer) save(ctx context.Context) error {
	full := in.segment
	in.segment = Segment{LastFromBlock: full.LastToBlock + 1, LatestBlock: full.LatestBlock}
	in.events = 0
	in.saved++
	if in.keeper == nil {
		return nil
	}
	return in.keeper.SaveSegment(ctx, full)
}
