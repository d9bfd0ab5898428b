package main

import (
	"os"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

// settings gives a flag that is not on the command line the value of
// EFGIT_<FLAG>. A flag tagged var:"NAME" then tries etherfold's variable NAME,
// in the environment and in .env, and one tagged var:"-" has no variable.
// A blank value counts as not given.
type settings struct {
	c      *console
	dotenv *string // nil until it is needed
}

func (*settings) Validate(*kong.Application) error { return nil }

func (s *settings) Resolve(command *kong.Context, _ *kong.Path, flag *kong.Flag) (any, error) {
	etherfolds := flag.Tag.Get("var")
	if etherfolds == "-" || flag.Name == "help" || flag.Name == "version" || displaced(command, flag) {
		return nil, nil
	}
	value := flagVariable(flag.Name)
	if value == "" && etherfolds != "" {
		value = variable(etherfolds)
	}
	if value == "" && etherfolds != "" {
		var err error
		value, err = dotenvValue(s.dotenvText(), etherfolds)
		if err != nil {
			return nil, err
		}
	}
	if value == "" {
		return nil, nil
	}
	return value, nil
}

// displaced reports whether the command line has a flag that excludes this one, and so beats its variable.
func displaced(command *kong.Context, flag *kong.Flag) bool {
	return slices.ContainsFunc(command.Path, func(given *kong.Path) bool {
		return given.Flag != nil &&
			slices.ContainsFunc(given.Flag.Xor, func(group string) bool { return slices.Contains(flag.Xor, group) })
	})
}

func flagVariable(flag string) string {
	return variable("EFGIT_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_")))
}

func variable(name string) string {
	return strings.TrimSpace(os.Getenv(name))
}

// dotenvText reads .env once. A file that cannot be opened stops nothing, as the run may need none of it.
func (s *settings) dotenvText() string {
	if s.dotenv == nil {
		text, err := readDotenv()
		if err != nil {
			s.c.warnf("%s is ignored: %v", dotenvFile, err)
		}
		s.dotenv = &text
	}
	return *s.dotenv
}
