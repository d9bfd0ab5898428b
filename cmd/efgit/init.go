package main

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/efgit/efgit/internal/job/setup"
	"github.com/efgit/efgit/internal/project"
)

type initCmd struct {
	Action     string   `required:"" placeholder:"OWNER/REPO@REF" help:"Where efgit's Action is: a repository that holds a copy of efgit."`
	Ref        []string `placeholder:"REF" help:"A branch or tag to publish, with its own database (the default branch). Repeat for more."`
	Seed       bool     `help:"Publish the seed too, once a day. A lost database is rebuilt from it."`
	Page       *bool    `negatable:"" help:"Publish a page that shows the publication (yes, unless it would replace an app's)."`
	SkipIdle   duration `rare:"" default:"12h" placeholder:"DURATION" help:"Publish this often while no row changes (12h)."`
	FloorEvery duration `placeholder:"DURATION" help:"Hold the snapshots' floor still for this long, as publish does."`
	Audit      bool     `help:"Also write a weekly job that checks the history against a fold from a second node."`
	AppURL     string   `name:"app-url" placeholder:"TEMPLATE" help:"A link to the pull request's own build, as for preview publish."`
	AppBundle  string   `placeholder:"URL" help:"The deployed app's bundle, whose entry the monitor then checks too."`
	Sign       bool     `help:"Sign what the hourly workflow publishes, with a key that only the default branch gets."`
	Key        []string `placeholder:"KEY" help:"A public key of the project, which the monitor checks with. Repeat it for more."`
	DryRun     bool     `help:"Print the files, and write nothing."`
	initFoldFlags

	Repo    string   `group:"Where" default:"origin" placeholder:"REPO" help:"The branch's repository: a URL or a remote's name (origin)."`
	Mirror  []string `group:"Where" sep:"none" placeholder:"REPO" help:"A further repository that gets every write. Repeat it for more."`
	Pages   string   `group:"Where" enum:"branch,artifact" default:"branch" placeholder:"MODE" help:"What Pages deploys: branch, artifact."`
	SiteURL string   `group:"Where" name:"site-url" placeholder:"URL" help:"Where the site is served (the branch's CNAME, or github.io)."`
	branchFlags
}

// initFoldFlags say how the workflows make a database.
type initFoldFlags struct {
	Build         string      `group:"Fold" placeholder:"COMMAND" help:"Makes the bundle (the lock file's tool installs, and runs build)."`
	Processor     string      `group:"Fold" short:"p" placeholder:"FILE" help:"The bundle that it makes (the package's dist/processor.js)."`
	Source        string      `group:"Fold" placeholder:"PATH" help:"The contracts: a source file or a deployments folder."`
	SourceCommand string      `group:"Fold" placeholder:"COMMAND" help:"Prints the source as JSON, if a script computes it."`
	Indexer       string      `group:"Fold" placeholder:"NAME" help:"The indexer's name (default)."`
	Finality      *blockCount `group:"Fold" var:"STREAM_FINALITY" placeholder:"BLOCKS" help:"The finality, which must be the app's (17)."`
	Fold          string      `group:"Fold" placeholder:"COMMAND" help:"Folds $BUNDLE and $SOURCE into $DB (etherfold build)."`
	NodeURL       string      `group:"Fold" name:"node-url" placeholder:"URL" help:"A public node, for runs with no secret (a fork's)."`
	NodeCap       uint32      `group:"Fold" name:"suspect-result-count" placeholder:"N" help:"The node's cap on logs (10000)."`
}

func (initCmd) Help() string {
	return `Run it in the project's clone, and give paths from the clone's root. It writes efgit.toml, an hourly workflow,
one for previews and a monitor, and prints what is left to do. Run again, it brings them up to date from efgit.toml
and the flags. It keeps a workflow that you have edited, and shows the difference.

Example:

	efgit init --action acme/efgit@v1 --source deployments/base --finality 12 --seed
	efgit init --action acme/efgit@v1 --source source.json --ref main --ref release --audit
	efgit init --action acme/efgit@v1 --repo https://github.com/acme/game-data --mirror https://codeberg.org/acme/game`
}

func (cmd *initCmd) Run(ctx context.Context, c *console) error {
	c.hideArguments(cmd.Mirror)
	old, err := project.Find()
	if err != nil {
		return err
	}
	job := setup.Job{
		Old:     old,
		Choices: cmd.choices(),
		Mirrors: cmd.Mirror,
		Site:    cmd.options(c, cmd.Repo),
		Note:    func(text string) { c.notef("%s", text) },
	}
	job.Site.DryRun = cmd.DryRun
	result, err := job.Run(ctx)
	if result != nil {
		for _, file := range result.Files {
			cmd.printFile(c, file)
		}
	}
	if err != nil {
		return err
	}
	c.printf("\nLeft to do:")
	for i, step := range result.Left {
		printLines(c, fmt.Sprintf("%d. %s", i+1, step))
	}
	return c.emit(result)
}

func (cmd *initCmd) choices() setup.Project {
	return setup.Project{
		Action:        cmd.Action,
		Refs:          cmd.Ref,
		Build:         cmd.Build,
		Bundle:        filepath.ToSlash(cmd.Processor),
		Source:        filepath.ToSlash(cmd.Source),
		Indexer:       cmd.Indexer,
		Fold:          cmd.Fold,
		Finality:      (*int64)(cmd.Finality),
		NodeURL:       cmd.NodeURL,
		SourceCommand: cmd.SourceCommand,
		NodeCap:       int64(cmd.NodeCap),
		Page:          cmd.Page,
		SkipIdle:      time.Duration(cmd.SkipIdle),
		AppBundle:     cmd.AppBundle,
		Sign:          cmd.Sign,
		Keys:          strings.Fields(strings.Join(cmd.Key, " ")),
		Seed:          cmd.Seed,
		FloorEvery:    time.Duration(cmd.FloorEvery),
		Audit:         cmd.Audit,
		AppURL:        cmd.AppURL,
		SiteURL:       cmd.SiteURL,
		Artifact:      cmd.Pages == "artifact",
	}
}

func (cmd *initCmd) printFile(c *console, file setup.File) {
	if cmd.DryRun && file.Text != "" {
		c.printf("--- # %s", file.Path)
		printLines(c, strings.ReplaceAll(file.Text, "\r\n", "\n"))
	}
	switch {
	case file.Outcome == setup.Kept:
		const warning = "%s exists and differs, and is kept: it was edited, or an earlier efgit wrote it. " +
			"Make the changes below by hand, or delete it and run init again."
		c.warnf(warning, file.Path)
		c.printf("kept: %s", file.Path)
		printLines(c, file.Diff)
	case !cmd.DryRun || file.Outcome == setup.Unchanged:
		c.printf("%s: %s", file.Outcome, file.Path)
	case file.Outcome == setup.Removed:
		c.printf("dry run: would have removed %s", file.Path)
	}
}
