package main

import (
	"context"
	"errors"
	"fmt"
	"time"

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
func (cmd *waitCmd) Validate() error { return cmd.check(cmd.Repo) }

type waitReport struct {
	Outcome string `json:"outcome"`
	Commit  string `json:"commit"`
	URL     string `json:"url"`
}

func (cmd *waitCmd) Run(ctx context.Context, c *console) error {
	if len(cmd.Served) == 0 {
		return usagef("give the site's URL as --wait-served")
	}
	repos, err := withMirrors(c, cmd.readOptions(c, "", cmd.limits()), cmd.Repo)
	if err != nil {
		return err
	}
	var outcomes []mirrors.Outcome[waitReport]
	for i, repo := range repos {
		for _, url := range cmd.sitesOf(i, len(repos)) {
			name, commit, err := cmd.wait(ctx, c, publish.Wait{URL: url, Repo: repo})
			report := waitReport{"served", commit, verify.Printable(url)}
			outcomes = append(outcomes, mirrors.Outcome[waitReport]{Repo: name, Value: report, Err: err})
		}
	}
	return reportEach(c, outcomes, func(o mirrors.Outcome[waitReport]) any { return o.Value })
}

// servedFlags make a command wait until the host serves what was pushed.
type servedFlags struct {
	Served      []string `group:"Serving" name:"wait-served" sep:"none" placeholder:"URL" help:"Wait until this site serves it."`
	WaitTimeout duration `group:"Serving" rare:"" default:"20m" placeholder:"DURATION" help:"Exit 5 after waiting this long (20m)."`
}

// check refuses a bad URL, or sites that do not match the repositories, before anything is written.
func (f *servedFlags) check(repos []string) error {
	f.Served = withoutBlanks(f.Served)
	for _, url := range f.Served {
		if !verify.IsURL(url) {
			return errors.New("--wait-served needs an http or https URL")
		}
		if _, err := (verify.Fetcher{}).Site(url, ""); err != nil {
			return err
		}
	}
	if count := len(withoutBlanks(repos)); count > 1 && len(f.Served) > 1 && count != len(f.Served) {
		return fmt.Errorf("%d repositories cannot be matched with %d sites: "+
			"give one --wait-served, or one for each --repo in the same order", count, len(f.Served))
	}
	return nil
}

// sitesOf matches repositories with sites: in order if there are several of each, or else one with all of the other.
func (f *servedFlags) sitesOf(repo, repos int) []string {
	if repos > 1 && len(f.Served) > 1 {
		return f.Served[repo : repo+1]
	}
	return f.Served
}

// wait says when a wait begins and ends.
func (f *servedFlags) wait(ctx context.Context, c *console, w publish.Wait) (repo, commit string, err error) {
	w.Timeout = time.Duration(f.WaitTimeout)
	c.notef("waiting for %s to serve it", verify.Printable(w.URL))
	repo, commit, err = w.Run(ctx)
	if err == nil {
		c.printf("served: %s", verify.Printable(w.URL))
	}
	return repo, commit, err
}
