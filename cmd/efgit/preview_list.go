package main

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/gitlayout"
)

type previewListCmd struct {
	repoReader
}

func (previewListCmd) Help() string {
	return `Example:

	efgit preview list`
}

func (cmd *previewListCmd) Run(ctx context.Context, c *console) error {
	return cmd.read(ctx, c, time.Now, func(_ *gitlayout.Branch, tip *gitlayout.Tip) error {
		previews, err := tip.Previews(ctx)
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
			c.table([]string{"PREVIEW", "GENERATION", "PROCESSOR", "COMMIT", "CUT", "SIZE", "SOURCE"}, rows)
		}
		return c.emit(map[string]any{"previews": previews})
	})
}

func previewRows(p gitlayout.PreviewState) [][]string {
	source := cmp.Or(p.SourceRepo, "-")
	if p.PR != 0 {
		source = fmt.Sprintf("%s#%d", p.SourceRepo, p.PR)
	}
	var rows [][]string
	for _, g := range p.Generations {
		rows = append(rows, []string{
			p.Name,
			format.Short(g.Generation),
			format.Short(g.Entry.Processor),
			cmp.Or(format.Short(g.SourceCommit), "-"),
			fmt.Sprint(g.Entry.Cut),
			bytesText(g.Size),
			source,
		})
	}
	for _, seed := range p.Seeds {
		rows = append(rows, []string{p.Name, "(a seed)", "-", "-", fmt.Sprint(seed.Coverage.ToBlock), "-", source})
	}
	if rows == nil {
		rows = append(rows, []string{p.Name, "(none)", "-", "-", "-", "-", source})
	}
	return rows
}
