package main

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/efgit/efgit/internal/job/demo"
	"github.com/efgit/efgit/internal/project"
)

type demoCmd struct {
	Dir   string `arg:"" optional:"" help:"A folder that is new or empty (efgit-demo, or the next free efgit-demo-N)."`
	Serve bool   `help:"End by serving the site, with its page."`
	Port  uint16 `placeholder:"N" help:"With --serve, the port on 127.0.0.1 (a free one)."`
}

func (demoCmd) Help() string {
	return `It makes a small game's database and a bare repository, publishes a few hours, corrects a
wrong one, previews a second generation, and reads it all back. It touches nothing outside
its folder, and ignores your settings and git's.

Example:

	efgit demo
	efgit demo --serve`
}

func (cmd *demoCmd) Run(ctx context.Context, c *console) error {
	dir, err := demo.MakeFolder(cmd.Dir)
	if err != nil {
		return err
	}
	if err := demo.Isolate(dir); err != nil {
		return err
	}
	story := demo.Story{
		Run:   func(args []string) ([]string, demo.Ending) { return runStep(ctx, args) },
		Print: func(line string) { c.printf("%s", line) },
	}
	generation, err := story.Tell()
	if err != nil {
		return err
	}
	next := demo.Suggestions(os.Args[0], dir, generation)
	c.printf("\nEverything is in %s. Try next:\n", dir)
	for _, line := range next {
		c.printf("  %s", line)
	}
	if cmd.Serve {
		c.printf("")
		serve := serveCmd{Port: cmd.Port, Repo: demo.Repo}
		return serve.Run(ctx, c)
	}
	repo := filepath.ToSlash(filepath.Join(dir, demo.Repo))
	return c.emit(map[string]any{"outcome": "done", "dir": dir, "repo": repo, "next": next})
}

func runStep(ctx context.Context, args []string) ([]string, demo.Ending) {
	var output strings.Builder
	noProject := func() (project.File, error) { return project.File{}, nil }
	code := runIn(ctx, noProject, args, &output, &output)
	endings := map[int]demo.Ending{exitDone: demo.Done, exitRefused: demo.Refused, exitFaults: demo.Faults}
	return strings.Split(strings.TrimSuffix(output.String(), "\n"), "\n"), cmp.Or(endings[code], demo.Failed)
}
