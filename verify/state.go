package verify

import (
	"bufio"
	"context"
	"encoding/binary"
	"iter"
	"slices"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/snapshot"
	"github.com/efgit/efgit/internal/tool/extsort"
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

	file    *rowFile // the versions, and after them the places of each table's rows
	tables  map[string]table
	failure error
}

// A table is the live rows of one entity.
type table struct {
	count  int
	places uint64             // where its list begins in the file
	loaded [][]snapshot.Value // nil while the rows are in the file
}

// Load replays a snapshot, and keeps in memory its rows as they were at a block from its floor to its cut, or [AtCut].
func Load(ctx context.Context, body Body, block int64, limits format.Limits) (*State, error) {
	s, err := Open(ctx, body, block, limits)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	for entity, t := range s.tables {
		t.loaded = slices.Collect(s.Rows(entity))
		s.tables[entity] = t
	}
	return s, s.failure
}

// Open is [Load] for a state of any size: it keeps the rows in a temporary file.
// The caller checks [State.Err] after reading it, and closes it.
func Open(ctx context.Context, body Body, block int64, limits format.Limits) (*State, error) {
	file, err := newRowFile()
	if err != nil {
		return nil, err
	}
	s := &State{Block: block, file: file, tables: map[string]table{}}
	if err := ReadSnapshot(ctx, body, limits, s.replay); err != nil {
		file.close()
		return nil, err
	}
	return s, nil
}

func (s *State) replay(r *snapshot.Reader) error {
	floor, cut := r.Head.Floor, r.Cursor.LastToBlock
	if s.Block == AtCut {
		s.Block = cut
	} else if s.Block < floor || s.Block > cut {
		return format.Refuse(OutOfRange, "the snapshot covers blocks %d to %d, and not block %d", floor, cut, s.Block).
			Suggest("A snapshot published with --history reaches further back.").
			With("floor", floor).
			With("cut", cut).
			With("block", s.Block)
	}
	s.Head, s.Entities = r.Head, r.Entities
	marks := map[string][2]uint64{}
	for i, entity := range r.Entities {
		marks[entity.Name] = [2]uint64{uint64(i), 1}
	}
	markEntity := func(c snapshot.Change) [2]uint64 { return marks[c.Entity.Name] }
	if err := s.file.replay(r, 0, s.Block, markEntity); err != nil {
		return err
	}
	return s.listLiveRows()
}

// listLiveRows appends their places to the file: by entity, and then as written.
func (s *State) listLiveRows() error {
	var live extsort.Sorter[[2]uint64]
	defer live.Close()
	err := s.file.eachRow(func(last [3]version) error {
		if !last[0].isLive() {
			return nil
		}
		return live.Add([2]uint64{last[0].mark[0], last[0].place})
	})
	if err != nil {
		return err
	}
	err = live.Each(func(row [2]uint64) error {
		entity, place := s.Entities[row[0]].Name, row[1]
		t, isBegun := s.tables[entity]
		if !isBegun {
			t.places = s.file.size
		}
		t.count++
		s.tables[entity] = t
		s.file.write(binary.AppendUvarint(s.file.out.AvailableBuffer(), place))
		return nil
	})
	if err != nil {
		return err
	}
	return s.file.out.Flush()
}

// Count returns the number of an entity's rows.
func (s *State) Count(entity string) int { return s.tables[entity].count }

// Rows yields an entity's rows in the order in which they were last written: the id columns, and then the fields.
func (s *State) Rows(entity string) iter.Seq[[]snapshot.Value] {
	t := s.tables[entity]
	if len(t.loaded) == t.count {
		return slices.Values(t.loaded)
	}
	return func(yield func([]snapshot.Value) bool) {
		places, rows := bufio.NewReader(s.file.from(t.places)), rowReader{file: s.file}
		for range t.count {
			var row []snapshot.Value
			place, err := binary.ReadUvarint(places)
			if err == nil {
				row, err = rows.row(place)
			}
			if err != nil {
				s.failure = err
			}
			if err != nil || !yield(row) {
				return
			}
		}
	}
}

// Err returns the failure to read the temporary file that cut [State.Rows] short.
func (s *State) Err() error { return s.failure }

// Close removes the temporary files of a state from [Open].
func (s *State) Close() { s.file.close() }
