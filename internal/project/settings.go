package project

import (
	"context"
	"maps"
	"os"
	"slices"

	"github.com/efgit/efgit/internal/tool/gitwire"
)

// notTaken lists the flags that have a key's name and another meaning, such as a filter or a further check.
var notTaken = map[string][]string{
	"verify":           {"processor"},
	"boot":             {"seed"},
	"rebuild":          {"source"},
	"export":           {"max-site-size"},
	"preview sweep":    {"source-repo"},
	"database fetch":   {"audit"},
	"database prepare": {"audit"},
	"database keep":    {"audit"},
}

// onlyIfBuilt lists the files that a command can do without. A fresh clone does not have them yet.
var onlyIfBuilt = map[string][]string{
	"publish":         {"processor"},
	"preview publish": {"processor"},
	"identity":        {"processor", "source"},
}

// A yield says that keys give way to other flags: to those of the command line and the variables,
// and to the keys that have no yield or an earlier one. For each key the first yield that fits counts.
type yield struct {
	command string // every command if empty
	keys    []string
	to      []string
}

var yields = []yield{
	{"rebuild", []string{"repo", "url", "dir"}, []string{"stream-only", "repo", "url"}},
	{"rebuild", []string{"db"}, []string{"repo", "url", "dir"}},
	{"rebuild", []string{"indexer"}, []string{"db"}},
	{"identity", []string{"processor"}, []string{"db"}},
	{"identity", []string{"db"}, []string{"source", "processor"}},
	{"preview publish", []string{"source"}, []string{"db", "from"}},
	{"verify", []string{"url", "dir"}, []string{"repo", "url", "history", "since", "read-bodies"}},
	{"publish", []string{"branch", "prefix", "site-root", "max-site-size", "label", "wait-served"}, []string{"out"}},
	{"", []string{"url", "dir"}, []string{"repo", "url"}},
	{"", []string{"branch", "prefix", "site-root"}, []string{"url", "dir"}},
	{"", []string{"finality"}, []string{"stream-config"}},
	{"", []string{"processor", "indexer", "history", "floor-every", "seed", "with-bundle"}, []string{"from"}},
	{"", []string{"stream-config"}, []string{"from"}},
}

// Settings are what a project file gives one command.
type Settings struct {
	// Values has the flags' values. Their paths start at the current folder, but for init they are as written.
	Values map[string][]string
	// Unbuilt are the files that the command would have taken if they were there.
	Unbuilt []string
}

// For returns the values of the flags that neither the command line nor a variable gives or excludes.
func (f File) For(ctx context.Context, command Command) Settings {
	s := Settings{Values: map[string][]string{}}
	take := func(name string, yieldsTo []string) {
		flag, values := command.Flags[name], f.valuesOf(command, name)
		inForce := func(other string) bool { return command.gives(other) || s.Values[other] != nil }
		if len(values) == 0 || !f.takes(ctx, command, name) || slices.ContainsFunc(yieldsTo, inForce) {
			return
		}
		if !flag.List {
			values = values[:1]
		}
		if flag.Path && command.Name != "init" {
			values = f.Locate(ctx, name, values)
		}
		if slices.Contains(onlyIfBuilt[command.Name], name) && isMissing(values[0]) {
			s.Unbuilt = append(s.Unbuilt, values[0])
			return
		}
		s.Values[name] = values
	}
	for _, step := range command.steps() {
		take(step.key, step.yieldsTo)
	}
	return s
}

type step struct {
	key      string
	yieldsTo []string
}

// steps returns the command's flags in the order in which to decide on them.
func (c Command) steps() []step {
	var plain, yielding []step
	left := maps.Clone(c.Flags)
	for _, y := range yields {
		for _, key := range y.keys {
			if _, isLeft := left[key]; isLeft && (y.command == "" || y.command == c.Name) {
				yielding = append(yielding, step{key, y.to})
				delete(left, key)
			}
		}
	}
	for _, key := range slices.Sorted(maps.Keys(left)) {
		plain = append(plain, step{key: key})
	}
	return append(plain, yielding...)
}

func (c Command) gives(flag string) bool { return c.Flags[flag].Given != nil }

// valuesOf returns a flag's values: those of its own key, or of the key that says the same thing.
func (f File) valuesOf(command Command, flag string) []string {
	values := f.Values[flag]
	switch {
	case len(values) > 0:
		return values
	case flag == "mirror" && len(f.Values["repo"]) > 0 && !command.gives("repo"):
		return f.Values["repo"][1:]
	case flag == "url" && command.Name == "boot", flag == "wait-served" && command.Name == "wait":
		return f.Values["site-url"]
	}
	return nil
}

func (f File) takes(ctx context.Context, command Command, name string) bool {
	flag := command.Flags[name]
	switch {
	case flag.Local, command.gives(name), slices.ContainsFunc(flag.Excludes, command.gives):
		return false
	case name == "wait-served", name == "site-url" && command.Name != "init":
		return !f.isElsewhere(ctx, command)
	case command.Name == "boot" && (name == "pin" || name == "reach-back-to"):
		return command.gives("seed") || command.gives("seed-url") || len(f.Values["seed-url"]) > 0
	}
	return !slices.Contains(notTaken[command.Name], name)
}

// isElsewhere reports whether a command is told to use another branch than the file's, which the file's site does not serve.
func (f File) isElsewhere(ctx context.Context, command Command) bool {
	return slices.ContainsFunc([]string{"repo", "branch", "prefix"}, func(name string) bool {
		given, own := command.Flags[name].Given, f.Values[name]
		if len(given) == 0 || len(own) == 0 {
			return false
		}
		if name == "repo" {
			own = f.Locate(ctx, name, own)
		}
		return given[0] != own[0]
	})
}

func isMissing(path string) bool {
	_, err := os.Stat(path)
	return gitwire.IsPath(path) && os.IsNotExist(err)
}
