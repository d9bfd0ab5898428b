package main

import (
	"context"
	"fmt"

	"github.com/efgit/efgit/format"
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
	upkeep.Restored
}

func (cmd *restoreCmd) Run(ctx context.Context, c *console) error {
	c.hideArguments([]string{cmd.FromRepo})
	repos, err := cmd.repos(c)
	if err != nil {
		return err
	}
	job := operate.Restore{FromRepo: cmd.FromRepo, FromBranch: cmd.FromBranch, Body: cmd.Body}
	return reportEach(c, job.Run(ctx, repos), func(o mirrors.Outcome[upkeep.Restored]) any {
		r := o.Value
		c.table(nil, rowsOf(r.Entries, restoredRow))
		what := countText(len(r.Entries), "entry", "entries") + " and " + countText(len(r.Bodies), "body", "bodies")
		if len(r.Entries)+len(r.Bodies) == 0 {
			what = "efgit's own files beside the index"
		}
		if r.Joined {
			what = "the history that the keeper held, and " + what
		}
		if r.Withdrawn > 0 {
			what += ", with " + countText(r.Withdrawn, "withdrawal", "")
		}
		return restoreReport{cmd.acted(c, o.Written, "restored", what, "nothing is missing"), r}
	})
}

func restoredRow(e upkeep.RestoredEntry) []string {
	name := "generation " + format.Short(e.Generation)
	if e.Generation == "" {
		name = "seed of " + format.Short(e.Stream)
	}
	return []string{name, fmt.Sprint("cut ", e.Cut), e.Preview}
}
