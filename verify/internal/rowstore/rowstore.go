// Package rowstore holds the rows that a snapshot has at one block, in flat memory.
//
// Every version of a row is written down once, as it comes. Only small references to the versions
// are sorted: by id, to find each row's last and to pair two stores' rows, and then back as written.
package rowstore

import (
	"errors"
	"iter"
	"math"
	"slices"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/snapshot"
	"github.com/efgit/efgit/internal/tool/extsort"
)

// How many bytes each of a store's three parts may keep in memory.
const (
	Flat     = 1 << 20
	InMemory = math.MaxInt // reading such a store cannot fail, and it need not be closed
)

// readAhead suits reading a tape forwards.
const readAhead = 32 << 10

// separator ends each value of a row. JSON never holds it raw.
const separator = '\n'

// A Store is the live rows of a snapshot's entities. It is safe for concurrent reading.
type Store struct {
	versions  tape
	byID      tape // a Ref for each live row
	asWritten tape // the same by entity, and then as written
	entities  []snapshot.Declaration
	tables    map[string]*table
	rows      int
}

// A table is an entity's part of asWritten.
type table struct{ entity, first, rows int }

// Replay reads the whole of a snapshot, and keeps its rows as they were at a block.
func Replay(r *snapshot.Reader, block int64, memory int) (*Store, error) {
	s := &Store{entities: slices.Clone(r.Entities), tables: map[string]*table{}}
	s.versions.memory, s.byID.memory, s.asWritten.memory = memory, memory, memory
	for i, d := range r.Entities {
		s.tables[d.Name] = &table{entity: i}
	}
	if err := s.fill(r, block); err != nil {
		_ = s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Store) fill(r *snapshot.Reader, last int64) error {
	var versions extsort.Sorter[record]
	defer versions.Close()
	var text []byte
	err := r.Replay(func(block format.Block, changes iter.Seq[snapshot.Change]) error {
		if block.Number > last {
			return nil
		}
		for c := range changes {
			text = appendValues(append(text[:0], c.Entity.Name...), c.Row)
			if err := s.add(&versions, c, text); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	if err := s.keepLive(&versions); err != nil {
		return err
	}
	if err := s.sortAsWritten(); err != nil {
		return err
	}
	return s.versions.finish()
}

func appendValues(text []byte, values []snapshot.Value) []byte {
	for _, v := range values {
		text = append(append(text, v...), separator)
	}
	return text
}

// add takes a change, and its text: the entity's name, and then the values.
func (s *Store) add(versions *extsort.Sorter[record], c snapshot.Change, text []byte) error {
	idEnd := len(c.Entity.Name)
	for _, v := range c.Row[:len(c.Entity.ID)] {
		idEnd += len(v) + 1
	}
	ref := Ref{id: extsort.Fingerprint(text[:idEnd]), offset: s.versions.size, entity: s.tables[c.Entity.Name].entity}
	if !c.Delete {
		values := text[len(c.Entity.Name):]
		ref.size, ref.fields = int64(len(values)), extsort.ShortFingerprint(text[idEnd:])
		if err := s.versions.write(values); err != nil {
			return err
		}
	}
	return versions.Add(ref.record())
}

// keepLive writes each row's last version to byID, unless that is a delete.
func (s *Store) keepLive(versions *extsort.Sorter[record]) error {
	var previous Ref
	keepPrevious := func() error {
		if previous.size == 0 {
			return nil
		}
		s.rows++
		return s.byID.writeRef(previous)
	}
	err := versions.Each(func(r record) error {
		ref := r.ref()
		if ref.id != previous.id {
			if err := keepPrevious(); err != nil {
				return err
			}
		}
		previous = ref
		return nil
	})
	if err != nil {
		return err
	}
	return errors.Join(keepPrevious(), s.byID.finish())
}

func (s *Store) sortAsWritten() error {
	var places extsort.Sorter[[3]uint64]
	defer places.Close()
	refs := window{tape: &s.byID, ahead: readAhead}
	for n := range s.rows {
		ref, err := refs.refAt(n)
		if err != nil {
			return err
		}
		if err := places.Add([3]uint64{uint64(ref.entity), uint64(ref.offset), uint64(ref.size)}); err != nil {
			return err
		}
	}
	written := 0
	err := places.Each(func(place [3]uint64) error {
		t := s.tables[s.entities[place[0]].Name]
		if t.rows == 0 {
			t.first = written
		}
		t.rows++
		written++
		return s.asWritten.writeRef(Ref{offset: int64(place[1]), size: int64(place[2])})
	})
	return errors.Join(err, s.asWritten.finish())
}

// Close removes the temporary files.
func (s *Store) Close() error {
	return errors.Join(s.versions.close(), s.byID.close(), s.asWritten.close())
}
