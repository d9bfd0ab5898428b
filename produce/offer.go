package produce

import (
	"context"

	"github.com/efgit/efgit/format/index"
)

// Offer returns the plan for an index to merge. A body is made when it is first
// asked for, which may give [ErrMoved], and is kept in a temporary file until Close.
// The witnesses are fastest after that.
func (p *Plan) Offer() index.Offer {
	logs := &streamWitness{
		storedStream: storedStream{db: p.state.db, indexer: p.Indexer, digest: p.Stream, progress: p.options.Progress},
		limits:       p.options.Limits,
		state:        p.state,
		seed:         p.stream,
	}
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
			Witness:       stateWitness{p.state},
			StreamWitness: logs,
			Patch:         p.patches.get,
		},
	}}
	if p.stream != nil {
		entry := index.Seed{
			Stream:   p.Stream,
			Coverage: index.Coverage{FromBlock: p.stream.origin.FromBlock, ToBlock: p.Cut},
		}
		offer.Seeds = []index.SeedOffer{{Entry: entry, Make: p.makeSeed, Witness: logs}}
	}
	if p.options.WithBundle {
		offer.Bundles = []index.File{index.FileOf(index.BundleBody.Name(p.Processor), p.bundle)}
	}
	return offer
}

func (p *Plan) makeSnapshot(ctx context.Context) (index.File, error) {
	return p.staged.snapshot.get(func(doc *document) (string, error) {
		if err := p.writeSnapshot(ctx, doc, p.state.blockTime()); err != nil {
			return "", err
		}
		return p.state.scanned.Load().String(), nil
	})
}

// phoneEvents is about as many events as a phone installs comfortably from one file.
const phoneEvents = 50_000

func (p *Plan) makeSeed(ctx context.Context) (index.File, int64, error) {
	body, err := p.staged.seed.get(func(doc *document) (string, error) {
		var written *trail
		err := p.state.undisturbed(ctx, func() (err error) {
			written, err = p.stream.writeCoherent(ctx, doc)
			return err
		})
		if err != nil {
			return "", err
		}
		p.events = written.events
		p.stream.written.Store(written)
		if p.events > phoneEvents {
			const message = "the seed has %d events, and a tab holds them all in memory; above about %d that is too much for a phone"
			p.warn(warningf(LargeSeed, message, p.events, phoneEvents))
		}
		return written.sum.String(), nil
	})
	return body, p.events, err
}
