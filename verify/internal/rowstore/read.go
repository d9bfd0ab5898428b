package rowstore

import (
	"bytes"
	"errors"
	"iter"

	"github.com/efgit/efgit/format/snapshot"
)

// Count returns the number of an entity's rows.
func (s *Store) Count(entity string) int {
	if t := s.tables[entity]; t != nil {
		return t.rows
	}
	return 0
}

// Rows yields an entity's rows in the order in which they were last written. An error is the last thing yielded.
func (s *Store) Rows(entity string) iter.Seq2[[]snapshot.Value, error] {
	return func(yield func([]snapshot.Value, error) bool) {
		refs := window{tape: &s.asWritten, ahead: readAhead}
		versions := window{tape: &s.versions, ahead: readAhead}
		for n := range s.Count(entity) {
			ref, err := refs.refAt(s.tables[entity].first + n)
			if err != nil {
				yield(nil, err)
				return
			}
			row, err := versions.row(ref)
			if !yield(row, err) || err != nil {
				return
			}
		}
	}
}

// EntityOf returns the name of the entity that has one of the store's rows.
func (s *Store) EntityOf(ref Ref) string { return s.entities[ref.entity].Name }

// Row returns the values of one of the store's rows: the id columns, and then the fields.
func (s *Store) Row(ref Ref) ([]snapshot.Value, error) {
	return (&window{tape: &s.versions}).row(ref)
}

func (w *window) row(ref Ref) ([]snapshot.Value, error) {
	text, err := w.at(ref.offset, ref.size)
	if err != nil {
		return nil, err
	}
	return split(bytes.Clone(text)), nil
}

func split(text []byte) []snapshot.Value {
	values := make([]snapshot.Value, 0, bytes.Count(text, []byte{separator}))
	for v := range bytes.SplitSeq(text[:len(text)-1], []byte{separator}) {
		values = append(values, v)
	}
	return values
}

// Join calls visit for each row of either store, in no useful order. Rows are the same if their
// entities have one name, and their ids are equal. A store that lacks the row gives nil.
func Join(a, b *Store, visit func(inA, inB *Ref) error) error {
	left, right := a.newCursor(), b.newCursor()
	for left.err == nil && right.err == nil && (left.ref != nil || right.ref != nil) {
		inA, inB := left.ref, right.ref
		if inA != nil && inB != nil {
			switch order := inA.compareID(*inB); {
			case order < 0:
				inB = nil
			case order > 0:
				inA = nil
			}
		}
		if err := visit(inA, inB); err != nil {
			return err
		}
		if inA != nil {
			left.advance()
		}
		if inB != nil {
			right.advance()
		}
	}
	return errors.Join(left.err, right.err)
}

// A cursor goes through a store's rows by id.
type cursor struct {
	refs       window
	next, rows int
	current    Ref
	ref        *Ref // nil at the end
	err        error
}

func (s *Store) newCursor() *cursor {
	c := &cursor{refs: window{tape: &s.byID, ahead: readAhead}, rows: s.rows}
	c.advance()
	return c
}

func (c *cursor) advance() {
	if c.next == c.rows {
		c.ref = nil
		return
	}
	c.current, c.err = c.refs.refAt(c.next)
	c.ref = &c.current
	c.next++
}
