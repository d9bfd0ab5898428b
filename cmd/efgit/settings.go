package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/alecthomas/kong"
)

// settings gives a flag that is not on the command line the value of
// EFGIT_<FLAG>. A flag tagged var:"NAME" then tries etherfold's variable NAME,
// in the environment and in .env, and one tagged var:"-" has no variable,
// nor a key in efgit.toml. A blank value counts as not given.
type settings struct {
	c      *console
	dotenv *string // nil until it is needed
}

func (*settings) Validate(*kong.Application) error { return nil }

func (s *settings) Resolve(command *kong.Context, _ *kong.Path, flag *kong.Flag) (any, error) {
	value, err := s.lookUp(command, flag)
	if err != nil || value == "" {
		return nil, err
	}
	return value, nil
}

func (s *settings) lookUp(command *kong.Context, flag *kong.Flag) (string, error) {
	if hasNoVariable(flag) || displaced(command, flag) {
		return "", nil
	}
	etherfolds := flag.Tag.Get("var")
	if value := flagVariable(flag.Name); value != "" || etherfolds == "" {
		return value, nil
	}
	if value := variable(etherfolds); value != "" {
		return value, nil
	}
	return dotenvValue(s.dotenvText(), etherfolds)
}

// given returns the values that the command line or a variable has for a flag, or nil if neither has any.
func (s *settings) given(command *kong.Context, flag *kong.Flag) []string {
	if slices.ContainsFunc(command.Path, func(given *kong.Path) bool { return given.Flag == flag }) {
		if values, isList := command.FlagValue(flag).([]string); isList {
			return values
		}
		return []string{fmt.Sprint(command.FlagValue(flag))}
	}
	if value, _ := s.lookUp(command, flag); value != "" { // Resolve reports the error
		return []string{value}
	}
	return nil
}

func hasNoVariable(flag *kong.Flag) bool {
	return flag.Tag.Get("var") == "-" || flag.Name == "help" || flag.Name == "version"
}

// displaced reports whether the command line has a flag that excludes this one, and so beats its variable.
func displaced(command *kong.Context, flag *kong.Flag) bool {
	return slices.ContainsFunc(command.Path, func(given *kong.Path) bool {
		return given.Flag != nil && excludes(given.Flag, flag)
	})
}

func excludes(a, b *kong.Flag) bool {
	return a != b && slices.ContainsFunc(a.Xor, func(group string) bool { return slices.Contains(b.Xor, group) })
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
		// A secret manager makes it a pipe, which stays silent until the manager is unlocked.
		slow := time.AfterFunc(
			time.Second,
			func() { s.c.notef("waiting for %s to be read; is it a pipe?", dotenvFile) },
		)
		text, err := readDotenv()
		slow.Stop()
		if err != nil {
			s.c.warnf("%s is ignored: %v", dotenvFile, err)
		}
		s.dotenv = &text
	}
	return *s.dotenv
}
