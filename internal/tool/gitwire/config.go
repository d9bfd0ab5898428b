package gitwire

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/efgit/efgit/internal/tool/failure"
)

// A gitConfig is git's configuration as the current directory sees it, in the order that git read it.
type gitConfig []setting

// A setting's key has its section and name in lower case. A subsection between them keeps its case.
type setting struct{ key, value string }

// loadConfig asks git, since only git follows every include. Without git there is no configuration.
func loadConfig(ctx context.Context) (gitConfig, error) {
	// Only "git config" heeds GIT_CONFIG, and would then list that file alone.
	listing, err := runGit(ctx, environmentWithout("GIT_CONFIG"), "", "config", "--null", "--list")
	if errors.Is(err, exec.ErrNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, failure.New(reasonGitConfig, "reading git's configuration: %w", err).
			Suggest("Mend it until this works: git config --list")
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
	values := c.all(key)
	for slices.Contains(values, "") {
		values = values[1:]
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

// configuredPath resolves a path in git's configuration, where a relative one starts at the top of the work tree.
func configuredPath(ctx context.Context, path string) string {
	path = expandHome(path)
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	top, _ := askGit(ctx, "rev-parse", "--show-cdup") // empty outside a work tree
	return filepath.Join(top, path)
}

var (
	sectionHeader = regexp.MustCompile(`^\s*\[([\w.-]+)(?:\s+"((?:[^"\\]|\\.)*)")?\]`)
	assignment    = regexp.MustCompile(`^\s*([A-Za-z][A-Za-z0-9-]*)\s*(=)?\s*((?:[^"\\#;]|\\.|"(?:[^"\\]|\\.)*")*)`)
	unquote       = strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\n`, "\n", `\t`, "\t", `"`, "")
	joinLines     = strings.NewReplacer(`\\`, `\\`, "\\\n", "", "\\\r\n", "")
)

// readMachineConfig reads the system's configuration and the user's, which apply to every repository.
func readMachineConfig() gitConfig {
	var system gitConfig
	if !isTrue(os.Getenv("GIT_CONFIG_NOSYSTEM")) {
		system = readConfigFile(cmp.Or(os.Getenv("GIT_CONFIG_SYSTEM"), "/etc/gitconfig"))
	}
	if global, isSet := os.LookupEnv("GIT_CONFIG_GLOBAL"); isSet {
		return append(system, readConfigFile(global)...)
	}
	inFolder := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), expandHome("~/.config")), "git", "config")
	return slices.Concat(system, readConfigFile(inFolder), readConfigFile(expandHome("~/.gitconfig")))
}

// readConfigFile reads a file of git's configuration without git, and passes over what it does
// not understand. go-git's decoder refuses files that git accepts, and follows no include.
func readConfigFile(path string) gitConfig {
	const deepestInclude = 10 // as in git
	return readIncluding(path, deepestInclude)
}

func readIncluding(path string, depth int) gitConfig {
	var c gitConfig
	var section string
	for line := range strings.Lines(joinLines.Replace(readText(path))) {
		if header := sectionHeader.FindStringSubmatch(line); header != nil {
			section = strings.ToLower(header[1]) + "."
			if header[2] != "" {
				section += unquote.Replace(header[2]) + "."
			}
			line = line[len(header[0]):]
		}
		parts := assignment.FindStringSubmatch(line)
		if parts == nil {
			continue
		}
		s := setting{section + strings.ToLower(parts[1]), "true"}
		if parts[2] == "=" {
			s.value = unquote.Replace(strings.TrimSpace(parts[3]))
		}
		c = append(c, s)
		if s.key == "include.path" && depth > 0 {
			included := resolvePath(filepath.Dir(path), expandHome(s.value))
			c = append(c, readIncluding(included, depth-1)...)
		}
	}
	return c
}
