package gitwire

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

func hasGit() bool {
	_, err := exec.LookPath("git")
	return err == nil
}

// repositoryVariables describe the caller's repository. Git drops them when it enters another.
var repositoryVariables = strings.Fields(`GIT_ALTERNATE_OBJECT_DIRECTORIES GIT_COMMON_DIR GIT_CONFIG GIT_CONFIG_COUNT
	GIT_CONFIG_PARAMETERS GIT_DIR GIT_GRAFT_FILE GIT_IMPLICIT_WORK_TREE GIT_INDEX_FILE GIT_NAMESPACE
	GIT_NO_REPLACE_OBJECTS GIT_OBJECT_DIRECTORY GIT_PREFIX GIT_QUARANTINE_PATH GIT_REPLACE_REF_BASE GIT_SHALLOW_FILE
	GIT_WORK_TREE`)

// otherRepositoryEnv is the environment of a git that works in another repository than the current directory's.
// Its messages are in English, since efgit sorts them by their words, and it prompts nobody.
func otherRepositoryEnv() []string {
	return append(environmentWithout(repositoryVariables...), "LANGUAGE=en", "GIT_TERMINAL_PROMPT=0")
}

func environmentWithout(variables ...string) []string {
	return slices.DeleteFunc(os.Environ(), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return slices.Contains(variables, name)
	})
}

// askGit runs git in the current directory, and returns what it printed.
func askGit(ctx context.Context, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Env = append(os.Environ(), "LANGUAGE=en")
	out, err := output(cmd, "")
	return strings.TrimSpace(out), err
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

func unsafeDirectory(problem, words string) *failure {
	return fail(reasonUnsafe, "%s, because it belongs to another user: %s", problem, words).
		suggest("Run efgit as its owner, or add it to git's safe.directory if you trust it.")
}
