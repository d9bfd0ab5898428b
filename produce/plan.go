package produce

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/identity"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/format/seed"
	"github.com/efgit/efgit/format/snapshot"
)

// Options say what to publish. The zero value is the state at the cut of a database with one indexer.
type Options struct {
	Indexer      string           // needed if the database has several
	Bundle       []byte           // the processor; if nil, the stored one
	History      snapshot.History // how far below the cut to reach
	Finality     *int64           // if given, it must be the database's
	StreamConfig identity.Config  // needed if the fold used more than a finality
	Seed         bool             // offer a seed too
	WithBundle   bool             // offer the bundle too
	Progress     Progress         // or nil
	Warn         func(string)     // or nil
}

// A Plan is a publication that is decided but not yet made. Its database must stay open.
type Plan struct {
	Indexer, Generation, Stream, Processor string
	Entities                               []snapshot.Declaration
	Tip, Finality, Cut, Floor              int64
	TakenAt                                format.Block
	History                                snapshot.History

	options Options
	bundle  []byte
	state   *state
	stream  *stream // nil without Options.Seed
	staged  struct{ snapshot, seed stagedBody }
	events  int64
}

// Plan cuts the canonical generation at its tip minus finality. It reads no rows.
// What cannot be published gives a [format.Refusal].
func (db *Database) Plan(ctx context.Context, options Options) (*Plan, error) {
	given, err := givenProcessor(ctx, options.Bundle)
	if err != nil {
		return nil, err
	}
	p := &Plan{options: options}
	if err := db.together(ctx, func() error { return p.decide(ctx, db, given) }); err != nil {
		return nil, err
	}
	return p, nil
}

// decide makes its checks in etherfold's order.
func (p *Plan) decide(ctx context.Context, db *Database, given *processor) error {
	g, err := db.canonical(ctx, p.options.Indexer)
	if err != nil {
		return err
	}
	processor, err := db.processorOf(ctx, g, given)
	if err != nil {
		return err
	}
	if p.state, err = db.openState(ctx, g, processor.entities); err != nil {
		return err
	}
	config, err := streamConfig(p.state.cursor.Config, p.options.StreamConfig, p.options.Finality)
	if err != nil {
		return err
	}
	p.Indexer, p.Generation, p.Stream, p.Processor = g.Indexer, g.Digest, g.Stream, g.Processor
	p.Entities, p.bundle, p.History = processor.entities, processor.code, p.options.History
	p.Tip, p.Finality = p.state.cursor.LastToBlock, config.Finality()
	p.Cut = p.Tip - p.Finality
	if err := p.state.cutAt(ctx, p.Cut, p.History); err != nil {
		return err
	}
	p.Floor, p.TakenAt = p.state.floor.Number, p.state.takenAt
	if p.options.Seed {
		p.stream, err = db.openStream(
			ctx,
			seed.Origin{
				Indexer: p.Indexer,
				Stream:  p.Stream,
				Config:  config,
				ToBlock: p.Cut,
				Tip:     p.Tip,
				At:      p.state.blockTime(),
			},
		)
	}
	return err
}

// blockTime stands in for the wall clock inside a body, so that the same database gives the same bytes.
func (s *state) blockTime() time.Time {
	return time.Unix(s.takenAt.Timestamp, 0)
}

// WriteSnapshot writes the snapshot's document, not compressed. It may give [ErrMoved].
func (p *Plan) WriteSnapshot(ctx context.Context, w io.Writer, savedAt time.Time) error {
	return p.state.writeSnapshot(ctx, w, savedAt, p.options.Progress)
}

// Offer returns the plan for an index to merge. A body is made when it is first
// asked for, which may give [ErrMoved], and is kept in a temporary file until Close.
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
			Make: p.makeSnapshot,
		},
	}}
	if p.stream != nil {
		entry := index.Seed{Stream: p.Stream, Coverage: index.Coverage{FromBlock: p.stream.FromBlock, ToBlock: p.Cut}}
		offer.Seeds = []index.SeedOffer{{Entry: entry, Make: p.makeSeed}}
	}
	if p.options.WithBundle {
		offer.Bundles = []index.File{index.FileOf(index.BundleBody.Name(p.Processor), p.bundle)}
	}
	return offer
}

func (p *Plan) makeSnapshot(ctx context.Context) (index.File, error) {
	return p.staged.snapshot.get(
		index.StateBody,
		func(w io.Writer) error { return p.WriteSnapshot(ctx, w, p.state.blockTime()) },
	)
}

// phoneEvents is about as many events as a phone installs comfortably from one file.
const phoneEvents = 50_000

func (p *Plan) makeSeed(ctx context.Context) (index.File, int64, error) {
	body, err := p.staged.seed.get(index.SeedBody, func(w io.Writer) error {
		err := p.state.steady(ctx, func() (err error) {
			p.events, err = p.stream.writeCoherent(ctx, w, p.options.Progress)
			return err
		})
		if err == nil && p.events > phoneEvents && p.options.Warn != nil {
			p.options.Warn(
				fmt.Sprintf(
					"the seed has %d events, and a tab holds them all in memory; above about %d that is too much for a phone",
					p.events,
					phoneEvents,
				),
			)
		}
		return err
	})
	return body, p.events, err
}

// Close removes the plan's temporary files.
func (p *Plan) Close() error {
	return errors.Join(p.staged.snapshot.close(), p.staged.seed.close())
}
