package produce

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/digest"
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

	limits     format.Limits
	progress   Progress      // or nil
	floorEvery time.Duration // or 0

	cut     int64
	history snapshot.History
	span

	// scanned is the state digest at the cut, once a snapshot has been written.
	scanned atomic.Pointer[digest.Sum]
}

// A span is the first and the last block of a snapshot.
type span struct {
	floor, takenAt format.Block
	ordinaryFloor  format.Block // what the history alone gives
	steadyFloor    format.Block // what floorEvery gives, although it may have been pruned
}

// fixed returns the name of one of the tables that every generation has. A digest needs no escaping.
func (s *state) fixed(table string) string {
	return `"_` + s.generation.Digest + "_" + table + `"`
}

// openState reads a generation's cursor, once: blocks that arrive later are above it.
func (db *Database) openState(ctx context.Context, g Generation, entities []snapshot.Declaration) (*state, error) {
	s := &state{db: db, generation: g, entities: entities}
	// The seam comes first, so that a change during any later read shows as a change of the seam.
	records, err := s.readSeam(ctx)
	if err != nil {
		return nil, err
	}
	s.seam = records
	rows, err := db.all(ctx, `SELECT value FROM `+s.fixed("cursor")+` WHERE key = ?`, snapshot.CursorKey)
	if err != nil && !sqlconn.Missing(err) {
		return nil, err
	}
	if len(rows) == 0 {
		return nil, s.foldedNothing("it has no cursor")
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

// cutAt chooses the heights, and checks that the tables are as declared.
func (s *state) cutAt(ctx context.Context, cut int64, history snapshot.History) (err error) {
	s.cut, s.history = cut, history
	s.span, err = s.locate(ctx, s.seam)
	if err != nil {
		return err
	}
	for _, entity := range s.entities {
		_, err := s.db.all(ctx, s.selectVersions(&entity)+` LIMIT 0`)
		if sqlconn.Missing(err) {
			const problem = "entity %q does not have the table that its processor declares (%v)"
			return s.inconsistent(problem, entity.Name, errors.Unwrap(err))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *state) inconsistent(problem string, args ...any) *format.Refusal {
	problem = fmt.Sprintf(problem, args...)
	return format.Refuse(InconsistentDatabase, "in generation %s, %s", s.generation.Digest, problem).
		Suggest("Something other than etherfold has changed the database. Restore it, or fold it again.")
}

func (s *state) locate(ctx context.Context, records seam) (span, error) {
	takenAt, err := s.block(ctx, s.cut, latest)
	if err != nil {
		return span{}, err
	}
	first, err := s.block(ctx, s.cut, earliest)
	if err != nil {
		return span{}, err
	}
	requested := s.history.Reach(first.Number, s.cut)
	if requested < records.retainedFrom {
		return span{}, s.notRetained(requested, records.retainedFrom)
	}
	floor, err := s.block(ctx, requested, latest)
	located := span{floor: floor, takenAt: takenAt, ordinaryFloor: floor}
	if err != nil || s.floorEvery == 0 {
		return located, err
	}
	return s.lowerFloor(ctx, located, first, records.retainedFrom)
}

func (s *state) notRetained(requested, retainedFrom int64) error {
	const problem = "history %s reaches block %d, and the database is pruned below block %d"
	refusal := format.Refuse(HistoryNotRetained, problem, s.history, requested, retainedFrom).
		With("requested", requested).
		With("retainedFrom", retainedFrom)
	if retainedFrom > s.cut {
		return refusal.Suggest("Make the indexer retain more blocks.")
	}
	return refusal.Suggest("Ask for --history %d or less, or make the indexer retain more blocks.", s.cut-retainedFrom)
}

// blockTime stands in for the wall clock inside a body, so that the same database gives the same bytes.
func (s *state) blockTime() time.Time {
	return time.Unix(s.takenAt.Timestamp, 0)
}
