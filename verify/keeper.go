package verify

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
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

// keep cuts an admitted seed into segments, gives each to the keeper if there is one, and counts them.
func (a App) keep(ctx context.Context, s spooledSeed, o SeedOptions) (segments int, err error) {
	batchEvents := cmp.Or(max(o.BatchEvents, 0), defaultBatchEvents)
	segment, events := Segment{LastFromBlock: s.FromBlock, LatestBlock: s.ChainHead}, 0
	save := func() error {
		full := segment
		segment, events = Segment{LastFromBlock: full.LastToBlock + 1, LatestBlock: s.ChainHead}, 0
		segments++
		if o.Keeper == nil {
			return nil
		}
		return o.Keeper.SaveSegment(ctx, full)
	}
	err = s.Each(s.document(), a.Limits, func(event json.RawMessage, block float64) error {
		if block != segment.LastToBlock && events >= batchEvents {
			if err := save(); err != nil {
				return err
			}
		}
		segment.LastToBlock = block
		events++
		if o.Keeper != nil {
			segment.Events = append(segment.Events, bytes.Clone(event))
		}
		return nil
	})
	if err == nil {
		segment.LastToBlock = s.ToBlock
		err = save()
	}
	return segments, err
}
