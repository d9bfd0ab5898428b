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
	"strconv"
	"strings"
	"time"
)

// A gitConfig is git's configuration as the current directory sees it, in the order that git read it.
type gitConfig []setting

// A setting's key has its section and name in lower case. A subsection between them keeps its case.
type setting struct{ key, value string }

// loadConfig asks git, since only git follows every include. Without git there is no configuration.
func loadConfig(ctx context.Context) (gitConfig, error) {
	listing, err := output(exec.CommandContext(ctx, "git", "config", "--null", "--list"), "")
	if errors.Is(err, exec.ErrNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, fail(
			reasonGitConfig,
			"reading git's configuration: %w",
			err,
		).suggest("Mend it until this works: git config --list")
	}
	var c gitConfig
	for item := range strings.SplitSeq(strings.TrimSuffix(listing, "\x00"), "\x00") {
		key, value, ok := strings.Cut(item, "\n")
		if !ok {
			value = "true"
		}
		c = append(c, setting{key, value})
	}
	return c, nil
}

// get returns the last value of any of the keys, which is the one that counts.
func (c gitConfig) get(keys ...string) string {
	for _, s := range slices.Backward(c) {
		if slices.Contains(keys, s.key) {
			return s.value
		}
	}
	return ""
}

// all returns every value of a key.
func (c gitConfig) all(key string) []string {
	var values []string
	for _, s := range c {
		if s.key == key {
			values = append(values, s.value)
		}
	}
	return values
}

// subsection returns the middle of a key such as url.SUBSECTION.insteadof, and the name after it.
func (s setting) subsection(section string) (subsection, name string, ok bool) {
	rest, ok := strings.CutPrefix(s.key, section+".")
	dot := strings.LastIndexByte(rest, '.')
	return rest[:max(dot, 0)], rest[dot+1:], ok
}

func isTrue(value string) bool {
	n, _ := strconv.Atoi(value)
	return n != 0 || slices.Contains([]string{"true", "yes", "on"}, strings.ToLower(value))
}

// expandHome reads a path as git reads one in its configuration.
func expandHome(path string) string {
	rest, ok := strings.CutPrefix(path, "~/")
	if home, err := os.UserHomeDir(); ok && err == nil {
		return filepath.Join(home, rest)
	}
	return path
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
