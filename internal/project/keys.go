package project

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/agnivade/levenshtein"
)

// A Flag is what this package needs to know of one flag of a command.
type Flag struct {
	// List is true of a flag that can be repeated.
	List bool
	// Local is true of a flag that only the command line can give.
	Local bool
	// Path is true of a flag whose value can be a path.
	Path bool
	// Excludes names the flags that cannot be used with this one.
	Excludes []string
	// Given has the values that the command line or a variable gives. It is nil if neither does.
	Given []string
}

// A Command is a command, such as "preview publish", with its flags by name.
type Command struct {
	Name  string
	Flags map[string]Flag
}

// ofOneRun are flags that decide or name a single act. In the file they would apply to every later one.
var ofOneRun = []string{
	"allow-older", "all-bodies", "to", "release", "body", "note",
	"pr", "name", "preview", "generation", "source-commit", "run-url",
}

// Check refuses a key that none of the commands takes, and a list for a key that has one value.
func (f File) Check(commands []Command) error {
	known := map[string]Flag{}
	for _, command := range commands {
		for name, flag := range command.Flags {
			other, seen := known[name]
			isLocal := flag.Local || slices.Contains(ofOneRun, name)
			known[name] = Flag{List: flag.List || other.List, Local: isLocal && (other.Local || !seen)}
		}
	}
	for _, key := range slices.Sorted(maps.Keys(f.Values)) {
		flag, isFlag := known[key]
		switch {
		case key == "token":
			return fmt.Errorf("%s cannot hold a token: set EFGIT_TOKEN", f.Path)
		case key == "mirror":
			return fmt.Errorf("%s has no key mirror: list mirrors in repo, after the first repository", f.Path)
		case !isFlag:
			return fmt.Errorf("%s has an unknown key %q; the nearest is %s", f.Path, key, nearest(key, known))
		case flag.Local:
			return fmt.Errorf(
				"%s cannot hold %s, which is for one run: give --%s on the command line",
				f.Path,
				key,
				key,
			)
		case !flag.List && len(f.Values[key]) > 1:
			return fmt.Errorf("%s gives %s several values, and it takes one", f.Path, key)
		}
	}
	return nil
}

func nearest(key string, known map[string]Flag) string {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(known)), func(name string) bool { return known[name].Local })
	return slices.MinFunc(names, func(a, b string) int {
		return cmp.Compare(levenshtein.ComputeDistance(key, a), levenshtein.ComputeDistance(key, b))
	})
}
