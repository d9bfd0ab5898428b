package produce

import (
	"context"
	"io"
	"math"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/snapshot"
)

// The reasons for which a read as of a block is refused, beside those of a plan.
const (
	// UnknownGeneration means that the database does not hold the generation that was asked for.
	UnknownGeneration = "unknown-generation"
	// NotFolded means that the database has not reached the block that was asked for.
	NotFolded = "not-folded"
)

// AsOf names the rows of one generation at one height.
type AsOf struct {
	Indexer    string // or empty, for any that has the generation
	Generation string // a digest, or empty for the canonical one
	Block      int64
	// Entities are the declarations to read by. If nil, they are those of Bundle, or of the stored bundle.
	Entities []snapshot.Declaration
	Bundle   []byte
}

// WriteAsOf writes the rows that were live at a block, final or not, as a snapshot's
// document with no history. It may give [ErrMoved].
func (db *Database) WriteAsOf(ctx context.Context, w io.Writer, at AsOf) error {
	// Nothing is published here, and whoever reads the document has limits of its own.
	s, err := db.stateOf(ctx, at, format.Limits{Line: math.MaxInt32 - 1, Inflated: math.MaxInt64})
	if err != nil {
		return err
	}
	if tip := s.cursor.LastToBlock; at.Block > tip {
		const problem = "the database has folded generation %s through block %d, and not yet block %d"
		return format.Refuse(NotFolded, problem, s.generation.Digest, tip, at.Block).
			Suggest("Let the indexer catch up.").
			With("tip", tip).
			With("block", at.Block)
	}
	return s.writeAt(ctx, w, at.Block)
}

// WriteAsOf is [Database.WriteAsOf] for the plan's own generation.
func (p *Plan) WriteAsOf(ctx context.Context, w io.Writer, block int64) error {
	at := AsOf{Indexer: p.Indexer, Generation: p.Generation, Entities: p.Entities, Block: block}
	return p.state.db.WriteAsOf(ctx, w, at)
}

// stateOf opens a generation, and does not yet cut it.
func (db *Database) stateOf(ctx context.Context, at AsOf, limits format.Limits) (*state, error) {
	p, err := db.processorOf(ctx, at)
	if err != nil {
		return nil, db.blameDamage(ctx, err)
	}
	s, err := db.openState(ctx, p, Options{Limits: limits})
	if err != nil {
		return nil, db.blameDamage(ctx, err)
	}
	return s, nil
}

// writeAt writes the snapshot of another cut, with no history.
func (s *state) writeAt(ctx context.Context, w io.Writer, cut int64) error {
	then := *s
	then.options = Options{Limits: s.options.Limits}
	if err := then.cutAt(ctx, cut); err != nil {
		return err
	}
	_, _, err := then.writeSnapshot(ctx, &document{out: w, limits: s.options.Limits})
	return err
}
