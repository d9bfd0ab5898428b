package main

import (
	"context"

	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/job/mirrors"
	"github.com/efgit/efgit/internal/job/publish"
	"github.com/efgit/efgit/verify"
)

type waitCmd struct {
	Repo []string `group:"Where" default:"origin" sep:"none" placeholder:"REPO" help:"A URL, a path or a remote's name (origin)."`
	servedFlags
	branchFlags
	limitFlags
}

func (waitCmd) Help() string {
	return `It is publish --wait-served for every entry on the branch, as the last step of a job
that pushes more than once or deploys an artifact. The URL is that of production's index,
or of its folder. For mirrors, give each --repo and each --wait-served in the same order.

Example:

	efgit wait --wait-served https://game.example/publication.json`
}

// Validate is called by kong.
func (cmd *waitCmd) Validate() error { return cmd.check() }

type waitReport struct {
	Outcome string `json:"outcome"`
	Commit  string `json:"commit"`
	URL     string `json:"url"`
}

func (cmd *waitCmd) Run(ctx context.Context, c *console) error {
	if len(cmd.Served) == 0 {
		return usagef("give the site's URL as --wait-served")
	}
	options := cmd.options(c, "")
	options.Limits = cmd.limits()
	repos, err := withMirrors(c, options, cmd.Repo)
	if err != nil {
		return err
	}
	pairs, err := publish.Pairs(len(repos), len(cmd.Served))
	if err != nil {
		return err
	}
	var outcomes []mirrors.Outcome[waitReport]
	for _, pair := range pairs {
		wait := func(b *gitlayout.Branch) (report waitReport, _ gitlayout.Written, err error) {
			report = waitReport{Outcome: "served", URL: verify.Printable(cmd.Served[pair.Host])}
			err = cmd.waitAt(c, pair.Host, options.Limits, func(host publish.Host) (err error) {
				if err := host.CheckPages(ctx, repos[pair.Repo]); err != nil {
					return err
				}
				report.Commit, err = host.WaitForBranch(ctx, b)
				return err
			})
			return report, gitlayout.Written{}, err
		}
		job := mirrors.Job[waitReport]{Repos: repos[pair.Repo : pair.Repo+1], Act: wait}
		outcomes = append(outcomes, job.Run(ctx)...)
	}
	return reportEach(c, outcomes, func(o mirrors.Outcome[waitReport]) any { return o.Value })
}
