package main

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"

	"github.com/efgit/efgit/internal/project"
)

func TestWhichKeysACommandTakes(t *testing.T) {
	const built = "main.go" // any file that is there
	file := project.File{Path: project.FileName, Values: map[string][]string{
		"repo": {"origin", "mirror.git"}, "url": {"https://a.example"}, "site-url": {"https://a.example"},
		"prefix": {"state"}, "db": {"game.db"}, "processor": {built}, "source": {built}, "indexer": {"game"},
		"finality": {"12"}, "seed": {"true"}, "audit": {"true"}, "pin": {"abc"},
	}}
	commands := map[string]*kong.Node{}
	for _, command := range kong.Must(&cli{}).Model.Leaves(false) {
		commands[command.Path()] = command
	}
	for _, c := range []struct{ command, given, takes, leaves string }{
		{"show", "", "prefix repo", "url"},
		{"show", "url=x", "", "prefix repo url"},
		{"boot", "", "processor url", "seed pin"},
		{"boot", "seed=true", "pin", "seed"},
		{"rebuild", "", "indexer repo", "url db source"},
		{"rebuild", "stream-only=true", "db", "repo url indexer"},
		{"identity", "", "processor source", "db"},
		{"identity", "db=x", "", "db processor"},
		{"preview publish", "", "db processor", "source"},
		{"preview publish", "from=x", "", "source processor"},
		{"publish", "stream-config={}", "", "finality"},
		{"wait", "repo=origin", "wait-served", "repo"},
		{"wait", "repo=other", "", "repo wait-served"},
		{"database keep", "", "db", "audit"},
		{"init", "", "audit mirror repo", ""},
		{"init", "repo=other", "", "mirror repo"},
	} {
		flag, value, _ := strings.Cut(c.given, "=")
		command := project.Invocation{Node: commands[c.command], Given: map[string]string{flag: value}}
		taken, _ := command.Take(t.Context(), file)
		maps.DeleteFunc(taken, func(key string, _ []string) bool {
			return !slices.Contains(strings.Fields(c.takes+" "+c.leaves), key)
		})
		if got := strings.Join(slices.Sorted(maps.Keys(taken)), " "); got != c.takes {
			t.Errorf("%s %s takes %q, want %q and not %q", c.command, c.given, got, c.takes, c.leaves)
		}
	}
}
