package main

import (
	"context"
	"fmt"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/job/mirrors"
	"github.com/efgit/efgit/internal/job/operate"
	"github.com/efgit/efgit/internal/upkeep"
)

type restoreCmd struct {
	FromRepo   string `placeholder:"REPO" help:"Also take what this mirror, archive or old clone has, and its later decisions."`
	FromBranch string `placeholder:"NAME" help:"Its branch, if that has another name."`
	Body       string `placeholder:"HASH" help:"Only bring back this pruned body."`
	mirrorWriter
}

func (restoreCmd) Help() string {
	return `It puts back the newest entry of every generation, the bodies, the ledger and the previews, ` +
		`and leaves the other tool's files alone, also after a forced push. What is withdrawn stays away, unless it is pinned.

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
	repos, err := cmd.repos(c)
	if err != nil {
		return err
	}
	job := operate.Restore{FromRepo: cmd.FromRepo, FromBranch: cmd.FromBranch, Body: cmd.Body}
	return reportEach(c, job.Run(ctx, repos), func(o mirrors.Outcome[upkeep.Restored]) any {
		restored := o.Value
		r := restoreReport{Bodies: append([]gitlayout.Body{}, restored.Bodies...), Withdrawn: restored.Withdrawn}
		r.Entries = rowsOf(restored.Entries, func(e gitlayout.Record) restoredEntry {
			return restoredEntry{e.Preview, e.Generation, e.Stream, e.Cut, e.Body}
		})
		c.table(nil, rowsOf(r.Entries, restoredEntry.row))
		what := countText(len(r.Entries), "entry", "entries") + " and " + countText(len(r.Bodies), "body", "bodies")
		if len(r.Entries)+len(r.Bodies) == 0 {
			what = "efgit's own files beside the index"
		}
		if restored.Joined {
			what = "the history that the keeper held, and " + what
		}
		if r.Withdrawn > 0 {
			what += ", with " + countText(r.Withdrawn, "withdrawal", "")
		}
		r.act = cmd.acted(c, o.Written, "restored", what, "nothing is missing")
		return r
	})
}

func (e restoredEntry) row() []string {
	name := "generation " + format.Short(e.Generation)
	if e.Generation == "" {
		name = "seed of " + format.Short(e.Stream)
	}
	return []string{name, fmt.Sprint("cut ", e.Cut), e.Preview}
}
