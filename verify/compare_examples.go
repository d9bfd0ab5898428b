package verify

import (
	"bytes"
	"slices"

	"github.com/efgit/efgit/format/snapshot"
	"github.com/efgit/efgit/verify/internal/rowstore"
)

// The values of [RowDiff.Change].
const (
	added   = "added"
	removed = "removed"
	changed = "changed"
)

// An example is a row that differs, and has not been read yet.
type example struct {
	change string
	ref    rowstore.Ref // on the second side, unless it was removed
	before rowstore.Ref // of a changed row, on the first side
}

func asWritten(a, b example) int { return a.ref.CompareWritten(b.ref) }

// A tally counts one kind of change, and keeps the examples that were written first.
type tally struct {
	count, most int
	examples    []example
}

func (t *tally) add(e example) {
	t.count++
	t.examples = append(t.examples, e)
	if len(t.examples)/2 > t.most {
		t.trim()
	}
}

func (t *tally) trim() []example {
	slices.SortFunc(t.examples, asWritten)
	t.examples = t.examples[:min(len(t.examples), max(t.most, 0))]
	return t.examples
}

// result lists the added and changed examples in the second side's order, and then the removed ones.
func (c *comparison) result() (EntityDiff, error) {
	e := EntityDiff{
		Entity:   c.entity,
		RowsA:    c.a.rows.Count(c.entity),
		RowsB:    c.b.rows.Count(c.entity),
		Added:    c.added.count,
		Removed:  c.removed.count,
		Changed:  c.changed.count,
		Examples: []RowDiff{},
	}
	examples := slices.Concat(c.added.trim(), c.changed.trim())
	slices.SortFunc(examples, asWritten)
	for _, example := range append(examples, c.removed.trim()...) {
		row, err := c.describe(example)
		if err != nil {
			return e, err
		}
		e.Examples = append(e.Examples, row)
	}
	return e, nil
}

func (c *comparison) describe(e example) (RowDiff, error) {
	if e.change == changed {
		return c.describeChanged(e)
	}
	from := c.b
	if e.change == removed {
		from = c.a
	}
	row, err := from.rows.Row(e.ref)
	if err != nil {
		return RowDiff{}, err
	}
	d := RowDiff{Change: e.change, ID: from.idOf(row), Fields: []FieldDiff{}}
	for i, field := range from.Fields {
		value := string(field.Readable(row[len(from.ID)+i]))
		if e.change == removed {
			d.Fields = append(d.Fields, FieldDiff{Field: field.Name, A: value})
		} else {
			d.Fields = append(d.Fields, FieldDiff{Field: field.Name, B: value})
		}
	}
	return d, nil
}

func (c *comparison) describeChanged(e example) (RowDiff, error) {
	before, after, err := c.read(e.before, e.ref)
	if err != nil {
		return RowDiff{}, err
	}
	d := RowDiff{Change: changed, ID: c.b.idOf(after)}
	for _, at := range c.shared {
		fieldA, a := c.a.Fields[at[0]], before[len(c.a.ID)+at[0]]
		fieldB, b := c.b.Fields[at[1]], after[len(c.b.ID)+at[1]]
		if !bytes.Equal(a, b) {
			d.Fields = append(d.Fields, FieldDiff{fieldB.Name, string(fieldA.Readable(a)), string(fieldB.Readable(b))})
		}
	}
	return d, nil
}

func (s side) idOf(row []snapshot.Value) []string {
	id := make([]string, len(s.ID))
	for i := range id {
		id[i] = row[i].Text()
	}
	return id
}
