package gitwire

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"

	"github.com/efgit/efgit/internal/tool/failure"
)

func hasGit() bool { return findProgram("git") != "" }

// repositoryVariables describe the caller's repository. Git drops them when it enters another.
var repositoryVariables = strings.Fields(`GIT_ALTERNATE_OBJECT_DIRECTORIES GIT_COMMON_DIR GIT_CONFIG GIT_CONFIG_COUNT
	GIT_CONFIG_PARAMETERS GIT_DIR GIT_GRAFT_FILE GIT_IMPLICIT_WORK_TREE GIT_INDEX_FILE GIT_NAMESPACE
	GIT_NO_REPLACE_OBJECTS GIT_OBJECT_DIRECTORY GIT_PREFIX GIT_QUARANTINE_PATH GIT_REPLACE_REF_BASE GIT_SHALLOW_FILE
	GIT_WORK_TREE`)

// environmentWithout returns an environment in which git prompts nobody.
// Its messages are in English, since efgit sorts them by their words.
func environmentWithout(variables ...string) []string {
	kept := slices.DeleteFunc(os.Environ(), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return slices.Contains(variables, name)
	})
	return append(kept, "LANGUAGE=en", "GIT_TERMINAL_PROMPT=0")
}

// runGit returns what git printed, without the end of its last line.
func runGit(ctx context.Context, env []string, input string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Env = env
	out, err := output(cmd, input)
	return strings.TrimSuffix(out, "\n"), err
}

// askGit runs git in the current directory.
func askGit(ctx context.Context, args ...string) (string, error) {
	return runGit(ctx, environmentWithout(), "", args...)
}

// output runs a program on some input. An error carries what the program said.
func output(cmd *exec.Cmd, input string) (string, error) {
	cmd.Stdin = strings.NewReader(input)
	cmd.WaitDelay = time.Second // an agent that the program started may keep its pipes
	out, err := cmd.Output()
	if errors.Is(err, exec.ErrWaitDelay) {
		err = nil
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(bytes.TrimSpace(exit.Stderr)) > 0 {
		err = fmt.Errorf("%s: %s", cmd.Args[0], oneLine(string(exit.Stderr)))
	}
	return string(out), err
}

// oneLine joins the lines that a program or a host wrote, for a message. It
// shortens by whole words, since half of a secret would not be recognised as one.
func oneLine(text string) string {
	const longest = 2000
	line := strings.Join(strings.Fields(text), " ")
	if len(line) > longest {
		line = line[:strings.LastIndexByte(line[:longest], ' ')+1] + "..."
	}
	return line
}

// distrusts reports whether git's words say that a repository belongs to another user.
func distrusts(words string) bool { return strings.Contains(words, "safe.directory") }

func unsafeDirectory(problem, words string) *failure.Failure {
	return failure.New(reasonUnsafe, "%s, because it belongs to another user: %s", problem, words).
		Suggest("Run efgit as its owner, or add it to git's safe.directory if you trust it.")
}

// systemShell is where git finds a shell on Unix, whatever PATH says.
var systemShell = "/bin/sh"

// shellWords returns the start of a command that runs a line of git's configuration. Arguments may
// be added to it. Where there is no shell at all, a line of plain or quoted words still runs.
func shellWords(ctx context.Context, line string) ([]string, error) {
	shell := findProgram(systemShell, "sh")
	if shell == "" {
		shell = findInGit(ctx, "../../../usr/bin/sh.exe") // Git for Windows brings one that is not on PATH
	}
	if shell != "" {
		return []string{shell, "-c", line + ` "$@"`, "sh"}, nil
	}
	words, err := shellquote.Split(line)
	if err == nil && (len(words) == 0 || strings.ContainsAny(line, "|&;<>$`") || strings.Contains(words[0], "=")) {
		err = errors.New("it is more than a program and its arguments")
	}
	if err != nil {
		return nil, failure.New(reasonGitConfig, "there is no sh to run a command of git's configuration, and %w", err).
			Suggest("Put sh on PATH, or write the command as a program and its arguments.")
	}
	words[0] = expandHome(words[0])
	return words, nil
}

// findProgram returns the path of the first that can be run, or "".
func findProgram(names ...string) string {
	for _, name := range names {
		if program, err := exec.LookPath(name); err == nil {
			return program
		}
	}
	return ""
}

// findInGit looks for a program from the folder of git's own.
func findInGit(ctx context.Context, name string) string {
	programs, err := askGit(ctx, "--exec-path")
	if err != nil {
		return ""
	}
	return findProgram(filepath.Join(programs, name))
}
