package main

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/efgit/efgit/internal/workflows"
)

type initCmd struct {
	Action    string      `required:"" placeholder:"OWNER/REPO@REF" help:"Where efgit's Action is: a repository that holds a copy of efgit."`
	Ref       []string    `placeholder:"REF" help:"A branch or tag to publish from its own database (the default branch). Repeat it for more."`
	Build     string      `placeholder:"COMMAND" help:"The command that makes the bundle (npm ci && npm run build)."`
	Processor string      `short:"p" placeholder:"FILE" help:"The bundle that it makes (dist/processor.js)."`
	Fold      string      `placeholder:"COMMAND" help:"The command that folds $BUNDLE into $DB, up to the tip (npx etherfold build ...)."`
	Finality  *blockCount `var:"STREAM_FINALITY" placeholder:"BLOCKS" help:"The fold's finality, which must be the app's."`
	NodeURL   string      `name:"node-url" placeholder:"URL" help:"A public node, for runs without the secret ETH_NODE_URI. Forks get previews only with one."`
	Seed      bool        `help:"Publish the seed too, once a day."`
	AppURL    string      `name:"app-url" placeholder:"TEMPLATE" help:"A preview's link to the app, as for preview publish."`
	Pages     string      `enum:"branch,artifact" default:"branch" placeholder:"MODE" help:"What Pages deploys: the branch, or an artifact (branch)."`
	DryRun    bool        `help:"Print the workflows, and write nothing."`

	Repo    string `group:"Where" default:"origin" placeholder:"REPO" help:"The repository for the branch, as a URL or a remote's name (origin)."`
	SiteURL string `group:"Where" name:"site-url" placeholder:"URL" help:"Where the site is served (the branch's CNAME, or github.io)."`
	branchFlags
}

func (initCmd) Help() string {
	return `Run it in the project's clone. It writes an hourly workflow, one for previews and a monitor, never overwrites a file, and prints what is left to do.

Example:

	efgit init --action acme/efgit@v1
	efgit init --action acme/efgit@v1 --ref main --ref release --finality 12 --seed
	efgit init --action acme/efgit@v1 --repo https://github.com/acme/game-data --pages artifact`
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
	Outcome string `json:"outcome"` // written, unchanged, or kept if it differs
}

func (cmd *initCmd) Run(ctx context.Context, c *console) error {
	project := cmd.project(ctx, c)
	if _, err := project.Files(); err != nil { // before a slow look at the branch
		return err
	}
	hasApp := cmd.adapt(ctx, c, &project)
	files, err := project.Files()
	if err != nil {
		return err
	}
	report := initReport{
		Prefix:   project.Prefix,
		IndexURL: project.ShownIndexURL(),
		Left:     project.Left(hasApp),
		DryRun:   cmd.DryRun,
	}
	root := askGit(ctx, "rev-parse", "--show-toplevel")
	for _, file := range files {
		outcome, err := cmd.write(c, filepath.Join(root, file.Path), file)
		if err != nil {
			return err
		}
		report.Files = append(report.Files, initFile{file.Path, outcome})
	}
	c.printf("\nLeft to do:")
	for i, step := range report.Left {
		c.printf("%d. %s", i+1, step)
	}
	return c.emit(report)
}

func (cmd *initCmd) write(c *console, name string, file workflows.File) (outcome string, err error) {
	if cmd.DryRun {
		c.printf("--- # %s", file.Path)
		for line := range strings.Lines(file.Text) {
			c.printf("%s", strings.TrimSuffix(line, "\n"))
		}
	}
	if _, err := os.Lstat(name); err == nil {
		if old, _ := os.ReadFile(name); strings.ReplaceAll(string(old), "\r\n", "\n") == file.Text {
			c.printf("unchanged: %s", file.Path)
			return "unchanged", nil
		}
		c.warnf("%s exists and differs, and is kept as it is. --dry-run prints what init would write.", file.Path)
		return "kept", nil
	} else if !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	if !cmd.DryRun {
		if err := createFile(name, strings.NewReader(file.Text)); err != nil {
			return "", err
		}
		c.printf("written: %s", file.Path)
	}
	return "written", nil
}
