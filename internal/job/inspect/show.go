package inspect

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"strings"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/snapshot"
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
	var names []string
	var selected []snapshot.Declaration
	for _, d := range v.Entities {
		names = append(names, d.Name)
		if s.Entity == "" || s.Entity == d.Name {
			selected = append(selected, d)
		}
	}
	if s.Entity != "" && selected == nil {
		return format.Refuse(UnknownEntity, "the snapshot has no entity %s", s.Entity).
			Suggest("It has: %s.", cmp.Or(strings.Join(names, ", "), "none")).
			With("entities", names)
	}
	v.Entities = selected
	if s.ID != nil {
		return v.findRows(s.ID)
	}
	for _, d := range v.Entities {
		v.Tables = append(v.Tables, Table{d, v.Count(d.Name), v.Rows(d.Name)})
	}
	return nil
}

// findRows looks in each entity whose id has as many columns as are given.
func (v *View) findRows(id []string) error {
	var columns, inOtherCase []string
	anyFits := false
	for _, d := range v.Entities {
		columns = append(columns, d.Name+" ("+strings.Join(d.ID, ", ")+")")
		if len(d.ID) != len(id) {
			continue
		}
		anyFits = true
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
	if !anyFits {
		const problem = "give --id once for each column of the id, in order: %s"
		return format.Refuse(format.Usage, problem, strings.Join(columns, "; "))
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
