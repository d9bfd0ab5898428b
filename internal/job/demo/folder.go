package demo

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/internal/job/export"
)

// MakeFolder makes the demo's folder, and never takes one that holds anything.
// For "" it takes efgit-demo, or the next free efgit-demo-N.
func MakeFolder(given string) (string, error) {
	if given != "" {
		return given, export.FillOrUndo(given, func() error { return nil })
	}
	dir := "efgit-demo"
	for n := 2; ; n++ {
		if err := os.Mkdir(dir, 0o777); !errors.Is(err, fs.ErrExist) {
			return dir, err
		}
		dir = fmt.Sprint("efgit-demo-", n)
	}
}

// Isolate moves this process into dir, away from the settings that could aim
// a command at a real repository or sign with a real key.
func Isolate(dir string) error {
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

// Suggestions returns commands to try, for a shell in the folder from which program was started.
func Suggestions(program, dir, generation string) []string {
	program = shellquote.Join(filepath.ToSlash(program))
	if strings.Contains(program, "go-build") {
		program = "go run ./cmd/efgit"
	}
	inFolder := func(name string) string { return shellquote.Join(filepath.ToSlash(dir) + "/" + name) }
	repo := " --repo " + inFolder(Repo)
	return []string{
		program + " serve" + repo,
		program + " status" + repo,
		program + " show " + format.Short(generation) + " --entity player" + repo,
		program + " log --by-generation" + repo,
		program + " identity --db " + inFolder(database),
		program + " prune --older-than 1h --dry-run" + repo,
	}
}
