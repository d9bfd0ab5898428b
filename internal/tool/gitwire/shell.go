package gitwire

import (
	"context"
	"errors"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/kballard/go-shellquote"
)

// systemShell is where git finds a shell on Unix, whatever PATH says.
var systemShell = "/bin/sh"

// shellWords returns the start of a command that runs a line of git's configuration. Arguments may
// be added to it. Where there is no shell at all, a line of plain or quoted words still runs.
func shellWords(ctx context.Context, line string) ([]string, error) {
	if shell, ok := findShell(ctx); ok {
		return []string{shell, "-c", line + ` "$@"`, "sh"}, nil
	}
	words, err := shellquote.Split(line)
	if err == nil && (len(words) == 0 || strings.ContainsAny(line, "|&;<>$`") || strings.Contains(words[0], "=")) {
		err = errors.New("it is more than a program and its arguments")
	}
	if err != nil {
		return nil, fail(reasonGitConfig, "there is no sh to run a command of git's configuration, and %w", err).
			suggest("Put sh on PATH, or write the command as a program and its arguments.")
	}
	words[0] = expandHome(words[0])
	return words, nil
}

func findShell(ctx context.Context) (string, bool) {
	for _, name := range []string{systemShell, "sh"} {
		if shell, err := exec.LookPath(name); err == nil {
			return shell, true
		}
	}
	// Git for Windows brings a shell that is not on PATH.
	programs, err := askGit(ctx, "--exec-path")
	if err != nil {
		return "", false
	}
	shell, err := exec.LookPath(filepath.Join(programs, "..", "..", "..", "usr", "bin", "sh.exe"))
	return shell, err == nil
}
