package produce

import (
	"context"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/identity"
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
	witness *StateWitness
	stream  *stream
	stage   *stage

	warnings []format.Warning // which grow only while the stage is locked
}

// Plan cuts the canonical generation at its tip minus finality. It scans no rows.
// What cannot be published gives a [format.Refusal].
func (db *Database) Plan(ctx context.Context, options Options) (*Plan, error) {
	if options.FloorEvery != 0 && options.FloorEvery < time.Second {
		const problem = "--floor-every is %s, and must be at least a second"
		return nil, format.Refuse(format.Usage, problem, options.FloorEvery)
	}
	if db.planned.Swap(true) {
		if err := db.refresh(ctx); err != nil {
			return nil, err
		}
	}
	p := &Plan{History: options.History, options: options, stage: newStage(options.Limits)}
	if err := db.inTransaction(ctx, func() error { return p.decide(ctx, db) }); err != nil {
		return nil, db.blameDamage(ctx, err)
	}
	return p, nil
}

// decide makes its checks in etherfold's order.
func (p *Plan) decide(ctx context.Context, db *Database) error {
	g, err := db.processorOf(ctx, AsOf{Indexer: p.options.Indexer, Bundle: p.options.Bundle})
	if err != nil {
		return err
	}
	p.Indexer, p.Generation, p.Stream, p.Processor = g.Indexer, g.Digest, g.Stream, g.Processor
	p.Entities, p.bundle = g.entities, g.code
	p.stream = &stream{db: db, indexer: g.Indexer, digest: g.Stream, options: p.options, cut: &p.Cut}
	// This precedes the cursor, so that a live indexer's next batch does not make the fold look behind.
	stored, err := p.stream.coverage(ctx)
	if err != nil {
		return err
	}
	s, err := db.openState(ctx, g, p.options)
	if err != nil {
		return err
	}
	if db.isFile() {
		// A run that is skipped reads only these small tables, and does not wait for the whole check.
		read := []string{"_generations", "_generation_slots", s.fixed("cursor"), s.fixed("seam"), s.fixed("blocks")}
		if err := db.checkTables(ctx, &db.conn.Lane, read...); err != nil {
			return err
		}
	}
	config, err := streamConfig(s.cursor.Config, p.options.StreamConfig, p.options.Finality)
	if err != nil {
		return err
	}
	p.Tip, p.Finality = s.cursor.LastToBlock, config.Finality()
	p.Cut = p.Tip - p.Finality
	if err := s.cutAt(ctx, p.Cut); err != nil {
		return err
	}
	p.Floor, p.TakenAt = s.floor.Number, s.takenAt
	p.state, p.witness = s, &StateWitness{Cut: p.Cut, state: s}
	if stored != nil && stored.lastToBlock > p.Tip {
		const message = "the fold is behind the stored stream: it has reached block %d of %d. " +
			"If `etherfold build` has ended, its fold has stalled, and the published state will not advance"
		p.warn(warningf(FoldBehind, message, p.Tip, stored.lastToBlock))
	}
	if p.options.FloorEvery > 0 && s.floor != s.steadyFloor {
		p.warn(s.floorNotRetained())
	}
	if !p.options.Seed {
		return nil
	}
	origin := seed.Origin{
		Indexer: p.Indexer,
		Stream:  p.Stream,
		Config:  config,
		ToBlock: p.Cut,
		Tip:     p.Tip,
		At:      s.savedAt,
	}
	p.stream.origin, err = p.stream.complete(ctx, origin)
	return err
}

// LaterBlocks counts the blocks that the snapshot has after its floor, which a tab applies one by one.
func (p *Plan) LaterBlocks(ctx context.Context) (int64, error) {
	s := p.state
	query := `SELECT count(*) FROM ` + s.fixed("blocks") + ` WHERE number > ? AND number <= ?`
	rows, err := s.db.all(ctx, query, p.Floor, p.TakenAt.Number)
	if err != nil || len(rows) == 0 {
		return 0, err
	}
	return rows[0][0].Int, nil
}

// Close removes the plan's temporary files.
func (p *Plan) Close() error { return p.stage.close() }
