package main

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/efgit/efgit/internal/project"
	"github.com/efgit/efgit/verify"
)

// withoutProject are the commands that work beside any project file, even a broken one.
var withoutProject = []string{"completion", "complete", "demo", "action"}

// projectSettings is the resolver that gives flags the values of efgit.toml.
type projectSettings struct {
	ctx       context.Context //nolint:containedctx // kong passes a resolver none
	variables *settings
	find      func() (project.File, error)

	file project.File
	project.Settings
}

func (*projectSettings) Validate(*kong.Application) error { return nil }

// load reads the file, once kong knows the command and before it resolves any flag.
func (p *projectSettings) load(c *console, command *kong.Context) error {
	selected := command.Selected()
	if selected == nil || slices.Contains(withoutProject, selected.Path()) {
		return nil
	}
	file, err := p.find()
	if err != nil || len(file.Values) == 0 {
		return err
	}
	for _, values := range file.Values {
		c.hideArguments(values)
	}
	var all []project.Command
	for _, leaf := range kong.Must(&cli{}).Model.Leaves(false) {
		if !slices.Contains(withoutProject, leaf.Path()) {
			all = append(all, describeCommand(leaf, func(*kong.Flag) []string { return nil }))
		}
	}
	if err := file.Check(all); err != nil {
		return err
	}
	given := func(flag *kong.Flag) []string { return p.variables.given(command, flag) }
	p.file, p.Settings = file, file.For(p.ctx, describeCommand(selected, given))
	return nil
}

func describeCommand(node *kong.Node, given func(*kong.Flag) []string) project.Command {
	flags := slices.Concat(node.AllFlags(false)...)
	command := project.Command{Name: node.Path(), Flags: map[string]project.Flag{}}
	for _, flag := range flags {
		described := project.Flag{
			List:  flag.IsSlice(),
			Local: hasNoVariable(flag),
			Path:  takesPath(flag),
			Given: given(flag),
		}
		for _, other := range flags {
			if excludes(other, flag) {
				described.Excludes = append(described.Excludes, other.Name)
			}
		}
		command.Flags[flag.Name] = described
	}
	return command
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

func (p *projectSettings) Resolve(_ *kong.Context, _ *kong.Path, flag *kong.Flag) (any, error) {
	var list []any
	for _, value := range p.Values[flag.Name] {
		// kong's own message of a bad value would not name the file.
		scan := kong.Scan().PushTyped(value, kong.FlagValueToken)
		if err := flag.Parse(scan, reflect.New(flag.Target.Type()).Elem()); err != nil {
			return nil, fmt.Errorf("in %s, %s", p.file.Path, strings.TrimPrefix(err.Error(), "--"))
		}
		list = append(list, value)
	}
	switch {
	case list == nil:
		return nil, nil
	case flag.IsSlice():
		return list, nil
	}
	return list[0], nil
}

// begin says what of the file goes unused, and keeps the token from a host that only the file names.
func (p *projectSettings) begin(c *console) {
	for _, path := range p.Unbuilt {
		c.notef("%s names %s, which is not there; going on without it", p.file.Path, path)
	}
	repos := p.Values["repo"]
	if c.token == "" || len(repos) == 0 || project.MayGetToken(p.ctx, repos[0]) {
		return
	}
	c.token = ""
	c.warnf("EFGIT_TOKEN is not sent to %s, a host that only %s names. Give it as --repo, or add it as a remote.",
		verify.Printable(repos[0]), p.file.Path)
}

// explain names the flags that came from the file, for a user who did not type what was refused.
func (p *projectSettings) explain(c *console) {
	if len(p.Values) > 0 {
		c.notef("  From %s: %s.", p.file.Path, strings.Join(slices.Sorted(maps.Keys(p.Values)), ", "))
	}
}
