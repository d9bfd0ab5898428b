package gitwire

import (
	"context"
	"errors"
	"os/exec"
	"slices"
	"strconv"
	"strings"
)

// A gitConfig is git's configuration as the current directory sees it, in the order that git read it.
type gitConfig []setting

// A setting's key has its section and name in lower case. A subsection between them keeps its case.
type setting struct{ key, value string }

// loadConfig asks git, since only git follows every include. Without git there is no configuration.
func loadConfig(ctx context.Context) (gitConfig, error) {
	cmd := exec.CommandContext(ctx, "git", "config", "--null", "--list")
	cmd.Env = environmentWithout("GIT_CONFIG") // only "git config" heeds it, and would then list that file alone
	listing, err := output(cmd, "")
	if errors.Is(err, exec.ErrNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, fail(reasonGitConfig, "reading git's configuration: %w", err).
			suggest("Mend it until this works: git config --list")
	}
	var c gitConfig
	for item := range strings.FieldsFuncSeq(listing, func(r rune) bool { return r == 0 }) {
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

// list returns the values of a key whose list an empty value starts again.
func (c gitConfig) list(key string) []string {
	var values []string
	for _, value := range c.all(key) {
		values = append(values, value)
		if value == "" {
			values = nil
		}
	}
	return values
}

// remotes returns the names of the remotes that have a URL.
func (c gitConfig) remotes() []string {
	var names []string
	for _, s := range c {
		remote, key, ok := s.subsection("remote")
		if ok && key == "url" && !slices.Contains(names, remote) {
			names = append(names, remote)
		}
	}
	return names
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
