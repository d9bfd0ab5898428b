package produce

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/snapshot"
	"github.com/efgit/efgit/internal/tool/sqlconn"
)

// A state is one generation's tables, and the heights at which they are read.
type state struct {
	db         *Database
	generation Generation
	entities   []snapshot.Declaration
	seam       seam
	cursor     snapshot.Cursor
	options    Options // of which the history, the period, the limits and the progress count

	// cutAt sets these.
	cut    int64
	tables []*table
	// savedAt stands in for the wall clock inside a body, so that the same database gives the same bytes.
	savedAt time.Time
	extent
}

// An extent is the first and the last block of a snapshot.
type extent struct {
	floor, takenAt format.Block
	ordinaryFloor  format.Block // what the history alone gives
	steadyFloor    format.Block // what FloorEvery gives, although it may have been pruned
}

// fixed returns the name of one of the tables that every generation has. A digest needs no escaping.
func (s *state) fixed(table string) string {
	return `"_` + s.generation.Digest + "_" + table + `"`
}

// openState reads a generation's cursor, once: blocks that arrive later are above it.
func (db *Database) openState(ctx context.Context, p processor, options Options) (s *state, err error) {
	s = &state{db: db, generation: p.Generation, entities: p.entities, options: options}
	// The seam comes first, so that a change during any later read shows as a change of the seam.
	s.seam, err = s.readSeam(ctx)
	if err != nil {
		return nil, err
	}
	rows, err := db.allIfThere(ctx, `SELECT value FROM `+s.fixed("cursor")+` WHERE key = ?`, snapshot.CursorKey)
	if len(rows) == 0 {
		return nil, cmp.Or[error](err, s.foldedNothing("it has no cursor"))
	}
	s.cursor, err = snapshot.ParseCursor(string(rows[0][0].Bytes))
	if err != nil {
		return nil, s.foldedNothing(err.Error())
	}
	return s, nil
}

func (s *state) foldedNothing(why string) *format.Refusal {
	return format.Refuse(FoldedNothing, "generation %s has nothing to publish: %s", s.generation.Digest, why).
		Suggest("Let the indexer run until a block with one of its logs is final.")
}

func (s *state) inconsistent(problem string, args ...any) *format.Refusal {
	problem = fmt.Sprintf(problem, args...)
	return format.Refuse(InconsistentDatabase, "in generation %s, %s", s.generation.Digest, problem).
		Suggest("Something other than etherfold has changed the database. Restore it, or fold it again.")
}

// cutAt chooses the heights, and checks that the tables are as declared.
func (s *state) cutAt(ctx context.Context, cut int64) (err error) {
	s.cut = cut
	s.extent, err = s.locate(ctx, s.seam.retainedFrom)
	if err != nil {
		return err
	}
	s.savedAt = time.Unix(s.takenAt.Timestamp, 0)
	s.tables = make([]*table, len(s.entities))
	for i := range s.tables {
		s.tables[i] = s.newTable(i)
		_, err := s.db.all(ctx, s.tables[i].selectVersions+` LIMIT 0`)
		if sqlconn.Missing(err) {
			const problem = "entity %q does not have the table that its processor declares (%v)"
			return s.inconsistent(problem, s.entities[i].Name, errors.Unwrap(err))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *state) locate(ctx context.Context, retainedFrom int64) (extent, error) {
	var failed error
	find := func(clauses string, args ...any) format.Block {
		block, err := s.findBlock(ctx, clauses, args...)
		failed = cmp.Or(failed, err)
		return block
	}
	takenAt, first := find(lastBlockThrough, s.cut), find(`WHERE number <= ? ORDER BY number`, s.cut)
	if failed != nil {
		return extent{}, failed
	}
	if takenAt == (format.Block{}) {
		tip := s.cursor.LastToBlock
		why := fmt.Sprintf("it is folded through block %d, and records no block at or below the cut, %d", tip, s.cut)
		return extent{}, s.foldedNothing(why).With("tip", tip).With("cut", s.cut)
	}
	requested := s.options.History.Reach(first.Number, s.cut)
	if requested < retainedFrom {
		return extent{}, s.notRetained(requested, retainedFrom)
	}
	floor := find(lastBlockThrough, requested)
	e := extent{floor: floor, takenAt: takenAt, ordinaryFloor: floor}
	if s.options.FloorEvery > 0 {
		const beforePeriod = `WHERE number <= ? AND timestamp <= ? ORDER BY number DESC`
		e.steadyFloor = cmp.Or(find(beforePeriod, floor.Number, s.periodStart(floor)), first)
		// Versions change only in recorded blocks, so the state is intact back to the last one that a prune reached.
		if intact := find(lastBlockThrough, retainedFrom); e.steadyFloor.Number >= intact.Number {
			e.floor = e.steadyFloor
		}
	}
	return e, failed
}

func (s *state) notRetained(requested, retainedFrom int64) error {
	const problem = "history %s reaches block %d, and the database is pruned below block %d"
	refusal := format.Refuse(HistoryNotRetained, problem, s.options.History, requested, retainedFrom).
		With("requested", requested).
		With("retainedFrom", retainedFrom)
	if retainedFrom > s.cut {
		return refusal.Suggest("Make the indexer retain more blocks.")
	}
	return refusal.Suggest("Ask for --history %d or less, or make the indexer retain more blocks.", s.cut-retainedFrom)
}

const lastBlockThrough = `WHERE number <= ? ORDER BY number DESC`

// findBlock returns the first recorded block that the clauses of a query give, or the zero block.
func (s *state) findBlock(ctx context.Context, clauses string, args ...any) (format.Block, error) {
	rows, err := s.db.allIfThere(ctx, s.selectBlocks()+` `+clauses+` LIMIT 1`, args...)
	if len(rows) == 0 {
		return format.Block{}, err
	}
	return s.blockOf(rows[0])
}

func (s *state) selectBlocks() string {
	return `SELECT number, hash, timestamp FROM ` + s.fixed("blocks")
}

func (s *state) blockOf(row []sqlconn.Value) (format.Block, error) {
	if !isNumber(row[0]) || row[0].Int < 0 || !isText(row[1]) || len(row[1].Bytes) == 0 || !isNumber(row[2]) {
		return format.Block{}, s.inconsistent("block %d has a malformed number, hash or timestamp", row[0].Int)
	}
	return format.Block{Number: row[0].Int, Hash: string(row[1].Bytes), Timestamp: row[2].Int}, nil
}

// eachBlock visits the recorded blocks above one height and up to another.
func (s *state) eachBlock(ctx context.Context, above, through int64, visit func(format.Block) error) error {
	query := s.selectBlocks() + ` WHERE number > ? AND number <= ? ORDER BY number`
	blocks := s.db.scanAbove(above, "the recorded blocks", query, through)
	blocks.meter = meter{progress: s.options.Progress, step: "reading history", to: through}
	return s.db.each(ctx, blocks, func(row []sqlconn.Value) error {
		block, err := s.blockOf(row)
		if err != nil {
			return err
		}
		return visit(block)
	})
}
