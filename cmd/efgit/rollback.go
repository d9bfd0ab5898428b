package main

import (
	"context"
	"fmt"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/job/page"
	"github.com/efgit/efgit/internal/job/publish"
)

type rollbackCmd struct {
	Generation string `arg:"" help:"A label, or the generation's digest or its first digits."`
	To         string `xor:"act" placeholder:"COMMIT" help:"Put back the entry that this commit of the first --repo had."`
	Release    bool   `xor:"act" help:"Instead, end the hold, so that the generation can be published again."`
	Note       string `placeholder:"TEXT" help:"Why, for the log."`
	mirrorWriter
}

func (rollbackCmd) Help() string {
	return `It withdraws the generation's snapshots after that commit, and its stream's seeds, so
that tabs which installed them start again. The generation is then held: publish and promote
refuse it until --release, or until publish --correct.

Example:

	efgit rollback 9bcf8890 --to 4f1c2a7 --repo origin
	efgit rollback 9bcf8890 --release --repo origin`
}

type rollbackReport struct {
	act
	Generation         string         `json:"generation"`
	Snapshot           index.Snapshot `json:"snapshot"`
	WithdrawnSnapshots int            `json:"withdrawnSnapshots,omitempty"`
	WithdrawnSeeds     int            `json:"withdrawnSeeds,omitempty"`
}

func (cmd *rollbackCmd) Run(ctx context.Context, c *console) error {
	if cmd.To == "" && !cmd.Release {
		return usagef("give --to, the last good commit, or --release")
	}
	repos, err := withMirrors(c, cmd.writeOptions(c, ""), cmd.Repo)
	if err != nil {
		return err
	}
	var outcomes []publish.Outcome[*gitlayout.RolledBack]
	options := gitlayout.RollbackOptions{Note: cmd.Note}
	if cmd.Release {
		options.Page = page.Release(cmd.now())
		outcomes = publish.Release(ctx, repos, cmd.Generation, options)
	} else {
		options.Page = page.Rollback(cmd.now())
		outcomes, err = publish.Rollback(ctx, repos, cmd.Generation, cmd.To, options)
	}
	if err != nil {
		return err
	}
	reports := mirrorReports{c: c}
	for _, outcome := range outcomes {
		reports.begin(outcome.Repo)
		var report rollbackReport
		if outcome.Err == nil {
			report = cmd.print(c, outcome.Value)
		}
		reports.add(outcome.Repo, report, outcome.Err)
	}
	return reports.finish()
}

func (cmd *rollbackCmd) print(c *console, done *gitlayout.RolledBack) rollbackReport {
	report := rollbackReport{
		Generation:         done.Generation,
		Snapshot:           done.Entry,
		WithdrawnSnapshots: done.WithdrawnSnapshots,
		WithdrawnSeeds:     done.WithdrawnSeeds,
	}
	name := "generation " + done.Generation
	if cmd.Release {
		report.act = cmd.acted(c, done.Written, "released", name, name+" is not held")
		return report
	}
	what := fmt.Sprintf("%s to cut %d", name, done.Entry.Cut)
	report.act = cmd.acted(c, done.Written, "rolled-back", what, "the generation is held there already")
	if done.Changed {
		c.printf("withdrawn: %s and %s",
			countText(done.WithdrawnSnapshots, "snapshot", ""), countText(done.WithdrawnSeeds, "seed", ""))
	}
	if done.Commit != "" {
		const held = "It is held there until `efgit publish --correct` from a good database, or `efgit rollback %s --release`."
		c.printf(held, format.Short(done.Generation))
	}
	return report
}
