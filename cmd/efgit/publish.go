package main

import (
	"context"
	"strings"

	"github.com/efgit/efgit/internal/job/publish"
	"github.com/efgit/efgit/produce"
)

type publishCmd struct {
	Out   string   `group:"Where" xor:"target" placeholder:"DIR" help:"Write a flat directory instead, as etherfold publish does."`
	Label []string `sep:"none" placeholder:"NAME" help:"Point this label, such as main, at the generation."`
	publishFlags
}

func (publishCmd) Help() string {
	return `One commit adds the bodies, a final one changes the index, and one push carries both.
Nothing is cloned, and a re-run changes nothing.

Example:

	efgit publish --db game.db --repo origin
	efgit publish --db game.db --repo origin -p dist/processor.js --seed --skip-idle 12h
	efgit publish --db game.db --out public/states`
}

func (cmd *publishCmd) Run(ctx context.Context, c *console) error {
	job, err := cmd.job(c)
	if err != nil {
		return err
	}
	prepared, targets, err := job.Run(ctx)
	if err != nil {
		return err
	}
	reports := newPublishReports(prepared, targets, cmd.DryRun)
	for _, r := range reports {
		if r.result != nil {
			r.Labels = job.Options.Labels
		}
	}
	return cmd.report(ctx, c, reports)
}

func (cmd *publishCmd) job(c *console) (job publish.Job, err error) {
	job = publish.Job{Options: cmd.publishOptions(cmd.now()), Page: cmd.Page}
	job.Options.Labels = withoutBlanks(cmd.Label)
	job.Out = produce.Output{Dir: cmd.Out, Limits: cmd.limits(), DryRun: cmd.DryRun}
	toDirectory := strings.TrimSpace(cmd.Out) != ""
	switch {
	case !toDirectory && len(withoutBlanks(cmd.Repo)) == 0:
		return job, usagef("there is no default target: give --repo or --out")
	case !toDirectory:
		job.Repos, err = cmd.repoOptions(c)
	case cmd.Prefix != "" || cmd.SiteRoot != "" || cmd.MaxSiteSize != 0:
		err = usagef("--prefix, --site-root and --max-site-size are for a branch, and --out writes one flat directory")
	case len(job.Options.Labels) > 0:
		err = usagef("--label is for a branch: --out writes etherfold's directory, which has no ledger to keep it in")
	}
	if err != nil {
		return job, err
	}
	job.Input, err = cmd.input(c, cmd.limits())
	return job, err
}
