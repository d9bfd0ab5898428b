package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/preview"
)

type previewListCmd struct {
	repoReader
}

func (previewListCmd) Help() string {
	return `Example:

	efgit preview list`
}

func (cmd *previewListCmd) Run(ctx context.Context, c *console) error {
	return cmd.withTip(ctx, c, func(tip *gitlayout.Tip) error {
		previews, err := preview.List(ctx, tip)
		if err != nil {
			return err
		}
		var rows [][]string
		for _, p := range previews {
			rows = append(rows, previewRows(p)...)
		}
		if rows == nil {
			c.printf("no previews")
		} else {
			c.table([]string{"PREVIEW", "GENERATION", "PROCESSOR", "COMMIT", "CUT", "SIZE", "NOTE", "SOURCE"}, rows)
		}
		return c.emit(map[string]any{"previews": previews})
	})
}

func previewRows(p preview.Summary) [][]string {
	source := cmp.Or(p.SourceRepo, "-")
	if p.PR != 0 {
		source = fmt.Sprintf("%s#%d", p.SourceRepo, p.PR)
	}
	var rows [][]string
	for _, g := range p.Generations {
		generation, processor := format.Short(g.Generation), format.Short(g.Entry.Processor)
		commit := cmp.Or(format.Short(g.SourceCommit), "-")
		cut, note := fmt.Sprint(g.Entry.Cut), previewNote(p, g.Generation)
		rows = append(rows, []string{p.Name, generation, processor, commit, cut, bytesText(g.Size), note, source})
	}
	for _, seed := range p.Seeds {
		cut, note := fmt.Sprint(seed.Coverage.ToBlock), previewNote(p, seed.Stream)
		rows = append(rows, []string{p.Name, "(a seed)", "-", "-", cut, "-", note, source})
	}
	if rows == nil {
		rows = append(rows, []string{p.Name, "(none)", "-", "-", "-", "-", "-", source})
	}
	return rows
}

// previewNote says whether a generation is the head, and what is wrong with it or with a stream's seed.
func previewNote(p preview.Summary, key string) string {
	var notes []string
	if key == p.Head {
		notes = append(notes, "head")
	}
	if fault, ok := p.Faults[key]; ok {
		notes = append(notes, fault.Reason)
	}
	return cmp.Or(strings.Join(notes, ", "), "-")
}
