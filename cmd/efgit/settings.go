package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
	"github.com/joho/godotenv"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// settings gives a flag that is not on the command line the value of
// EFGIT_<FLAG>. A flag tagged var:"NAME" then tries etherfold's variable NAME,
// in the environment and in .env, and one tagged var:"-" has no variable.
// A blank value counts as not given.
type settings struct {
	dotenv map[string]string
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
		if err := s.loadDotenv(); err != nil {
			return nil, err
		}
		value = strings.TrimSpace(s.dotenv[etherfolds])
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

func (s *settings) loadDotenv() error {
	if s.dotenv != nil {
		return nil
	}
	file, err := os.Open(".env")
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer file.Close()
	if s.dotenv, err = godotenv.Parse(
		transform.NewReader(file, unicode.BOMOverride(unicode.UTF8.NewDecoder())),
	); err != nil {
		// The parser's own message quotes the rest of the file, secrets included.
		return fmt.Errorf("cannot read %s: it has a line that is not NAME=value, or an unclosed quote", file.Name())
	}
	return nil
}
