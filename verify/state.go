package verify

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"iter"
	"maps"
	"slices"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/snapshot"
)

// OutOfRange is the reason of a refusal of a block that a snapshot does not cover.
const OutOfRange = "out-of-range"

// AtCut stands for a snapshot's own cut, where a block is asked for.
const AtCut = -1

// A State is a snapshot's rows at one block, in memory.
type State struct {
	Head     snapshot.Head
	Block    int64
	Entities []snapshot.Declaration
	tables   map[string]table
}

// A table has an entity's rows by the JSON of their ids.
type table map[string]row

// A row is its values, joined by newlines, which JSON never holds raw.
type row struct {
	values  string
	idSize  int // the id is the start of values
	written int // its place in the document
}

func (r row) id() string { return r.values[:r.idSize] }

func (r row) split() []snapshot.Value {
	var values []snapshot.Value
	for v := range bytes.SplitSeq([]byte(r.values), []byte{'\n'}) {
		values = append(values, v)
	}
	return values
}

func appendJoined(joined []byte, values []snapshot.Value) []byte {
	for _, v := range values {
		joined = append(append(joined, v...), '\n')
	}
	return joined[:len(joined)-1]
}

// Load replays a snapshot, and keeps its rows as they were at a block from its floor to its cut, or [AtCut].
func Load(ctx context.Context, body Body, block int64, limits format.Limits) (*State, error) {
	var s *State
	err := body.read(ctx, limits, func(content io.Reader) error {
		r, err := snapshot.NewReader(content, limits)
		if err != nil {
			return err
		}
		if cut := r.Cursor.LastToBlock; block == AtCut {
			block = cut
		} else if block < r.Head.Floor || block > cut {
			return format.Refuse(OutOfRange, "the snapshot covers blocks %d to %d, and not block %d", r.Head.Floor, cut, block).
				Suggest("A snapshot published with --history reaches further back.").
				With("floor", r.Head.Floor).
				With("cut", cut).
				With("block", block)
		}
		s = &State{r.Head, block, r.Entities, map[string]table{}}
		return s.replay(r)
	})
	if err != nil {
		return nil, err
	}
	return s, nil
}

func (s *State) replay(r *snapshot.Reader) error {
	for _, d := range s.Entities {
		s.tables[d.Name] = table{}
	}
	written := 0
	var joined []byte
	return r.Replay(func(block format.Block, changes iter.Seq[snapshot.Change]) error {
		if block.Number > s.Block {
			return nil
		}
		for c := range changes {
			written++
			joined = appendJoined(joined[:0], c.Row[:len(c.Entity.ID)])
			if rows, idSize := s.tables[c.Entity.Name], len(joined); c.Delete {
				delete(rows, string(joined))
			} else {
				joined = appendJoined(joined[:0], c.Row)
				r := row{string(joined), idSize, written}
				rows[r.id()] = r
			}
		}
		return nil
	})
}

// Count returns the number of an entity's rows.
func (s *State) Count(entity string) int { return len(s.tables[entity]) }

// Rows yields an entity's rows in the order in which they were last written: the id columns, and then the fields.
func (s *State) Rows(entity string) iter.Seq[[]snapshot.Value] {
	return func(yield func([]snapshot.Value) bool) {
		for _, r := range s.tables[entity].inOrder() {
			if !yield(r.split()) {
				return
			}
		}
	}
}

func (t table) inOrder() []row {
	rows := slices.AppendSeq(make([]row, 0, len(t)), maps.Values(t))
	slices.SortFunc(rows, func(a, b row) int { return cmp.Compare(a.written, b.written) })
	return rows
}
