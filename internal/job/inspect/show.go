package inspect

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"strings"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/snapshot"
	"github.com/efgit/efgit/produce"
	"github.com/efgit/efgit/verify"
)

// The reasons for which a snapshot has nothing to show.
const (
	// UnknownEntity means that the snapshot has no entity of that name.
	UnknownEntity = "unknown-entity"
	// UnknownRow means that the snapshot has no row with that --id.
	UnknownRow = "unknown-row"
)

// A Selection is a part of a snapshot.
type Selection struct {
	Block  int64    // or [verify.AtCut]
	Entity string   // or "" for all
	ID     []string // a value for each id column; nil for all rows
}

// A View is the selected rows of a snapshot. The caller checks Err after reading them, and closes it.
type View struct {
	Name   string
	Tables []Table
	*verify.State
}

// A Table is the selected rows of one entity.
type Table struct {
	snapshot.Declaration
	Count int
	rows  iter.Seq[[]snapshot.Value]
}

// Rows yields the id columns and then the fields of each row, with each u256 in decimal.
func (t Table) Rows(yield func([]snapshot.Value) bool) {
	for row := range t.rows {
		for i, field := range t.Fields {
			row[len(t.ID)+i] = field.Readable(row[len(t.ID)+i])
		}
		if !yield(row) {
			return
		}
	}
}

// Show finds a snapshot and replays it.
func (f *Finder) Show(ctx context.Context, name string, s Selection) (*View, error) {
	found, err := f.Find(ctx, name)
	if err != nil {
		return nil, err
	}
	state, err := verify.Open(ctx, found.Body, s.Block, f.limits())
	if err != nil {
		return nil, err
	}
	v := &View{Name: found.Name, State: state}
	if err := v.narrow(s); err != nil {
		v.Close()
		return nil, err
	}
	return v, nil
}

func (v *View) narrow(s Selection) error {
	if s.Entity != "" {
		if err := v.keepEntity(s.Entity); err != nil {
			return err
		}
	}
	if s.ID != nil {
		return v.findRows(s.ID)
	}
	for _, d := range v.Entities {
		v.Tables = append(v.Tables, Table{d, v.Count(d.Name), v.Rows(d.Name)})
	}
	return nil
}

func (v *View) keepEntity(entity string) error {
	var names []string
	for _, d := range v.Entities {
		if d.Name == entity {
			v.Entities = []snapshot.Declaration{d}
			return nil
		}
		names = append(names, d.Name)
	}
	return format.Refuse(UnknownEntity, "the snapshot has no entity %s", entity).
		Suggest("It has: %s.", cmp.Or(strings.Join(names, ", "), "none")).
		With("entities", names)
}

// WriteSQLite writes the selected entities, whole, to a new file.
func (v *View) WriteSQLite(ctx context.Context, path string) error {
	return produce.WriteTables(ctx, path, v.State)
}

// findRows looks in each entity whose id has as many columns as are given.
func (v *View) findRows(id []string) error {
	hasOtherLength := func(d snapshot.Declaration) bool { return len(d.ID) != len(id) }
	fitting := slices.DeleteFunc(slices.Clone(v.Entities), hasOtherLength)
	if len(fitting) == 0 {
		return v.wrongIDLength()
	}
	var inOtherCase []string
	for _, d := range fitting {
		for row := range v.Rows(d.Name) {
			texts := verify.IDOf(d, row)
			if slices.Equal(texts, id) {
				only := func(yield func([]snapshot.Value) bool) { yield(slices.Clone(row)) }
				v.Tables = append(v.Tables, Table{d, 1, only})
				break
			}
			if slices.EqualFunc(texts, id, strings.EqualFold) {
				inOtherCase = texts
			}
		}
	}
	if v.Err() != nil || len(v.Tables) > 0 {
		return v.Err()
	}
	const problem = "at block %d, %s has no row with the id %s"
	refusal := format.Refuse(UnknownRow, problem, v.Block, v.Name, strings.Join(id, ", ")).
		With("id", id).
		With("block", v.Block)
	if inOtherCase != nil {
		return refusal.Suggest("An id's case counts. There is a row with the id %s.", strings.Join(inOtherCase, ", "))
	}
	return refusal
}

func (v *View) wrongIDLength() error {
	var ids []string
	for _, d := range v.Entities {
		ids = append(ids, d.Name+" ("+strings.Join(d.ID, ", ")+")")
	}
	columns := strings.Join(ids, "; ")
	return format.Refuse(format.Usage, "give --id once for each column of the id, in order: %s", columns)
}
