package main

import (
	"context"
	"fmt"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/gitlayout"
)

type restoreCmd struct {
	FromRepo   string `placeholder:"REPO" help:"Also take what this mirror, archive or old clone has. Needed after a forced push."`
	FromBranch string `placeholder:"NAME" help:"Its branch, if that has another name."`
	Body       string `placeholder:"HASH" help:"Only bring back this pruned body."`
	repoWriter
}

func (restoreCmd) Help() string {
	return `It puts back the newest entry of every generation, the bodies, the pins and the previews, and leaves the other tool's files alone.

Example:

	efgit restore --repo origin
	efgit restore --repo origin --from-repo git@mirror.example:game/data.git`
}

func (cmd *restoreCmd) Run(ctx context.Context, c *console) error {
	if cmd.FromBranch != "" && cmd.FromRepo == "" {
		cmd.FromRepo = cmd.Repo
	}
	return cmd.write(ctx, c, func(b *gitlayout.Branch) error {
		restored, err := cmd.restore(ctx, b)
		if err != nil {
			return err
		}
		type entry struct {
			Preview    string `json:"preview,omitempty"`
			Generation string `json:"generation,omitempty"`
			Stream     string `json:"stream"`
			Cut        int64  `json:"cut"`
			Body       string `json:"body"`
		}
		entries, rows := []entry{}, [][]string{}
		for _, r := range restored.Entries {
			entries = append(entries, entry{r.Preview, r.Generation, r.Stream, r.Cut, r.Body})
			name := "generation " + format.Short(r.Generation)
			if r.Generation == "" {
				name = "seed of " + format.Short(r.Stream)
			}
			rows = append(rows, []string{name, fmt.Sprint("cut ", r.Cut), r.Preview})
		}
		c.table(nil, rows)
		what := countText(
			len(entries),
			"entry",
			"entries",
		) + " and " + countText(
			len(restored.Bodies),
			"body",
			"bodies",
		)
		return c.emit(struct {
			act
			Entries []entry          `json:"entries"`
			Bodies  []gitlayout.Body `json:"bodies"`
		}{cmd.acted(c, restored.Written, "restored", what, "nothing is missing"), entries, append([]gitlayout.Body{}, restored.Bodies...)})
	})
}

func (cmd *restoreCmd) restore(ctx context.Context, b *gitlayout.Branch) (_ *gitlayout.Restored, err error) {
	var from *gitlayout.Branch
	if cmd.FromRepo != "" {
		if from, err = b.Beside(ctx, cmd.FromRepo, cmd.FromBranch); err != nil {
			return nil, err
		}
		defer from.Close()
	}
	if cmd.Body != "" {
		return b.RestoreBody(ctx, cmd.Body, from)
	}
	return b.Restore(ctx, from)
}
