package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/gitlayout"
)

type restoreCmd struct {
	FromRepo   string `placeholder:"REPO" help:"Also take what this mirror, archive or old clone has. Needed after a forced push."`
	FromBranch string `placeholder:"NAME" help:"Its branch, if that has another name."`
	Body       string `placeholder:"HASH" help:"Only bring back this pruned body."`
	mirrorWriter
}

func (restoreCmd) Help() string {
	return `It puts back the newest entry of every generation, the bodies, the ledger and the previews, ` +
		`and leaves the other tool's files alone. What is withdrawn stays away.

Example:

	efgit restore --repo origin
	efgit restore --repo origin --from-repo git@mirror.example:game/data.git`
}

type restoreReport struct {
	act
	Entries   []restoredEntry  `json:"entries"`
	Bodies    []gitlayout.Body `json:"bodies"`
	Withdrawn int              `json:"withdrawn,omitempty"` // as --from-repo had them
}

type restoredEntry struct {
	Preview    string `json:"preview,omitempty"`
	Generation string `json:"generation,omitempty"`
	Stream     string `json:"stream"`
	Cut        int64  `json:"cut"`
	Body       string `json:"body"`
}

func (cmd *restoreCmd) Run(ctx context.Context, c *console) error {
	c.hideArguments([]string{cmd.FromRepo})
	return cmd.writeEach(ctx, c, func(b *gitlayout.Branch) (actReport, error) {
		restored, err := cmd.restore(ctx, b)
		if err != nil {
			return nil, err
		}
		r := restoreReport{Bodies: append([]gitlayout.Body{}, restored.Bodies...), Withdrawn: restored.Withdrawn}
		r.Entries = rowsOf(restored.Entries, func(e gitlayout.Record) restoredEntry {
			return restoredEntry{e.Preview, e.Generation, e.Stream, e.Cut, e.Body}
		})
		c.table(nil, rowsOf(r.Entries, restoredEntry.row))
		what := countText(len(r.Entries), "entry", "entries") + " and " + countText(len(r.Bodies), "body", "bodies")
		if len(r.Entries)+len(r.Bodies) == 0 {
			what = "efgit's own files beside the index"
		}
		if r.Withdrawn > 0 {
			what += ", with " + countText(r.Withdrawn, "withdrawal", "")
		}
		r.act = cmd.acted(c, restored.Written, "restored", what, "nothing is missing")
		return r, nil
	})
}

func (e restoredEntry) row() []string {
	name := "generation " + format.Short(e.Generation)
	if e.Generation == "" {
		name = "seed of " + format.Short(e.Stream)
	}
	return []string{name, fmt.Sprint("cut ", e.Cut), e.Preview}
}

func (cmd *restoreCmd) restore(ctx context.Context, b *gitlayout.Branch) (_ *gitlayout.Restored, err error) {
	var from *gitlayout.Branch
	if cmd.FromRepo != "" || cmd.FromBranch != "" {
		from, err = b.Beside(ctx, cmp.Or(cmd.FromRepo, withoutBlanks(cmd.Repo)[0]), cmd.FromBranch)
		if err != nil {
			return nil, err
		}
		defer from.Close()
	}
	if cmd.Body != "" {
		return b.RestoreBody(ctx, cmd.Body, from)
	}
	return b.Restore(ctx, from)
}
