package main

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/job/published"
)

// branchFlags say where in a repository the publication is.
type branchFlags struct {
	Branch   string   `group:"Where" default:"gh-pages" placeholder:"NAME" help:"The pages branch (gh-pages)."`
	Prefix   string   `group:"Where" placeholder:"DIR" help:"The publication's folder in the site."`
	SiteRoot string   `group:"Where" rare:"" placeholder:"DIR" help:"The folder of the branch that the host serves, such as docs."`
	RetryFor duration `group:"Where" rare:"" default:"5m" placeholder:"DURATION" help:"How long to retry races and passing faults (5m)."`
}

// options are those of the first --repo, which alone gets EFGIT_TOKEN.
func (f branchFlags) options(c *console, repo string) gitlayout.Options {
	return gitlayout.Options{
		Repo: repo, Branch: f.Branch, Prefix: f.Prefix, SiteRoot: f.SiteRoot, Token: c.token,
		RetryFor: max(time.Duration(f.RetryFor), time.Nanosecond),
		Warn:     c.warn, Secret: c.hide,
	}
}

// readOptions are those of a command that only reads. With several repositories, repo is "" for now.
func (f branchFlags) readOptions(c *console, repo string, limits format.Limits) gitlayout.Options {
	o := f.options(c, repo)
	o.Limits = limits
	return o
}

// repoReader are the flags of a command that reads a branch.
type repoReader struct {
	Repo string `group:"Where" default:"origin" placeholder:"REPO" help:"A URL, a path or a remote's name (origin)."`
	branchFlags
	limitFlags
}

// withTip runs use on the branch's tip, which must exist.
func (f repoReader) withTip(ctx context.Context, c *console, use func(*gitlayout.Tip) error) error {
	from, err := published.Location{Branch: f.readOptions(c, f.Repo, f.limits())}.Open(ctx)
	if err != nil {
		return err
	}
	defer from.Close()
	if err := requireBranch(ctx, from.Tip); err != nil {
		return err
	}
	return use(from.Tip)
}

// requireBranch tells a branch that was deleted from one that never was, and fails for both.
func requireBranch(ctx context.Context, tip *gitlayout.Tip) error {
	if tip.Commit() != "" {
		return nil
	}
	if err := tip.CheckUndamaged(ctx); err != nil {
		return err
	}
	return fmt.Errorf("there is no branch %s: nothing is published there", tip.Branch)
}

// writeFlags are the flags of every command that writes.
type writeFlags struct {
	branchFlags
	DryRun       bool   `help:"Say what would be done, and write nothing."`
	SourceCommit string `group:"Audit trail" placeholder:"SHA" help:"The commit of the code, for the log (the CI's own)."`
	RunURL       string `group:"Audit trail" name:"run-url" placeholder:"URL" help:"The CI run, for the log (the CI's own)."`
	keyFlag
	clockFlag
	limitFlags
}

func (f writeFlags) writeOptions(c *console, repo string) (o gitlayout.Options, err error) {
	o = f.options(c, repo)
	o.DryRun, o.Now, o.Limits = f.DryRun, f.now, f.limits()
	o.SourceCommit = cmp.Or(f.SourceCommit, variable("GITHUB_SHA"), variable("CI_COMMIT_SHA"))
	o.Run = withoutLogin(cmp.Or(f.RunURL, actionsRun(), variable("CI_JOB_URL"), variable("CI_PIPELINE_URL")))
	o.Keys, err = f.signingKeys(c)
	return o, err
}

// withRepos returns the options of a first repository and its mirrors.
func (f writeFlags) withRepos(c *console, repos []string) ([]gitlayout.Options, error) {
	o, err := f.writeOptions(c, "")
	if err != nil {
		return nil, err
	}
	return withMirrors(c, o, repos)
}

func actionsRun() string {
	if variable("GITHUB_RUN_ID") == "" {
		return ""
	}
	server := cmp.Or(variable("GITHUB_SERVER_URL"), "https://github.com")
	return fmt.Sprintf("%s/%s/actions/runs/%s", server, variable("GITHUB_REPOSITORY"), variable("GITHUB_RUN_ID"))
}

// An act is the start of the JSON of an operator's command.
type act struct {
	Outcome string `json:"outcome"`
	Commit  string `json:"commit,omitempty"`
	DryRun  bool   `json:"dryRun,omitempty"`
}

// acted prints how a write ended, and returns it for --json. The outcome is a past participle, such as "pruned".
func (f writeFlags) acted(c *console, w gitlayout.Written, outcome, what, nothing string) act {
	switch {
	case !w.Changed:
		outcome = "unchanged"
		c.printf("unchanged: %s", nothing)
	case f.DryRun:
		c.printf("dry run: would have %s %s", outcome, what)
	default:
		c.printf("%s %s\ncommit: %s", outcome, what, format.Short(w.Commit))
	}
	return act{outcome, w.Commit, f.DryRun}
}
