package project

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/alecthomas/kong"

	"github.com/efgit/efgit/internal/tool/gitwire"
)

// IsReadBy is false of the commands that work beside any project file, even a broken one.
func IsReadBy(command *kong.Node) bool {
	return !slices.Contains([]string{"completion", "complete", "demo", "action"}, command.Path())
}

// oneRunFlags decide or name a single act. In the file they would apply to every later one.
var oneRunFlags = []string{
	"allow-older", "all-bodies", "to", "release", "body", "note",
	"pr", "name", "preview", "generation", "source-commit", "run-url",
}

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

// yields say which keys give way to other flags: to those of the command line and the variables,
// and to the keys that have no yield or an earlier one. For each key the first yield that fits counts.
var yields = []struct {
	command  string // every command if empty
	keys, to []string
}{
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

// CheckKeys refuses a key that none of the commands takes, and a list for a key that has one value.
func CheckKeys(file File, commands []*kong.Node) error {
	isKey, isList := map[string]bool{}, map[string]bool{} // each has every flag
	for _, command := range commands {
		if !IsReadBy(command) {
			continue
		}
		for _, flag := range FlagsOf(command) {
			isKey[flag.Name] = isKey[flag.Name] || !hasNoVariable(flag) && !slices.Contains(oneRunFlags, flag.Name)
			isList[flag.Name] = isList[flag.Name] || flag.IsSlice()
		}
	}
	for _, key := range slices.Sorted(maps.Keys(file.Values)) {
		switch _, isFlag := isKey[key]; {
		case key == "token":
			return fmt.Errorf("%s cannot hold a token: set EFGIT_TOKEN", file.Path)
		case key == "mirror":
			return fmt.Errorf("%s has no key mirror: list mirrors in repo, after the first repository", file.Path)
		case !isFlag:
			return fmt.Errorf("%s has an unknown key %q; the nearest is %s", file.Path, key, nearest(key, isKey))
		case !isKey[key]:
			const problem = "%s cannot hold %s, which is for one run: give --%s on the command line"
			return fmt.Errorf(problem, file.Path, key, key)
		case !isList[key] && len(file.Values[key]) > 1:
			return fmt.Errorf("%s gives %s several values, and it takes one", file.Path, key)
		}
	}
	return nil
}

func nearest(key string, isKey map[string]bool) string {
	keys := slices.DeleteFunc(slices.Sorted(maps.Keys(isKey)), func(name string) bool { return !isKey[name] })
	return slices.MinFunc(keys, func(a, b string) int {
		return cmp.Compare(levenshtein.ComputeDistance(key, a), levenshtein.ComputeDistance(key, b))
	})
}

// FlagsOf returns a command's own flags and those that it inherits.
func FlagsOf(command *kong.Node) []*kong.Flag { return slices.Concat(command.AllFlags(false)...) }

func hasNoVariable(flag *kong.Flag) bool {
	return flag.Tag.Get("var") == "-" || flag.Name == "help" || flag.Name == "version"
}

// An Invocation is a command, and the first value of each flag that it has been given so far.
type Invocation struct {
	*kong.Node
	Given map[string]string
}

func (i Invocation) gives(flag string) bool {
	_, isGiven := i.Given[flag]
	return isGiven
}

// OpenFlags returns the flags that a weaker source may still give: neither they nor any that exclude them are given.
func (i Invocation) OpenFlags() []*kong.Flag {
	var closed []string // groups of flags that exclude each other
	for _, flag := range FlagsOf(i.Node) {
		if i.gives(flag.Name) {
			closed = append(closed, flag.Xor...)
		}
	}
	return slices.DeleteFunc(FlagsOf(i.Node), func(flag *kong.Flag) bool {
		isExcluded := slices.ContainsFunc(flag.Xor, func(group string) bool { return slices.Contains(closed, group) })
		return hasNoVariable(flag) || i.gives(flag.Name) || isExcluded
	})
}

// Take returns what the file gives the open flags, and the files that it would have given if they were there.
// Paths start at the current folder, but for init they are as written.
func (i Invocation) Take(ctx context.Context, file File) (taken map[string][]string, unbuilt []string) {
	flags := i.OpenFlags()
	slices.SortStableFunc(flags, func(a, b *kong.Flag) int {
		placeOfA, _ := i.yieldOf(a.Name)
		placeOfB, _ := i.yieldOf(b.Name)
		return placeOfA - placeOfB
	})
	taken = map[string][]string{}
	inForce := func(other string) bool { return i.gives(other) || taken[other] != nil }
	for _, flag := range flags {
		values := i.valuesOf(file, flag.Name)
		_, yieldsTo := i.yieldOf(flag.Name)
		if len(values) == 0 || !i.takes(ctx, file, flag.Name) || slices.ContainsFunc(yieldsTo, inForce) {
			continue
		}
		if takesPath(flag) && i.Path() != "init" {
			values = file.Locate(ctx, flag.Name, values)
		}
		if slices.Contains(onlyIfBuilt[i.Path()], flag.Name) && isMissing(values[0]) {
			unbuilt = append(unbuilt, values[0])
		} else {
			taken[flag.Name] = values
		}
	}
	return taken, unbuilt
}

// yieldOf returns a key's place among all the keys in yields, and the flags that it gives way to. With no yield it is 0.
func (i Invocation) yieldOf(key string) (place int, to []string) {
	for _, y := range yields {
		if at := slices.Index(y.keys, key); at >= 0 && (y.command == "" || y.command == i.Path()) {
			return place + at + 1, y.to
		}
		place += len(y.keys)
	}
	return 0, nil
}

// valuesOf returns a flag's values: those of its own key, or of the key that says the same thing.
func (i Invocation) valuesOf(file File, flag string) []string {
	switch {
	case len(file.Values[flag]) > 0:
		return file.Values[flag]
	case flag == "mirror" && len(file.Values["repo"]) > 0 && !i.gives("repo"):
		return file.Values["repo"][1:]
	case flag == "url" && i.Path() == "boot", flag == "wait-served" && i.Path() == "wait":
		return file.Values["site-url"]
	}
	return nil
}

func (i Invocation) takes(ctx context.Context, file File, flag string) bool {
	switch {
	case flag == "wait-served", flag == "site-url" && i.Path() != "init":
		return !i.isElsewhere(ctx, file)
	case i.Path() == "boot" && (flag == "pin" || flag == "reach-back-to"):
		return i.gives("seed") || i.gives("seed-url") || len(file.Values["seed-url"]) > 0
	}
	return !slices.Contains(notTaken[i.Path()], flag)
}

// isElsewhere reports whether the command is told to use another branch than the file's, which the file's site does not serve.
func (i Invocation) isElsewhere(ctx context.Context, file File) bool {
	return slices.ContainsFunc([]string{"repo", "branch", "prefix"}, func(flag string) bool {
		own := file.Values[flag]
		if !i.gives(flag) || len(own) == 0 {
			return false
		}
		if flag == "repo" {
			own = file.Locate(ctx, flag, own)
		}
		return i.Given[flag] != own[0]
	})
}

// takesPath reports whether a flag's value can be a path on this machine. Its placeholder in --help says so.
func takesPath(flag *kong.Flag) bool {
	switch flag.Name {
	case "prefix", "site-root": // folders of the branch
		return false
	case "db":
		return true
	}
	return slices.ContainsFunc(strings.Split(flag.PlaceHolder, "|"), func(kind string) bool {
		return slices.Contains([]string{"PATH", "FILE", "DIR", "BUNDLE", "REPO", "LOCATION"}, kind)
	})
}

func isMissing(path string) bool {
	_, err := os.Stat(path)
	return gitwire.IsPath(path) && os.IsNotExist(err)
}
