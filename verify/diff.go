package verify

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/snapshot"
)

// A Difference is what changes from one state to another.
type Difference struct {
	// The blocks that were compared. If they differ, the rows also show what the chain did in between.
	BlockA       int64        `json:"blockA"`
	BlockB       int64        `json:"blockB"`
	SameBlock    bool         `json:"sameBlock"`
	Declarations []string     `json:"declarations"` // one sentence for each change
	Entities     []EntityDiff `json:"entities"`     // every entity of either side
}

// An EntityDiff counts one entity's rows. A row has changed if a field that both sides declare has.
type EntityDiff struct {
	Entity   string    `json:"entity"`
	RowsA    int       `json:"rowsA"`
	RowsB    int       `json:"rowsB"`
	Added    int       `json:"added"`
	Removed  int       `json:"removed"`
	Changed  int       `json:"changed"`
	Examples []RowDiff `json:"examples"`
}

// A RowDiff is one row that differs.
type RowDiff struct {
	Change string      `json:"change"` // added, removed or changed
	ID     []string    `json:"id"`
	Fields []FieldDiff `json:"fields"` // of a changed row, only those that differ
}

// A FieldDiff has a field's JSON on each side, with a u256 in decimal; "" on a side that lacks the row.
type FieldDiff struct {
	Field string `json:"field"`
	A     string `json:"a,omitempty"`
	B     string `json:"b,omitempty"`
}

// Same reports whether the declarations and all rows are equal.
func (d *Difference) Same() bool {
	return len(d.Declarations) == 0 && !slices.ContainsFunc(d.Entities, EntityDiff.Differs)
}

// Differs reports whether any row does.
func (e EntityDiff) Differs() bool { return e.Added+e.Removed+e.Changed > 0 }

// Diff compares two snapshots: at the highest block that both cover, or else each at its own cut.
// It keeps that many examples of each kind of change for each entity.
func Diff(ctx context.Context, a, b Body, examples int, limits format.Limits) (*Difference, error) {
	floorA, cutA, err := spanOf(ctx, a, limits)
	if err != nil {
		return nil, err
	}
	floorB, cutB, err := spanOf(ctx, b, limits)
	if err != nil {
		return nil, err
	}
	block := min(cutA, cutB)
	if block < max(floorA, floorB) {
		block = AtCut
	}
	stateA, err := Load(ctx, a, block, limits)
	if err != nil {
		return nil, err
	}
	stateB, err := Load(ctx, b, block, limits)
	if err != nil {
		return nil, err
	}
	return stateA.Compare(stateB, examples), nil
}

func spanOf(ctx context.Context, body Body, limits format.Limits) (floor, cut int64, err error) {
	enough := errors.New("only the head is needed")
	err = body.read(ctx, limits, func(content io.Reader) error {
		r, err := snapshot.NewReader(content, limits)
		if err != nil {
			return err
		}
		floor, cut = r.Head.Floor, r.Cursor.LastToBlock
		return enough
	})
	if errors.Is(err, enough) {
		err = nil
	}
	return floor, cut, err
}

// Compare returns what changes from s to other, with that many examples of each kind of change for each entity.
func (s *State) Compare(other *State, examples int) *Difference {
	d := &Difference{BlockA: s.Block, BlockB: other.Block, SameBlock: s.Block == other.Block,
		Declarations: append([]string{}, declarationChanges(s.Entities, other.Entities)...), Entities: []EntityDiff{}}
	for a, b := range paired(s.Entities, other.Entities, entityName) {
		name := cmp.Or(a, b).Name
		c := &comparison{
			EntityDiff: EntityDiff{Entity: name, RowsA: s.Count(name), RowsB: other.Count(name), Examples: []RowDiff{}},
			a:          a,
			b:          b,
			examples:   examples,
		}
		c.compare(s.tables[name], other.tables[name])
		d.Entities = append(d.Entities, c.EntityDiff)
	}
	return d
}

// A comparison is that of one entity. A side that does not declare it has a nil declaration and no rows.
type comparison struct {
	EntityDiff
	a, b     *snapshot.Declaration
	examples int
}

func (c *comparison) compare(rowsA, rowsB table) {
	shared := c.sharedFields()
	for _, after := range rowsB.inOrder() {
		before, had := rowsA[after.id()]
		if !had {
			c.note(&c.Added, "added", after.id(), func() []FieldDiff { return wholeRow(c.b, after, false) })
		} else if fields := c.changedFields(shared, before, after); fields != nil {
			c.note(&c.Changed, "changed", after.id(), func() []FieldDiff { return fields })
		}
	}
	for _, before := range rowsA.inOrder() {
		if _, kept := rowsB[before.id()]; !kept {
			c.note(&c.Removed, "removed", before.id(), func() []FieldDiff { return wholeRow(c.a, before, true) })
		}
	}
}

func (c *comparison) note(count *int, change, id string, fields func() []FieldDiff) {
	if *count++; *count > c.examples {
		return
	}
	example := RowDiff{Change: change, Fields: fields()}
	for column := range strings.SplitSeq(id, "\n") {
		example.ID = append(example.ID, snapshot.Value(column).Text())
	}
	c.Examples = append(c.Examples, example)
}

// sharedFields returns the position on each side of the fields that both declare.
func (c *comparison) sharedFields() (shared [][2]int) {
	if c.a == nil || c.b == nil {
		return nil
	}
	inA := map[string]int{}
	for i, field := range c.a.Fields {
		inA[field.Name] = i
	}
	for j, field := range c.b.Fields {
		if i, ok := inA[field.Name]; ok {
			shared = append(shared, [2]int{i, j})
		}
	}
	return shared
}

func (c *comparison) changedFields(shared [][2]int, before, after row) (fields []FieldDiff) {
	valuesA, valuesB := before.split()[len(c.a.ID):], after.split()[len(c.b.ID):]
	for _, at := range shared {
		if a, b := valuesA[at[0]], valuesB[at[1]]; !bytes.Equal(a, b) {
			fieldA, fieldB := c.a.Fields[at[0]], c.b.Fields[at[1]]
			fields = append(fields, FieldDiff{fieldB.Name, string(fieldA.Readable(a)), string(fieldB.Readable(b))})
		}
	}
	return fields
}

func wholeRow(d *snapshot.Declaration, r row, sideA bool) []FieldDiff {
	fields := make([]FieldDiff, len(d.Fields))
	for i, v := range r.split()[len(d.ID):] {
		if fields[i] = (FieldDiff{Field: d.Fields[i].Name, B: string(d.Fields[i].Readable(v))}); sideA {
			fields[i].A, fields[i].B = fields[i].B, ""
		}
	}
	return fields
}

// String describes the row in one line, such as "changed 0xabc: gold 1 → 2".
func (r RowDiff) String() string {
	fields := make([]string, len(r.Fields))
	for i, f := range r.Fields {
		if fields[i] = f.Field + " " + f.A + f.B; f.A != "" && f.B != "" {
			fields[i] = fmt.Sprintf("%s %s → %s", f.Field, f.A, f.B)
		}
	}
	return strings.TrimSuffix(
		fmt.Sprintf("%s %s: %s", r.Change, strings.Join(r.ID, ", "), strings.Join(fields, ", ")),
		": ",
	)
}
