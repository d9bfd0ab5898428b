package produce

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/snapshot"
	"github.com/efgit/efgit/internal/jsjson"
	"github.com/efgit/efgit/internal/sqlconn"
)

// A state is one generation's tables, and the heights at which they are read.
type state struct {
	db         *Database
	generation Generation
	entities   []snapshot.Declaration
	seam       seam
	cursor     snapshot.Cursor
	cut        int64
	history    snapshot.History
	span
}

// A span is the first and the last block of a snapshot.
type span struct{ floor, takenAt format.Block }

// A seam is the store's own records of what it has taken away.
type seam struct {
	retainedFrom    float64 // the floor of the last prune
	reverts, origin string
}

// fixed returns the name of one of the tables that every generation has. A digest needs no escaping.
func (s *state) fixed(table string) string {
	return `"_` + s.generation.Digest + "_" + table + `"`
}

// openState reads a generation's cursor, once: blocks that arrive later are above it.
func (db *Database) openState(
	ctx context.Context,
	g Generation,
	entities []snapshot.Declaration,
) (s *state, err error) {
	s = &state{db: db, generation: g, entities: entities}
	// The seam comes first, so that it witnesses everything that is read after it.
	if s.seam, err = s.readSeam(ctx); err != nil {
		return nil, err
	}
	rows, err := db.all(ctx, `SELECT value FROM `+s.fixed("cursor")+` WHERE key = ?`, snapshot.CursorKey)
	if err != nil && !sqlconn.Missing(err) {
		return nil, err
	}
	if len(rows) == 0 {
		return nil, s.foldedNothing("it has no cursor")
	}
	if s.cursor, err = snapshot.ParseCursor(string(rows[0][0].Bytes)); err != nil {
		return nil, s.foldedNothing(err.Error())
	}
	return s, nil
}

func (s *state) foldedNothing(why string) *format.Refusal {
	return format.Refuse(FoldedNothing, "generation %s has nothing to publish: %s", s.generation.Digest, why).
		Suggest("Let the indexer run until a block with one of its logs is final.")
}

func (s *state) readSeam(ctx context.Context) (seam, error) {
	records := seam{retainedFrom: math.Inf(-1)}
	rows, err := s.db.all(ctx, `SELECT key, value FROM `+s.fixed("seam"))
	if sqlconn.Missing(err) {
		return records, nil
	}
	for _, row := range rows {
		switch value := row[1].Bytes; string(row[0].Bytes) {
		case "revertSequence":
			records.reverts = string(value)
		case "snapshotOrigin":
			records.origin = string(value)
		case "retentionEnforcement":
			// To etherfold, a record that it cannot read means that nothing was pruned.
			parsed, _ := jsjson.Parse(value, format.Limits{}.OrDefault().Depth)
			record, _ := parsed.(*jsjson.Object)
			if floor, ok := record.Get("floor").(float64); ok && record.Get("format") == 1.0 {
				records.retainedFrom = floor
			}
		}
	}
	return records, err
}

// cutAt chooses the heights, and checks that the tables are as declared.
func (s *state) cutAt(ctx context.Context, cut int64, history snapshot.History) (err error) {
	s.cut, s.history = cut, history
	if s.span, err = s.locate(ctx, s.seam); err != nil {
		return err
	}
	for _, entity := range s.entities {
		if _, err := s.db.all(ctx, s.selectVersions(entity)+` LIMIT 0`); sqlconn.Missing(err) {
			return s.inconsistent(
				"entity %q does not have the table that its processor declares (%v)",
				entity.Name,
				errors.Unwrap(err),
			)
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (s *state) inconsistent(problem string, args ...any) error {
	return format.Refuse(InconsistentDatabase, "in generation %s, %s", s.generation.Digest, fmt.Sprintf(problem, args...)).
		Suggest("Something other than etherfold has changed the database. Restore it, or fold it again.")
}

func (s *state) locate(ctx context.Context, records seam) (span, error) {
	takenAt, err := s.block(ctx, s.cut, "DESC")
	if err != nil {
		return span{}, err
	}
	first, err := s.block(ctx, s.cut, "ASC")
	if err != nil {
		return span{}, err
	}
	requested := s.history.Reach(first.Number, s.cut)
	if float64(requested) < records.retainedFrom {
		retained := int64(math.Ceil(min(records.retainedFrom, jsjson.MaxSafeInteger)))
		refusal := format.Refuse(HistoryNotRetained, "history %s reaches block %d, and the database is pruned below block %d", s.history, requested, retained).
			With("requested", requested).
			With("retainedFrom", retained)
		if retained > s.cut {
			return span{}, refusal.Suggest("Make the indexer retain more blocks.")
		}
		return span{}, refusal.Suggest(
			"Ask for --history %d or less, or make the indexer retain more blocks.",
			s.cut-retained,
		)
	}
	floor, err := s.block(ctx, requested, "DESC")
	return span{floor, takenAt}, err
}

func (s *state) selectBlocks() string {
	return `SELECT number, hash, timestamp FROM ` + s.fixed("blocks")
}

// block returns the first, in the given order, of the recorded blocks at or below height.
func (s *state) block(ctx context.Context, height int64, order string) (format.Block, error) {
	rows, err := s.db.all(ctx, s.selectBlocks()+` WHERE number <= ? ORDER BY number `+order+` LIMIT 1`, height)
	if err != nil && !sqlconn.Missing(err) {
		return format.Block{}, err
	}
	if len(rows) == 0 || height < 0 {
		return format.Block{}, s.foldedNothing(fmt.Sprintf("it is folded through block %d, and records no block at or below the cut, %d", s.cursor.LastToBlock, s.cut)).
			With("tip", s.cursor.LastToBlock).
			With("cut", s.cut)
	}
	return s.blockOf(rows[0])
}

func (s *state) blockOf(row []sqlconn.Value) (format.Block, error) {
	if !isNumber(row[0]) || row[0].Int < 0 || !isText(row[1]) || len(row[1].Bytes) == 0 || !isNumber(row[2]) {
		return format.Block{}, s.inconsistent("block %d has a malformed number, hash or timestamp", row[0].Int)
	}
	return format.Block{Number: row[0].Int, Hash: string(row[1].Bytes), Timestamp: row[2].Int}, nil
}

// steady runs read, and gives ErrMoved in place of its result if the indexer has
// changed anything at or below the cut since the cursor was read.
func (s *state) steady(ctx context.Context, read func() error) error {
	return s.db.together(ctx, func() error {
		err := read()
		if moved := s.unmoved(ctx); err == nil || errors.Is(moved, ErrMoved) {
			return moved
		}
		return err
	})
}

func (s *state) unmoved(ctx context.Context) error {
	if s.generation.Slot == Canonical {
		if now, err := s.db.canonical(ctx, s.generation.Indexer); failure(err) {
			return err
		} else if now.Digest != s.generation.Digest {
			return fmt.Errorf("%w: generation %s is no longer canonical", ErrMoved, s.generation.Digest)
		}
	}
	records, err := s.readSeam(ctx)
	if err != nil {
		return err
	}
	now, err := s.locate(ctx, records)
	switch {
	case failure(err):
		return err
	case records.reverts != s.seam.reverts:
		// Its depth is not recorded, and the same blocks may have been applied again since.
		return fmt.Errorf("%w: the indexer reverted blocks", ErrMoved)
	case format.Reason(err) == HistoryNotRetained:
		return fmt.Errorf("%w: the indexer pruned versions that the snapshot needs", ErrMoved)
	case now != s.span || records.origin != s.seam.origin:
		return fmt.Errorf("%w: the blocks at or below the cut are not the same", ErrMoved)
	}
	return nil
}

// failure reports whether err says that the database could not be read, rather than what it holds.
func failure(err error) bool {
	return err != nil && format.Reason(err) == ""
}
