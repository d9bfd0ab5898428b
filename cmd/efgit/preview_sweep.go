package main

import (
	"context"
	"time"

	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/job/mirrors"
	"github.com/efgit/efgit/internal/job/review"
)

type previewSweepCmd struct {
	Grace      duration `group:"Preview" default:"24h" placeholder:"DURATION" help:"Spare pull requests closed more recently (24h)."`
	SourceRepo string   `group:"Preview" placeholder:"URL" help:"Sweep only this repository's previews."`
	mirrorWriter
}

func (previewSweepCmd) Help() string {
	return `It asks about each preview at the source repository that the preview records.
A preview stays unless that forge says when its pull request was closed. If a forge cannot tell, the exit code is 1.

Example:

	efgit preview sweep --repo origin`
}

type sweepReport struct {
	act
	Reason  string `json:"reason,omitempty"`
	Message string `json:"message,omitempty"`
	Fix     string `json:"fix,omitempty"`
	review.Swept
}

func (cmd *previewSweepCmd) Run(ctx context.Context, c *console) error {
	only, err := review.SourceRepo(cmd.SourceRepo)
	if err != nil {
		return err
	}
	repos, err := cmd.repos(c)
	if err != nil {
		return err
	}
	sweep := review.Sweep{Only: only, Now: cmd.now(), Grace: time.Duration(cmd.Grace)}
	inDoubt := false
	err = reportEach(c, sweep.Run(ctx, repos), func(o mirrors.Outcome[review.Swept]) any {
		inDoubt = inDoubt || o.Value.Doubt != nil
		return cmd.report(c, o.Value, o.Written)
	})
	if inDoubt {
		return reported(exitFailed)
	}
	return err
}

func (cmd *previewSweepCmd) report(c *console, swept review.Swept, w gitlayout.Written) sweepReport {
	var rows [][]string
	for _, ruling := range swept.Rulings {
		fate := "keep"
		if ruling.Remove {
			fate = "remove"
		}
		rows = append(rows, []string{ruling.Preview, fate, ruling.Why})
	}
	c.table(nil, rows)
	what := countText(len(swept.Removed), "preview", "previews")
	done := cmd.acted(c, w, "swept", what, "no preview is known to be finished with")
	report := sweepReport{act: done, Swept: swept}
	if swept.Doubt == nil {
		return report
	}
	doubt := problemOf(swept.Doubt)
	c.explain(doubt)
	report.Reason, report.Message, report.Fix = doubt.Reason, doubt.Message, doubt.Fix
	if !w.Changed {
		report.Outcome = doubt.Outcome
	}
	return report
}
