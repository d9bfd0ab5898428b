package verify

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"github.com/efgit/efgit/format/snapshot"
	"github.com/efgit/efgit/verify/internal/rowstore"
)

// Compare returns what changes from s to other, with that many examples of each kind of change for each entity.
// If either state is from [Open], check the [State.Err] of s.
func (s *State) Compare(other *State, examples int) *Difference {
	d, err := s.compare(context.Background(), other, examples)
	if err != nil {
		s.failure = err
	}
	return d
}

func (s *State) compare(ctx context.Context, other *State, examples int) (*Difference, error) {
	d := &Difference{
		BlockA:       s.Block,
		BlockB:       other.Block,
		SameBlock:    s.Block == other.Block,
		Declarations: append([]string{}, declarationChanges(s.Entities, other.Entities)...),
		Entities:     []EntityDiff{},
	}
	var inOrder []*comparison
	byName := map[string]*comparison{}
	for a, b := range paired(s.Entities, other.Entities, entityName) {
		c := newComparison(side{s.store(), a}, side{other.store(), b}, examples)
		inOrder = append(inOrder, c)
		byName[c.entity] = c
	}
	err := rowstore.Join(s.store(), other.store(), func(inA, inB *rowstore.Ref) error {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		var name string
		if inA != nil {
			name = s.store().EntityOf(*inA)
		} else {
			name = other.store().EntityOf(*inB)
		}
		if c := byName[name]; c != nil { // the caller may have narrowed Entities
			return c.add(inA, inB)
		}
		return nil
	})
	if err != nil {
		return d, err
	}
	for _, c := range inOrder {
		entity, err := c.result()
		if err != nil {
			return d, err
		}
		d.Entities = append(d.Entities, entity)
	}
	return d, nil
}

// A side is an entity in one state. If the state does not declare it, the declaration is nil.
type side struct {
	rows *rowstore.Store
	*snapshot.Declaration
}

// A comparison is that of one entity.
type comparison struct {
	entity string
	a, b   side
	// shared has the place on each side of the fields that both declare.
	shared     [][2]int
	sameFields bool // both declare the same names, in the same order

	added, removed, changed tally
}

func newComparison(a, b side, examples int) *comparison {
	c := &comparison{entity: cmp.Or(a.Declaration, b.Declaration).Name, a: a, b: b}
	c.added.most, c.removed.most, c.changed.most = examples, examples, examples
	if a.Declaration == nil || b.Declaration == nil {
		return c
	}
	inA := map[string]int{}
	for i, field := range a.Fields {
		inA[field.Name] = i
	}
	for j, field := range b.Fields {
		if i, ok := inA[field.Name]; ok {
			c.shared = append(c.shared, [2]int{i, j})
		}
	}
	c.sameFields = slices.EqualFunc(a.Fields, b.Fields, func(x, y snapshot.Field) bool { return x.Name == y.Name })
	return c
}

func (c *comparison) add(inA, inB *rowstore.Ref) error {
	switch {
	case inA == nil && c.b.Declaration != nil:
		c.added.add(example{change: added, ref: *inB})
	case inB == nil && c.a.Declaration != nil:
		c.removed.add(example{change: removed, ref: *inA})
	case inA != nil && inB != nil:
		differs, err := c.differs(*inA, *inB)
		if differs {
			c.changed.add(example{change: changed, ref: *inB, before: *inA})
		}
		return err
	}
	return nil
}

// differs reads the rows only if the two sides have other fields.
func (c *comparison) differs(inA, inB rowstore.Ref) (bool, error) {
	if c.sameFields {
		return !inA.SameFields(inB), nil
	}
	before, after, err := c.read(inA, inB)
	if err != nil {
		return false, err
	}
	return slices.ContainsFunc(c.shared, func(at [2]int) bool {
		return !bytes.Equal(before[len(c.a.ID)+at[0]], after[len(c.b.ID)+at[1]])
	}), nil
}

func (c *comparison) read(inA, inB rowstore.Ref) (before, after []snapshot.Value, err error) {
	before, err = c.a.rows.Row(inA)
	if err != nil {
		return nil, nil, err
	}
	after, err = c.b.rows.Row(inB)
	return before, after, err
}
