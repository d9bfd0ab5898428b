package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/forge"
	"github.com/efgit/efgit/verify"
)

func TestANoteDropsDetailToFitInAComment(t *testing.T) {
	long := strings.Repeat("\u202e|", 5000) // grows sixfold once it is escaped
	for _, c := range []struct {
		count int
		text  string
		want  string
	}{
		{3, "short", "9 of 27:"},
		{20, long, "1 of 27:"},
		{60, long, "Example rows are left out"},
		{5000, long, "4995 more entities are left out"},
	} {
		note := previewNote{
			preview:    gitlayout.Preview{Name: "pr-1", SourceRepo: "https://forge.example/acme/game"},
			production: &baseline{generation: c.text}, difference: new(verify.Difference),
		}
		for i := range c.count {
			e := verify.EntityDiff{Entity: fmt.Sprint(i, c.text), Changed: 27}
			for range 3 * exampleRows {
				e.Examples = append(
					e.Examples,
					verify.RowDiff{
						Change: "changed",
						ID:     []string{"id"},
						Fields: []verify.FieldDiff{{Field: "f", A: c.text, B: c.text}},
					},
				)
			}
			note.difference.Entities = append(note.difference.Entities, e)
			note.generations = append(
				note.generations,
				gitlayout.PreviewGeneration{Generation: c.text, Origin: gitlayout.Origin{SourceCommit: c.text}},
			)
			if c.count > 1000 {
				note.difference.Declarations = append(note.difference.Declarations, c.text)
			}
		}
		if text := note.markdown(
			"",
		); len(text) > forge.LongestComment || !strings.Contains(text, c.want) ||
			strings.Count(text, "\n```")%2 != 0 {
			t.Errorf(
				"%d entities give %d bytes, which should have %q and end no block early:\n%.300s",
				c.count,
				len(text),
				c.want,
				text[len(text)-300:],
			)
		}
	}
}
