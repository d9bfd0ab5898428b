// Efgit publishes an etherfold indexer's state to a git pages branch, and reads it back.
// Run "efgit --help" for the commands, or "efgit demo" to see them at work.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/alecthomas/kong"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/internal/project"
)

// globalFlags are the flags of every command.
type globalFlags struct {
	HelpAll helpAllFlag `var:"-" help:"Show the rare flags too."`
	JSON    bool        `help:"Print the result as JSON, a refusal or a failure too."`
	Version versionFlag `rare:"" help:"Print efgit's version."`
}

func main() {
	args := os.Args[1:]
	os.Exit(run(untilSignal(graceOf(args)), args, os.Stdout, os.Stderr))
}

// run runs one command line and returns its exit code.
func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	return runIn(ctx, project.Find, args, stdout, stderr)
}

// runIn is run with a given way to find the project file.
func runIn(ctx context.Context, find func() (project.File, error), args []string, stdout, stderr io.Writer) int {
	c := newConsole(stdout, stderr, slices.Contains(args, "--json"))
	c.hideArguments(slices.Concat(args, variablesWithURLs()))
	variables := &settings{c: c}
	file := &projectSettings{ctx: ctx, variables: variables, find: find}
	args = withHelpAsFlag(args)
	var root cli
	finished := false // by a flag such as --help
	parser := kong.Must(&root, append(helpOptions(),
		kong.Name("efgit"),
		onlyCommand(args[0]),
		kong.Writers(c.stdout, stderr),
		kong.Exit(func(int) { finished = true }),
		kong.WithBeforeResolve(func(command *kong.Context, at *kong.Path) error {
			if at.App == nil { // kong calls a hook once for each word of the command line
				return nil
			}
			if finished {
				return errFinished
			}
			return errors.Join(refuseRepeats(command), file.load(c, command))
		}),
		kong.Resolvers(file, variables),
		kong.BindTo(ctx, (*context.Context)(nil)),
		kong.Bind(c),
	)...)
	command, err := parser.Parse(args)
	if finished || c.stdout.err != nil {
		return c.finish(nil)
	}
	c.json = root.JSON || c.json && err != nil
	if err != nil {
		err = format.Refuse(format.Usage, "%v", err).Suggest("Add --help to see the commands and their flags.")
	} else {
		err = refuseMisplacedURLs(command)
	}
	if err == nil {
		file.begin(c)
		err = command.Run()
	}
	code := c.finish(err)
	if code == exitUsage || code == exitRefused {
		file.explain(c)
	}
	return code
}

// errFinished stops kong, which would go on after --help to read .env and the project file.
var errFinished = errors.New("finished")

// refuseRepeats refuses a flag that takes one value and is given twice, of which kong would keep the last.
func refuseRepeats(command *kong.Context) error {
	seen := map[*kong.Flag]bool{}
	for _, given := range command.Path {
		flag := given.Flag
		if flag == nil || flag.IsCumulative() || flag.IsBool() {
			continue
		}
		if seen[flag] {
			return fmt.Errorf("--%s is given twice, and this command takes one", flag.Name)
		}
		seen[flag] = true
	}
	return nil
}
