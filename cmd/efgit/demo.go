package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/efgit/efgit/format"
)

type demoCmd struct {
	Dir   string `arg:"" optional:"" help:"A folder that is new or empty (efgit-demo, or the next free efgit-demo-N)."`
	Serve bool   `help:"End by serving the site, with its page."`
	Port  uint16 `placeholder:"N" help:"With --serve, the port on 127.0.0.1 (a free one)."`
}

func (demoCmd) Help() string {
	return `It makes a small game's database and a bare repository, publishes a few hours and a second generation, and reads them back. It touches nothing outside its folder, and ignores your settings and git's.

Example:

	efgit demo
	efgit demo --serve`
}

func (cmd *demoCmd) Run(ctx context.Context, c *console) error {
	dir, err := cmd.folder()
	if err != nil {
		return err
	}
	if err := isolate(dir); err != nil {
		return err
	}
	s := &story{ctx: ctx, c: c}
	if s.tell(); s.err != nil {
		return s.err
	}
	repo := filepath.ToSlash(filepath.Join(dir, demoRepo))
	next := suggestions(filepath.ToSlash(dir), s.first)
	c.printf("\nEverything is in %s. Try next:\n", dir)
	for _, line := range next {
		c.printf("  %s", line)
	}
	if cmd.Serve {
		c.printf("")
		return (&serveCmd{Port: cmd.Port, Repo: demoRepo, branchFlags: branchFlags{Branch: "gh-pages"}}).Run(ctx, c)
	}
	return c.emit(map[string]any{"outcome": "done", "dir": dir, "repo": repo, "next": next})
}

// folder makes the demo's folder, and never takes one that holds anything.
func (cmd *demoCmd) folder() (string, error) {
	if cmd.Dir != "" {
		return cmd.Dir, fillOrUndo(cmd.Dir, func() error { return nil })
	}
	for n, dir := 2, "efgit-demo"; ; n, dir = n+1, fmt.Sprint("efgit-demo-", n) {
		if err := os.Mkdir(dir, 0o777); !errors.Is(err, fs.ErrExist) {
			return dir, err
		}
	}
}

// isolate moves this process into dir, away from the settings that could aim a command at a real repository or sign with a real key.
func isolate(dir string) error {
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	for _, setting := range os.Environ() {
		name, _, _ := strings.Cut(setting, "=")
		switch family, _, _ := strings.Cut(name, "_"); family {
		case "EFGIT", "DB", "STREAM", "GIT", "GITHUB", "CI":
			err = errors.Join(err, os.Unsetenv(name))
		}
	}
	return errors.Join(
		err,
		os.Chdir(absolute),
		os.Setenv("GIT_CONFIG_NOSYSTEM", "1"),
		os.Setenv("GIT_CONFIG_GLOBAL", os.DevNull),
		os.Setenv("GIT_CEILING_DIRECTORIES", filepath.Dir(absolute)),
	)
}

// suggestions are commands for a shell in the folder from which the demo was started.
func suggestions(dir, generation string) []string {
	program := shellQuoted(filepath.ToSlash(os.Args[0]))
	if strings.Contains(program, "go-build") {
		program = "go run ./cmd/efgit"
	}
	in := func(name string) string { return shellQuoted(dir + "/" + name) }
	repo := " --repo " + in(demoRepo)
	return []string{
		program + " serve" + repo,
		program + " status" + repo,
		program + " show " + format.Short(generation) + " --entity player" + repo,
		program + " log --by-generation" + repo,
		program + " identity --db " + in("game.db"),
		program + " prune --older-than 1h --dry-run" + repo,
	}
}

// shellQuoted quotes a word for a POSIX shell, if it needs that.
func shellQuoted(word string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./:"
	if strings.Trim(word, plain) == "" {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
