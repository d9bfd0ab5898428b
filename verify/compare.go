package verify

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"reflect"
	"slices"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/snapshot"
	"github.com/efgit/efgit/internal/tool/extsort"
)

// Diff compares two snapshots: at the highest block that both cover, or else each at its own cut.
// It keeps that many examples of each kind of change for each entity. Its memory does not grow with the rows.
func Diff(ctx context.Context, a, b Body, examples int, limits format.Limits) (*Difference, error) {
	headB, err := ReadHead(ctx, b, limits)
	if err != nil {
		return nil, err
	}
	file, err := newRowFile()
	if err != nil {
		return nil, err
	}
	defer file.close()
	c := &comparison{file: file, byName: map[string]int{}, mostExamples: max(examples, 0)}
	err = ReadSnapshot(ctx, a, limits, func(r *snapshot.Reader) error {
		c.compareHeads(r, headB)
		return c.replay(r, 0, c.BlockA)
	})
	if err != nil {
		return nil, err
	}
	err = ReadSnapshot(ctx, b, limits, func(r *snapshot.Reader) error {
		sameBlocks := r.Head.Floor == headB.Head.Floor && r.Cursor.LastToBlock == headB.Cursor.LastToBlock
		if !sameBlocks || !reflect.DeepEqual(r.Entities, headB.Entities) {
			return errors.New("the second snapshot changed while it was read")
		}
		return c.replay(r, 1, c.BlockB)
	})
	if err != nil {
		return nil, err
	}
	return c.compareRows(ctx)
}

// A comparison has the first snapshot on side 0 of its file, and the second on side 1.
// It marks a row with its entity's number from 1, and a fingerprint of the fields that both sides declare.
type comparison struct {
	Difference
	file         *rowFile
	entities     []*entityComparison
	byName       map[string]int // an index into entities
	mostExamples int
}

type entityComparison struct {
	name     string
	declared [2]*snapshot.Declaration // nil on a side that lacks it
	shared   [2][]int                 // where each side's rows have the fields that both declare
	rows     [2]int

	added, removed, changed tally
}

// A column is a field, and its place in a row.
type column struct {
	snapshot.Field
	at int
}

func columnName(c column) string { return c.Name }

func columnsOf(d *snapshot.Declaration) (columns []column) {
	if d == nil {
		return nil
	}
	for i, field := range d.Fields {
		columns = append(columns, column{field, len(d.ID) + i})
	}
	return columns
}

func (c *comparison) compareHeads(a, b *snapshot.Reader) {
	c.BlockA, c.BlockB = a.Cursor.LastToBlock, b.Cursor.LastToBlock
	if block := min(c.BlockA, c.BlockB); block >= max(a.Head.Floor, b.Head.Floor) {
		c.BlockA, c.BlockB = block, block
	}
	c.SameBlock = c.BlockA == c.BlockB
	c.Declarations = append([]string{}, declarationChanges(a.Entities, b.Entities)...)
	c.Entities = []EntityDiff{}
	for inA, inB := range paired(a.Entities, b.Entities, entityName) {
		e := &entityComparison{name: cmp.Or(inA, inB).Name, declared: [2]*snapshot.Declaration{inA, inB}}
		for x, y := range paired(columnsOf(inA), columnsOf(inB), columnName) {
			if x != nil && y != nil {
				e.shared[0], e.shared[1] = append(e.shared[0], x.at), append(e.shared[1], y.at)
			}
		}
		c.byName[e.name] = len(c.entities)
		c.entities = append(c.entities, e)
	}
}

func (c *comparison) replay(r *snapshot.Reader, side int, block int64) error {
	var fields []byte
	return c.file.replay(r, side, block, func(change snapshot.Change) [2]uint64 {
		entity := c.byName[change.Entity.Name]
		fields = fields[:0]
		for _, at := range c.entities[entity].shared[side] {
			fields = append(append(fields, change.Row[at]...), separator...)
		}
		return [2]uint64{uint64(entity + 1), extsort.ShortFingerprint(fields)}
	})
}

func (c *comparison) compareRows(ctx context.Context) (*Difference, error) {
	err := c.file.eachRow(func(last [3]version) error {
		if row := (example{last[0], last[1]}); row[0].isLive() || row[1].isLive() {
			c.count(row)
		}
		return ctx.Err()
	})
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	reader := &rowReader{file: c.file}
	for _, e := range c.entities {
		d := EntityDiff{e.name, e.rows[0], e.rows[1], e.added.count, e.removed.count, e.changed.count, []RowDiff{}}
		// The added and changed examples come in the second side's order, and then the removed ones.
		examples := slices.Concat(e.added.first(c.mostExamples), e.changed.first(c.mostExamples))
		slices.SortFunc(examples, asWritten)
		for _, example := range append(examples, e.removed.first(c.mostExamples)...) {
			row, err := e.describe(reader, example)
			if err != nil {
				return nil, err
			}
			d.Examples = append(d.Examples, row)
		}
		c.Entities = append(c.Entities, d)
	}
	return new(c.Difference), nil
}

func (c *comparison) count(row example) {
	e := c.entities[row.shown().mark[0]-1]
	for side, v := range row {
		if v.isLive() {
			e.rows[side]++
		}
	}
	switch {
	case !row[0].isLive():
		e.added.add(row, c.mostExamples)
	case !row[1].isLive():
		e.removed.add(row, c.mostExamples)
	case row[0].mark != row[1].mark:
		e.changed.add(row, c.mostExamples)
	}
}

// An example is a row's last version on each side.
type example [2]version

// shown returns the second side's version, unless the row was removed.
func (e example) shown() version {
	if e[1].isLive() {
		return e[1]
	}
	return e[0]
}

func asWritten(a, b example) int { return cmp.Compare(a.shown().place, b.shown().place) }

// A tally counts one kind of change, and keeps the examples that were written first.
type tally struct {
	count    int
	examples []example
}

func (t *tally) add(e example, most int) {
	t.count++
	t.examples = append(t.examples, e)
	if len(t.examples)/2 > most {
		t.examples = t.first(most)
	}
}

func (t *tally) first(most int) []example {
	slices.SortFunc(t.examples, asWritten)
	return t.examples[:min(len(t.examples), most)]
}

func (e *entityComparison) describe(reader *rowReader, example example) (d RowDiff, err error) {
	d = RowDiff{Change: "changed", Fields: []FieldDiff{}}
	var rows [2][]snapshot.Value
	var columns [2][]column
	for side, v := range example {
		if !v.isLive() {
			d.Change = [2]string{"added", "removed"}[side]
			continue
		}
		rows[side], err = reader.row(v.place)
		if err != nil {
			return d, err
		}
		columns[side], d.ID = columnsOf(e.declared[side]), IDOf(*e.declared[side], rows[side])
	}
	for a, b := range paired(columns[0], columns[1], columnName) {
		if d.Change == "changed" && (a == nil || b == nil || bytes.Equal(rows[0][a.at], rows[1][b.at])) {
			continue
		}
		d.Fields = append(d.Fields, FieldDiff{cmp.Or(a, b).Name, a.textIn(rows[0]), b.textIn(rows[1])})
	}
	return d, nil
}

// textIn returns "" for a nil column.
func (c *column) textIn(row []snapshot.Value) string {
	if c == nil {
		return ""
	}
	return string(c.Readable(row[c.at]))
}

// IDOf returns the texts of a row's id columns.
func IDOf(entity snapshot.Declaration, row []snapshot.Value) []string {
	id := make([]string, len(entity.ID))
	for i := range id {
		id[i] = row[i].Text()
	}
	return id
}
