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

// install gives the keeper a seed that has been admitted, one segment at a time.
func (a App) install(ctx context.Context, s *spool, head *seed.Head, o SeedOptions) (*Seeded, error) {
	seeded := &Seeded{At: head.ToBlock, ReachesBackTo: head.FromBlock, Events: head.Events}
	segment, events := Segment{LastFromBlock: head.FromBlock, LatestBlock: head.ChainHead}, 0
	save := func() (err error) {
		if seeded.Segments++; o.Keeper != nil {
			err = o.Keeper.SaveSegment(ctx, segment)
		}
		segment, events = Segment{LastFromBlock: segment.LastToBlock + 1, LatestBlock: head.ChainHead}, 0
		return err
	}
	add := func(event json.RawMessage, block float64) error {
		if block != segment.LastToBlock && events >= cmp.Or(max(o.BatchEvents, 0), 1000) {
			if err := save(); err != nil {
				return err
			}
		}
		if segment.LastToBlock, events = block, events+1; o.Keeper != nil {
			segment.Events = append(segment.Events, bytes.Clone(event))
		}
		return nil
	}
	if err := s.again(
		ctx,
		a.Limits,
		func(r io.Reader, limits format.Limits) error { return head.Each(r, limits, add) },
	); err != nil {
		return seeded, err
	}
	segment.LastToBlock = head.ToBlock
	return seeded, save()
}
