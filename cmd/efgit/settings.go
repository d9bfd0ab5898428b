package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/alecthomas/kong"

	"github.com/efgit/efgit/internal/project"
	"github.com/efgit/efgit/verify"
)

// settings are the values of the flags that are not on the command line.
//
// A flag gets the value of EFGIT_<FLAG>. One tagged var:"NAME" then tries etherfold's variable NAME, in the
// environment and in .env. Last comes its key in efgit.toml. A flag tagged var:"-" has no variable and no key.
// A blank value counts as not given.
type settings struct {
	c      *console
	find   func() (project.File, error)
	values map[string]any // by flag, as kong takes them

	file project.File
	keys []string // the flags whose values came from the file
}

func (s *settings) resolve(_ *kong.Context, _ *kong.Path, flag *kong.Flag) (any, error) {
	return s.values[flag.Name], nil
}

// load finds the values, once kong knows the command and before it resolves any flag.
func (s *settings) load(ctx context.Context, line *kong.Context, at *kong.Path) error {
	if at.App == nil { // kong calls a hook once for each word of the command line
		return nil
	}
	typed, err := typedFlags(line)
	if err != nil {
		return err
	}
	command := project.Invocation{Node: cmp.Or(line.Selected(), line.Model.Node), Given: typed}
	given := maps.Clone(typed)
	dotenv := sync.OnceValue(func() string { return readDotenv(s.c) })
	for _, flag := range command.OpenFlags() {
		value, err := variableOf(flag, dotenv)
		if err != nil {
			return err
		}
		if value != "" {
			s.values[flag.Name], given[flag.Name] = value, value
		}
	}
	if line.Selected() == nil || !project.IsReadBy(command.Node) {
		return nil
	}
	return s.loadFile(ctx, project.Invocation{Node: command.Node, Given: given})
}

// typedFlags returns the first value of each flag on the command line.
// It refuses a flag that takes one value and is given twice, of which kong would keep the last.
func typedFlags(line *kong.Context) (map[string]string, error) {
	typed := map[string]string{}
	for _, word := range line.Path {
		flag := word.Flag
		if flag == nil {
			continue
		}
		if _, isRepeated := typed[flag.Name]; isRepeated && !flag.IsCumulative() && !flag.IsBool() {
			return nil, fmt.Errorf("--%s is given twice, and this command takes one", flag.Name)
		}
		value := line.FlagValue(flag)
		if list, _ := value.([]string); len(list) > 0 {
			value = list[0]
		}
		typed[flag.Name] = fmt.Sprint(value)
	}
	return typed, nil
}

func variableOf(flag *kong.Flag, dotenv func() string) (string, error) {
	etherfolds := flag.Tag.Get("var")
	value := cmp.Or(flagVariable(flag.Name), variable(etherfolds))
	if value != "" || etherfolds == "" {
		return value, nil
	}
	return dotenvValue(dotenv(), etherfolds)
}

func flagVariable(flag string) string {
	return variable("EFGIT_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_")))
}

func variable(name string) string {
	return strings.TrimSpace(os.Getenv(name))
}

func (s *settings) loadFile(ctx context.Context, command project.Invocation) (err error) {
	s.file, err = s.find()
	if err != nil || len(s.file.Values) == 0 {
		return err
	}
	for _, values := range s.file.Values {
		s.c.hideArguments(values)
	}
	if err := project.CheckKeys(s.file, kong.Must(&cli{}).Model.Leaves(false)); err != nil {
		return err
	}
	taken, unbuilt := command.Take(ctx, s.file)
	s.keys = slices.Sorted(maps.Keys(taken))
	for _, flag := range project.FlagsOf(command.Node) {
		if err := s.set(flag, taken[flag.Name]); err != nil {
			return err
		}
	}
	for _, path := range unbuilt {
		s.c.notef("%s names %s, which is not there; going on without it", s.file.Path, path)
	}
	if repos := taken["repo"]; s.c.token != "" && len(repos) > 0 && !project.MayHaveToken(ctx, repos[0]) {
		s.c.token = ""
		s.c.warnf("EFGIT_TOKEN is not sent to %s, a host that only %s names. Give it as --repo, or add it as a remote.",
			verify.Printable(repos[0]), s.file.Path)
	}
	return nil
}

// set gives a flag the file's values. It tries each, since kong's own message of a bad one would not name the file.
func (s *settings) set(flag *kong.Flag, values []string) error {
	var list []any
	for _, value := range values {
		scan := kong.Scan().PushTyped(value, kong.FlagValueToken)
		if err := flag.Parse(scan, reflect.New(flag.Target.Type()).Elem()); err != nil {
			return fmt.Errorf("in %s, %s", s.file.Path, strings.TrimPrefix(err.Error(), "--"))
		}
		list = append(list, value)
	}
	if len(list) > 0 && flag.IsSlice() {
		s.values[flag.Name] = list
	} else if len(list) > 0 {
		s.values[flag.Name] = list[0]
	}
	return nil
}
