package verify

import (
	"context"
	"iter"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/snapshot"
	"github.com/efgit/efgit/verify/internal/rowstore"
)

// OutOfRange means that the block is below the snapshot's floor or above its cut.
const OutOfRange = "out-of-range"

// AtCut stands for a snapshot's own cut, where a block is asked for.
const AtCut = -1

// A State is a snapshot's rows at one block.
type State struct {
	Head     snapshot.Head
	Block    int64
	Entities []snapshot.Declaration
	rows     *rowstore.Store
	failure  error
}

// Load replays a snapshot, and keeps in memory its rows as they were at a block from its floor to its cut, or [AtCut].
func Load(ctx context.Context, body Body, block int64, limits format.Limits) (*State, error) {
	return replay(ctx, body, block, limits, rowstore.InMemory)
}

// Open is [Load] for a state of any size: it keeps all but a few megabytes
// in temporary files. The caller checks [State.Err] after reading it, and closes it.
func Open(ctx context.Context, body Body, block int64, limits format.Limits) (*State, error) {
	return replay(ctx, body, block, limits, rowstore.Flat)
}

func replay(ctx context.Context, body Body, block int64, limits format.Limits, memory int) (*State, error) {
	s := &State{Block: block}
	err := body.readSnapshot(ctx, limits, func(r *snapshot.Reader) (err error) {
		floor, cut := r.Head.Floor, r.Cursor.LastToBlock
		if block == AtCut {
			s.Block = cut
		} else if block < floor || block > cut {
			return outOfRange(floor, cut, block)
		}
		s.Head, s.Entities = r.Head, r.Entities
		s.rows, err = rowstore.Replay(r, s.Block, memory)
		return err
	})
	if err != nil {
		_ = s.Close() // the rows are there if only the hash is wrong
		return nil, err
	}
	return s, nil
}

func outOfRange(floor, cut, block int64) error {
	return format.Refuse(OutOfRange, "the snapshot covers blocks %d to %d, and not block %d", floor, cut, block).
		Suggest("A snapshot published with --history reaches further back.").
		With("floor", floor).
		With("cut", cut).
		With("block", block)
}

// Count returns the number of an entity's rows.
func (s *State) Count(entity string) int { return s.store().Count(entity) }

// Rows yields an entity's rows in the order in which they were last written: the id columns, and then the fields.
func (s *State) Rows(entity string) iter.Seq[[]snapshot.Value] {
	return func(yield func([]snapshot.Value) bool) {
		for row, err := range s.store().Rows(entity) {
			if err != nil {
				s.failure = err
				return
			}
			if !yield(row) {
				return
			}
		}
	}
}

// store gives a State that was not replayed no rows.
func (s *State) store() *rowstore.Store {
	if s.rows == nil {
		return new(rowstore.Store)
	}
	return s.rows
}

// Err returns the failure to read a temporary file that cut [State.Rows] or [State.Compare] short.
// It is always nil for a state from [Load].
func (s *State) Err() error { return s.failure }

// Close removes the temporary files of a state from [Open].
func (s *State) Close() error { return s.store().Close() }
