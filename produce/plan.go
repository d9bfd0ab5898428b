package produce

import (
	"context"
	"errors"
	"fmt"
	"sync"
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

	// FloorEvery, unless it is zero, holds the floor still through each period of this length.
	// The bodies of one period then share their compressed bytes, and have steady names.
	FloorEvery time.Duration
	// Limits are those of the readers. No body is made that exceeds them, and none is read.
	Limits format.Limits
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
	patches patches
	events  int64

	warning  sync.Mutex
	warnings []format.Warning
}

// Plan cuts the canonical generation at its tip minus finality. It scans no rows.
// What cannot be published gives a [format.Refusal].
func (db *Database) Plan(ctx context.Context, options Options) (*Plan, error) {
	if options.FloorEvery != 0 && options.FloorEvery < time.Second {
		const problem = "--floor-every is %s, and must be at least a second"
		return nil, format.Refuse(format.Usage, problem, options.FloorEvery)
	}
	if db.planned.Swap(true) {
		if err := db.refresh(); err != nil {
			return nil, err
		}
	}
	db.startCheck()
	given, err := givenProcessor(ctx, options.Bundle)
	if err != nil {
		return nil, err
	}
	p := &Plan{options: options}
	if err := db.inTransaction(ctx, func() error { return p.decide(ctx, db, given) }); err != nil {
		return nil, db.blameDamage(ctx, err)
	}
	p.staged.snapshot.kind, p.staged.snapshot.limits = index.StateBody, options.Limits
	p.staged.seed.kind, p.staged.seed.limits = index.SeedBody, options.Limits
	p.patches.limits, p.patches.snapshot, p.patches.read = options.Limits, p.makeSnapshot, p.state.readChanges
	if options.FloorEvery == 0 {
		return p, nil
	}
	p.staged.seed.family = p.Stream
	if p.state.hasSteadyFloor() {
		p.staged.snapshot.family = fmt.Sprintf("%s@%d", p.Generation, p.Floor)
	} else {
		p.warn(p.state.floorNotRetained())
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
	// This precedes the cursor, so that a live indexer's next batch does not make the fold look behind.
	stored, err := db.coverageOf(ctx, g.Indexer, g.Stream)
	if err != nil {
		return err
	}
	p.state, err = db.openState(ctx, g, processor.entities)
	if err != nil {
		return err
	}
	if err := p.state.checkHeights(ctx); err != nil {
		return err
	}
	p.state.limits, p.state.progress, p.state.floorEvery = p.options.Limits, p.options.Progress, p.options.FloorEvery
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
		origin := seed.Origin{Indexer: p.Indexer, Stream: p.Stream, Config: config}
		origin.ToBlock, origin.Tip, origin.At = p.Cut, p.Tip, p.state.blockTime()
		p.stream, err = db.openStream(ctx, origin)
		if err != nil {
			return err
		}
		p.stream.limits, p.stream.progress = p.options.Limits, p.options.Progress
	}
	if stored != nil && stored.lastToBlock > p.Tip {
		const message = "the fold is behind the stored stream: it has reached block %d of %d. " +
			"If `etherfold build` has ended, its fold has stalled, and the published state will not advance"
		p.warn(warningf(FoldBehind, message, p.Tip, stored.lastToBlock))
	}
	return nil
}

func (p *Plan) writeSnapshot(ctx context.Context, doc *document, savedAt time.Time) error {
	warnings, err := p.state.writeSnapshot(ctx, doc, savedAt)
	p.warn(warnings...)
	return err
}

// Close removes the plan's temporary files.
func (p *Plan) Close() error {
	return errors.Join(p.staged.snapshot.close(), p.staged.seed.close(), p.patches.close())
}
