package main

import (
	"context"
	"path/filepath"
	"strings"
	"time"

	"github.com/efgit/efgit/internal/job/setup"
)

type initCmd struct {
	Action     string   `required:"" placeholder:"OWNER/REPO@REF" help:"Where efgit's Action is: a repository that holds a copy of efgit."`
	Ref        []string `placeholder:"REF" help:"A branch or tag to publish, with its own database (the default branch). Repeat for more."`
	Seed       bool     `help:"Publish the seed too, once a day. A lost database is rebuilt from it."`
	FloorEvery duration `placeholder:"DURATION" help:"Hold the snapshots' floor still for this long, as publish does."`
	Audit      bool     `help:"Also write a weekly job that checks the history against a fold from a second node."`
	AppURL     string   `name:"app-url" placeholder:"TEMPLATE" help:"A link to the pull request's own build, as for preview publish."`
	DryRun     bool     `help:"Print the workflows, and write nothing."`
	initFoldFlags

	Repo    string   `group:"Where" default:"origin" placeholder:"REPO" help:"The branch's repository: a URL or a remote's name (origin)."`
	Mirror  []string `group:"Where" sep:"none" placeholder:"REPO" help:"A further repository that gets every write. Repeat it for more."`
	Pages   string   `group:"Where" enum:"branch,artifact" default:"branch" placeholder:"MODE" help:"What Pages deploys: branch, artifact."`
	SiteURL string   `group:"Where" name:"site-url" placeholder:"URL" help:"Where the site is served (the branch's CNAME, or github.io)."`
	branchFlags
}

// initFoldFlags say how the workflows make a database.
type initFoldFlags struct {
	Build     string      `group:"Fold" placeholder:"COMMAND" help:"Makes the bundle (the lock file's tool installs, and runs build)."`
	Processor string      `group:"Fold" short:"p" placeholder:"FILE" help:"The bundle that it makes (dist/processor.js)."`
	Source    string      `group:"Fold" placeholder:"PATH" help:"The contracts: a source file or a deployments folder."`
	Indexer   string      `group:"Fold" placeholder:"NAME" help:"The indexer's name (default)."`
	Finality  *blockCount `group:"Fold" var:"STREAM_FINALITY" placeholder:"BLOCKS" help:"The finality, which must be the app's (17)."`
	Fold      string      `group:"Fold" placeholder:"COMMAND" help:"Folds $BUNDLE and $SOURCE into $DB, up to the tip (etherfold build)."`
	NodeURL   string      `group:"Fold" name:"node-url" placeholder:"URL" help:"A public node, for runs with no secret, such as a fork's."`
}

func (initCmd) Help() string {
	return "Run it in the project's clone, and give paths from the clone's root. It writes an hourly workflow, " +
		`one for previews and a monitor, never overwrites a file, and prints what is left to do.

Example:

	efgit init --action acme/efgit@v1 --source deployments/base --finality 12 --seed
	efgit init --action acme/efgit@v1 --source source.json --ref main --ref release --audit
	efgit init --action acme/efgit@v1 --repo https://github.com/acme/game-data --mirror https://codeberg.org/acme/game`
}

type initReport struct {
	Files    []initFile `json:"files"`
	Prefix   string     `json:"prefix"`
	IndexURL string     `json:"indexUrl"`
	Left     []string   `json:"left"`
	DryRun   bool       `json:"dryRun,omitempty"`
}

type initFile struct {
	Path    string `json:"path"`
	Outcome string `json:"outcome"`
}

func (cmd *initCmd) Run(ctx context.Context, c *console) error {
	c.hideArguments(cmd.Mirror)
	job := setup.Job{
		Choices: cmd.choices(),
		Mirrors: cmd.Mirror,
		Site:    cmd.options(c, cmd.Repo),
		Note:    func(text string) { c.notef("%s", text) },
	}
	plan, err := job.Plan(ctx)
	if err != nil {
		return err
	}
	report := initReport{
		Prefix:   plan.Project.Prefix,
		IndexURL: plan.Project.ShownIndexURL(),
		Left:     plan.Left,
		DryRun:   cmd.DryRun,
	}
	for _, file := range plan.Files {
		outcome, err := plan.Write(file, cmd.DryRun)
		if err != nil {
			return err
		}
		cmd.printFile(c, file, outcome)
		report.Files = append(report.Files, initFile{file.Path, outcome})
	}
	c.printf("\nLeft to do:")
	for i, step := range plan.Left {
		c.printf("%d. %s", i+1, step)
	}
	return c.emit(report)
}

func (cmd *initCmd) choices() setup.Project {
	return setup.Project{
		Action:     cmd.Action,
		Refs:       cmd.Ref,
		Build:      cmd.Build,
		Bundle:     filepath.ToSlash(cmd.Processor),
		Source:     filepath.ToSlash(cmd.Source),
		Indexer:    cmd.Indexer,
		Fold:       cmd.Fold,
		Finality:   (*int64)(cmd.Finality),
		NodeURL:    cmd.NodeURL,
		Seed:       cmd.Seed,
		FloorEvery: time.Duration(cmd.FloorEvery),
		Audit:      cmd.Audit,
		AppURL:     cmd.AppURL,
		SiteURL:    cmd.SiteURL,
		Artifact:   cmd.Pages == "artifact",
	}
}

func (cmd *initCmd) printFile(c *console, file setup.File, outcome string) {
	if cmd.DryRun {
		c.printf("--- # %s", file.Path)
		for line := range strings.Lines(file.Text) {
			c.printf("%s", strings.TrimSuffix(line, "\n"))
		}
	}
	switch {
	case outcome == setup.Kept:
		c.warnf("%s exists and differs, and is kept as it is. --dry-run prints what init would write.", file.Path)
	case outcome == setup.Unchanged || !cmd.DryRun:
		c.printf("%s: %s", outcome, file.Path)
	}
}
