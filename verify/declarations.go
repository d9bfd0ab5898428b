package verify

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/efgit/efgit/format/snapshot"
)

// declarationChanges describes how b differs from a, in each way that stops a tab from installing one in a store of the other.
// The order of entities and of fields is not one of them.
func declarationChanges(a, b []snapshot.Declaration) (changes []string) {
	for before, after := range paired(a, b, entityName) {
		switch {
		case before == nil:
			changes = append(changes, fmt.Sprintf("entity %s is added", after.Name))
		case after == nil:
			changes = append(changes, fmt.Sprintf("entity %s is removed", before.Name))
		default:
			changes = append(changes, entityChanges(before, after)...)
		}
	}
	return changes
}

func entityChanges(a, b *snapshot.Declaration) (changes []string) {
	note := func(change string, args ...any) { changes = append(changes, fmt.Sprintf(change, args...)) }
	if !slices.Equal(a.ID, b.ID) {
		note("the id of %s changes from (%s) to (%s)", a.Name, strings.Join(a.ID, ", "), strings.Join(b.ID, ", "))
	}
	if parentText(a.Parent) != parentText(b.Parent) {
		note("the parent of %s changes from %s to %s", a.Name, parentText(a.Parent), parentText(b.Parent))
	}
	for before, after := range paired(a.Fields, b.Fields, func(f snapshot.Field) string { return f.Name }) {
		switch {
		case before == nil:
			note("field %s.%s (%s) is added", a.Name, after.Name, after.Type())
		case after == nil:
			note("field %s.%s is removed", a.Name, before.Name)
		case before.Type() != after.Type():
			note("field %s.%s changes from %s to %s", a.Name, before.Name, before.Type(), after.Type())
		}
	}
	return changes
}

func parentText(p *snapshot.Parent) string {
	if p == nil {
		return "none"
	}
	return p.Entity + " as " + p.As
}

func entityName(d snapshot.Declaration) string { return d.Name }

// paired yields each item of b with its namesake in a, and then those of a that have none. A missing one is nil.
func paired[T any](a, b []T, name func(T) string) iter.Seq2[*T, *T] {
	return func(yield func(*T, *T) bool) {
		unmatched := map[string]*T{}
		for i, item := range a {
			unmatched[name(item)] = &a[i]
		}
		for i, item := range b {
			if !yield(unmatched[name(item)], &b[i]) {
				return
			}
			delete(unmatched, name(item))
		}
		for i, item := range a {
			if unmatched[name(item)] != nil && !yield(&a[i], nil) {
				return
			}
		}
	}
}
