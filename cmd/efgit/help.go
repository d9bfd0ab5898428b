package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

const helpNotes = `
Settings
  A flag beats its variable, which beats the project's efgit.toml.
  For --site-root, the variable EFGIT_<FLAG> is EFGIT_SITE_ROOT, and the key is site-root.
  --db and --finality also read DB and STREAM_FINALITY, from .env too.
  A token has no flag: set EFGIT_TOKEN, or GITHUB_TOKEN for GitHub.

Exit codes
  0  done, or nothing to do    3  refused; nothing was written
  1  failed                    4  the publication has faults
  2  usage                     5  pushed, but not served in time

Run "efgit help <command>" for a command's flags.
`

// withHelpAsFlag turns "help COMMAND" into "COMMAND --help", and no arguments into "--help".
func withHelpAsFlag(args []string) []string {
	switch {
	case len(args) == 0:
		return []string{"--help"}
	case args[0] == "help" && slices.Contains(args, "--help-all"):
		return args[1:]
	case args[0] == "help":
		return withHelpAsFlag(append(slices.Clone(args[1:]), "--help"))
	}
	return args
}

type helpAllFlag bool

// BeforeReset runs before kong asks for a command's required flags.
func (helpAllFlag) BeforeReset(command *kong.Context) error {
	return command.PrintUsage(false)
}

// printHelp gives the overview, or a command's help, whose rare flags need --help-all.
func printHelp(options kong.HelpOptions, command *kong.Context) error {
	if command.Selected() == nil {
		return cmp.Or(printOverview(command), errAnswered)
	}
	showAll := slices.Contains(command.Args, "--help-all")
	for _, flag := range command.Flags() {
		flag.Hidden = flag.Hidden || !showAll && isRare(flag)
	}
	return cmp.Or(kong.DefaultHelpPrinter(options, command), errAnswered)
}

func isRare(flag *kong.Flag) bool {
	inRareGroup := flag.Group != nil && (flag.Group.Key == "Limits" || flag.Group.Key == "Audit trail")
	return inRareGroup || flag.Tag.Has("rare")
}

// printOverview is ours, since kong's has no place for examples.
func printOverview(command *kong.Context) error {
	var text strings.Builder
	fmt.Fprintf(&text, "Usage: efgit <command> [flags]\n\n%s\n", command.Model.Help)
	group := ""
	for _, leaf := range command.Model.Leaves(true) {
		if title := leaf.ClosestGroup().Title; title != group {
			group = title
			fmt.Fprintf(&text, "\n%s\n", group)
		}
		fmt.Fprintf(&text, "  %-18s%s\n", leaf.Path(), leaf.Help)
		if all := examples(leaf.Detail); len(all) > 0 {
			fmt.Fprintf(&text, "  %-18s  $ %s\n", "", all[0])
		}
	}
	text.WriteString("\nFlags\n")
	for _, flag := range command.Model.Flags {
		fmt.Fprintf(&text, "  %-18s%s\n", flag, flag.Help)
	}
	_, err := io.WriteString(command.Stdout, text.String()+helpNotes)
	return err
}

// examples returns the lines of a text that run efgit, each joined with the lines that continue it.
func examples(text string) []string {
	var found []string
	for line := range strings.Lines(strings.ReplaceAll(text, "\\\n", "")) {
		if words := strings.Fields(line); len(words) > 0 && words[0] == "efgit" && line[0] == '\t' {
			found = append(found, strings.Join(words, " "))
		}
	}
	return found
}
