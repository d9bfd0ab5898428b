package gitwire

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

var (
	sectionHeader = regexp.MustCompile(`^\s*\[([\w.-]+)(?:\s+"((?:[^"\\]|\\.)*)")?\]`)
	assignment    = regexp.MustCompile(`^\s*([A-Za-z][A-Za-z0-9-]*)\s*(=)?\s*((?:[^"\\#;]|\\.|"(?:[^"\\]|\\.)*")*)`)
	unquote       = strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\n`, "\n", `\t`, "\t", `"`, "")
	joinLines     = strings.NewReplacer(`\\`, `\\`, "\\\n", "", "\\\r\n", "")
)

// readMachineConfig reads the system's configuration and the user's, which apply to every repository.
func readMachineConfig() gitConfig {
	var c gitConfig
	if !isTrue(os.Getenv("GIT_CONFIG_NOSYSTEM")) {
		c = readConfigFile(cmp.Or(os.Getenv("GIT_CONFIG_SYSTEM"), "/etc/gitconfig"))
	}
	if global, isSet := os.LookupEnv("GIT_CONFIG_GLOBAL"); isSet {
		c = append(c, readConfigFile(global)...)
	} else {
		folder := cmp.Or(os.Getenv("XDG_CONFIG_HOME"), expandHome("~/.config"))
		c = append(c, readConfigFile(filepath.Join(folder, "git", "config"))...)
		c = append(c, readConfigFile(expandHome("~/.gitconfig"))...)
	}
	return c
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
