package produce

import (
	"context"
	"fmt"
	"slices"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
)

// The reasons of a plan's warnings, beside [verify.WrongType].
const (
	// FloorNotRetained means that the indexer has pruned the steady floor, so the snapshot has an ordinary one. The
	// warning names the retention needed.
	FloorNotRetained = "floor-not-retained"
	// FloorOutgrown means that the changes since the steady floor are larger than the floor. The warning names a
	// shorter --floor-every.
	FloorOutgrown = "floor-outgrown"
	// LargeSeed means that the seed has over 50,000 events, which a tab holds in memory.
	LargeSeed = "large-seed"
	// FoldBehind means that the database has stored logs beyond its state, so the fold has stalled or is catching up.
	FoldBehind = "fold-behind"
)

// Offer returns the plan for an index to merge. A body is made when it is first
// asked for, which may give [ErrMoved], and is kept in a temporary file until Close.
// The witnesses are fastest after that.
func (p *Plan) Offer() index.Offer {
	offer := index.Offer{Snapshots: []index.SnapshotOffer{
		{
			Generation: p.Generation,
			Entry: index.Snapshot{
				Stream:    p.Stream,
				Processor: p.Processor,
				TakenAt:   p.TakenAt,
				Floor:     p.Floor,
				Cut:       p.Cut,
			},
			Make:          p.makeSnapshot,
			Witness:       p.witness,
			StreamWitness: p.stream,
			Patch:         p.stage.patchesTo(p.makeSnapshot, p.state.readChanges),
		},
	}}
	if p.options.Seed {
		entry := index.Seed{Stream: p.Stream, Coverage: p.stream.seedBlocks()}
		offer.Seeds = []index.SeedOffer{{Entry: entry, Make: p.makeSeed, Witness: p.stream}}
	}
	if p.options.WithBundle {
		offer.Bundles = []index.File{index.FileOf(index.BundleBody.Name(p.Processor), p.bundle)}
	}
	return offer
}

func (p *Plan) makeSnapshot(ctx context.Context) (index.File, error) {
	key := bodyKey{kind: index.StateBody}
	if p.state.floor == p.state.steadyFloor {
		key.family = fmt.Sprintf("%s@%d", p.Generation, p.Floor)
	}
	return p.stage.get(key, func(doc *document) (string, error) {
		sum, warnings, err := p.state.writeSnapshot(ctx, doc)
		if err != nil {
			return "", err
		}
		p.warn(warnings...)
		p.witness.scanned.Store(&sum)
		return sum.String(), nil
	})
}

// phoneEvents is about as many events as a phone installs comfortably from one file.
const phoneEvents = 50_000

func (p *Plan) makeSeed(ctx context.Context) (index.File, int64, error) {
	key := bodyKey{kind: index.SeedBody}
	if p.options.FloorEvery > 0 {
		key.family = p.Stream
	}
	body, err := p.stage.get(key, func(doc *document) (string, error) {
		written := &trail{}
		write := func() error { return p.stream.writeSeed(ctx, doc, written) }
		if err := p.state.undisturbed(ctx, write); err != nil {
			return "", err
		}
		p.stream.written.Store(written)
		if written.events > phoneEvents {
			const message = "the seed has %d events, and a tab holds them all in memory; above about %d that is too much for a phone"
			p.warn(warningf(LargeSeed, message, written.events, phoneEvents))
		}
		return written.sum.String(), nil
	})
	if err != nil {
		return body, 0, err
	}
	return body, p.stream.written.Load().events, nil
}

func warningf(reason, message string, args ...any) format.Warning {
	return format.Warning{Reason: reason, Message: fmt.Sprintf(message, args...)}
}

// Warnings returns what the plan has found so far. Making a body may add more.
func (p *Plan) Warnings() []format.Warning {
	p.stage.mu.Lock()
	defer p.stage.mu.Unlock()
	return slices.Clone(p.warnings)
}

func (p *Plan) warn(warnings ...format.Warning) { p.warnings = append(p.warnings, warnings...) }
