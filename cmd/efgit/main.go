// Efgit publishes an etherfold indexer's state to a git pages branch, and reads it back.
// Run "efgit --help" for the commands, or "efgit demo" to see them at work.
package main

import (
	"context"
	"io"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/verify"
)

// globalFlags are the flags of every command.
type globalFlags struct {
	HelpAll helpAllFlag `var:"-" help:"Show the rare flags too."`
	JSON    bool        `help:"Print the result as JSON, a refusal or a failure too."`
	Version versionFlag `rare:"" help:"Print efgit's version."`
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal lets the command clean up; a second one ends it at once.
	context.AfterFunc(ctx, stop)
	os.Exit(run(ctx, os.Args[1:], os.Stdout, os.Stderr))
}

// run runs one command line and returns its exit code.
func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	c := newConsole(stdout, stderr, slices.Contains(args, "--json"))
	var root cli
	finished := false // by a flag such as --help
	parser := kong.Must(&root, append(helpOptions(),
		kong.Name("efgit"),
		kong.Writers(c.stdout, stderr),
		kong.Exit(func(int) { finished = true }),
		kong.Resolvers(&settings{c: c}),
		kong.BindTo(ctx, (*context.Context)(nil)),
		kong.Bind(c),
	)...)
	if len(args) == 0 {
		args = []string{"--help"}
	}
	command, err := parser.Parse(args)
	if finished || c.stdout.err != nil {
		return c.finish(nil)
	}
	if err != nil {
		c.hideArguments(args)
		return c.finish(
			format.Refuse(format.Usage, "%v", err).Suggest("Add --help to see the commands and their flags."),
		)
	}
	c.json = root.JSON
	warnOfRepeats(c, command)
	return c.finish(command.Run())
}

// warnOfRepeats says which location a command uses, if it can use only one and was given several.
func warnOfRepeats(c *console, command *kong.Context) {
	counts := map[*kong.Flag]int{}
	for _, given := range command.Path {
		counts[given.Flag]++
	}
	locations := []string{"repo", "url", "dir", "db", "out", "from", "from-repo"}
	for _, flag := range command.Flags() {
		used, isSingle := flag.Target.Interface().(string)
		if isSingle && counts[flag] > 1 && slices.Contains(locations, flag.Name) {
			c.hideArguments([]string{used})
			c.warnf(
				"%s takes one --%s, and uses only the last: %s",
				command.Selected().Path(),
				flag.Name,
				verify.Printable(used),
			)
		}
	}
}
