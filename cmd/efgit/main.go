// Efgit publishes an etherfold indexer's state to a git pages branch, and reads it back.
// Run "efgit --help" for the commands, or "efgit demo" to see them at work.
package main

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strings"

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
	s := &settings{c: c, find: find, values: map[string]any{}}
	args = withHelpAsFlag(args)
	var root cli
	parser := kong.Must(&root,
		kong.Name("efgit"),
		kong.Description("Publish an etherfold indexer's state to a git pages branch, and read it back."),
		onlyCommand(args[0]),
		kong.Writers(c.stdout, stderr),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
		kong.Help(printHelp),
		kong.WithBeforeResolve(s.load),
		kong.Resolvers(kong.ResolverFunc(s.resolve)),
		kong.BindTo(ctx, (*context.Context)(nil)),
		kong.Bind(c),
	)
	command, err := parser.Parse(args)
	if errors.Is(err, errAnswered) || c.stdout.err != nil {
		return c.finish(nil)
	}
	c.json = root.JSON || c.json && err != nil
	if err != nil {
		err = format.Refuse(format.Usage, "%v", err).Suggest("Add --help to see the commands and their flags.")
	} else {
		err = refuseMisplacedURLs(command)
	}
	if err == nil {
		err = command.Run()
	}
	code := c.finish(err)
	// The user did not type what came from the file, and may not know that it had a part.
	if (code == exitUsage || code == exitRefused) && len(s.keys) > 0 {
		c.notef("  From %s: %s.", s.file.Path, strings.Join(s.keys, ", "))
	}
	return code
}

// errAnswered stops kong after --help or --version, which need no command, .env or project file.
var errAnswered = errors.New("answered")
