package main

import (
	"slices"
	"testing"
)

func TestSitesAreMatchedWithRepositories(t *testing.T) {
	const a, b = "https://a.example", "https://b.example"
	for name, c := range map[string]struct {
		sites []string
		want  [][]string // for each repository
	}{
		"in order":       {[]string{a, b}, [][]string{{a}, {b}}},
		"one repository": {[]string{a, b}, [][]string{{a, b}}},
		"one site":       {[]string{a}, [][]string{{a}, {a}}},
	} {
		f := servedFlags{Served: c.sites}
		for repo, want := range c.want {
			if got := f.sitesOf(repo, len(c.want)); !slices.Equal(got, want) {
				t.Errorf("%s: repository %d has %v, want %v", name, repo, got, want)
			}
		}
	}
	f := servedFlags{Served: []string{a, b}}
	if f.check([]string{"x.git", "y.git", "z.git"}) == nil {
		t.Error("three repositories were matched with two sites")
	}
}
