package main

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
	"github.com/rogpeppe/go-internal/diff"

	"github.com/efgit/efgit/internal/project"
	"github.com/efgit/efgit/internal/testkit/needs"
	"github.com/efgit/efgit/internal/testkit/reference"
)

const referencePage = "docs/reference.md"

func TestTheReferenceIsCurrent(t *testing.T) {
	source, err := reference.Load(needs.Root(t))
	if err != nil {
		t.Fatal(err)
	}
	reasons, err := source.Reasons()
	if err != nil {
		t.Error(err)
	}
	action, err := reference.Action(readPage(t, "action.yml"))
	if err != nil {
		t.Fatal(err)
	}
	app := kong.Must(&cli{}).Model
	commands := app.Leaves(true)
	page := readPage(t, referencePage)
	current, err := reference.Fill(page, map[string]string{
		"overview":     commandOverview(commands),
		"commands":     commandSections(source, commands),
		"shared flags": flagTable(slices.Concat(app.Flags, sharedFlags(commands))),
		"keys":         keyTable(t.Context(), commands),
		"exit codes":   exitCodeTable(),
		"action":       action,
		"reasons":      reasons,
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range source.Variables() {
		if !strings.Contains(page, reference.Code(name)) {
			t.Errorf("add %s to the variables of %s", name, referencePage)
		}
	}
	if *update {
		if err := os.WriteFile(filepath.Join(needs.Root(t), referencePage), []byte(current), 0o666); err != nil {
			t.Fatal(err)
		}
	} else if page != current {
		t.Errorf("%s is out of date. Run: go test ./cmd/efgit -run TestTheReference -update\n%s",
			referencePage, diff.Diff("page", []byte(page), "code", []byte(current)))
	}
}

func commandOverview(commands []*kong.Node) string {
	rows := [][]string{{"command", "what it does"}}
	for _, command := range commands {
		link := fmt.Sprintf("[`%s`](#efgit-%s)", command.Path(), strings.ReplaceAll(command.Path(), " ", "-"))
		rows = append(rows, []string{link, reference.Prose(command.Help)})
	}
	return reference.Table(rows)
}

func commandSections(source reference.Source, commands []*kong.Node) string {
	shared := sharedFlags(commands)
	var paragraphs []string
	for _, command := range commands {
		heading := "### efgit " + command.Path()
		paragraphs = append(paragraphs, heading, reference.Prose(command.Help))
		paragraphs = append(paragraphs, helpParagraphs(command.Detail)...)
		for _, argument := range command.Positional {
			paragraphs = append(paragraphs, "Argument `"+argument.Summary()+"`: "+reference.Prose(argument.Help))
		}
		var own []*kong.Flag
		var sharedNames []string
		for _, flag := range ownFlags(command) {
			if slices.ContainsFunc(shared, sameAs(flag)) {
				sharedNames = append(sharedNames, "--"+flag.Name)
			} else {
				own = append(own, flag)
			}
		}
		if own != nil {
			paragraphs = append(paragraphs, strings.TrimSpace(flagTable(own)))
		}
		if sharedNames != nil {
			paragraphs = append(paragraphs, "[Shared flags](#shared-flags): "+reference.Code(sharedNames...)+".")
		}
		for i, members := range source.Members(command.Target.Type().Name()) {
			opening := "JSON: "
			if i > 0 {
				opening = "Or JSON: "
			}
			paragraphs = append(paragraphs, opening+members+".")
		}
	}
	return strings.Join(paragraphs, "\n\n")
}

// helpParagraphs turns a command's help into Markdown. Its indented paragraphs are code.
func helpParagraphs(help string) (paragraphs []string) {
	for paragraph := range strings.SplitSeq(help, "\n\n") {
		switch {
		case strings.HasPrefix(paragraph, "\t"), strings.HasPrefix(paragraph, " "):
			paragraphs = append(paragraphs, "```text"+strings.ReplaceAll("\n"+paragraph, "\n\t", "\n")+"\n```")
		case paragraph != "" && paragraph != "Example:" && paragraph != "Examples:":
			paragraphs = append(paragraphs, reference.Prose(paragraph))
		}
	}
	return paragraphs
}

// ownFlags leaves out the flags of every command.
func ownFlags(command *kong.Node) []*kong.Flag {
	return slices.Concat(command.AllFlags(true)[1:]...)
}

func flagRow(flag *kong.Flag) []string {
	meaning := reference.Prose(flag.Help)
	if flag.Default != "" && !strings.Contains(flag.Help, "("+flag.Default+")") {
		meaning += " Default: " + reference.Code(flag.Default) + "."
	}
	usage := "--" + flag.Name
	if flag.Short != 0 {
		usage = "-" + string(flag.Short) + ", " + usage
	}
	if flag.Tag.Negatable != "" {
		usage += ", --no-" + flag.Name
	}
	if !flag.IsBool() {
		usage += " " + strings.TrimSuffix(flag.FormatPlaceHolder(), ",...")
	}
	return []string{reference.Code(usage), meaning}
}

func sameAs(flag *kong.Flag) func(*kong.Flag) bool {
	return func(other *kong.Flag) bool {
		return other.Name == flag.Name && slices.Equal(flagRow(other), flagRow(flag))
	}
}

// sharedFlags returns, for each name, the flag that most commands have, if they are many.
func sharedFlags(commands []*kong.Node) []*kong.Flag {
	const many = 5
	var all []*kong.Flag
	for _, command := range commands {
		all = append(all, ownFlags(command)...)
	}
	commonest, counts := map[string]*kong.Flag{}, map[string]int{}
	for _, flag := range all {
		count := 0
		for _, other := range all {
			if sameAs(flag)(other) {
				count++
			}
		}
		if count >= many && count > counts[flag.Name] {
			commonest[flag.Name], counts[flag.Name] = flag, count
		}
	}
	return slices.SortedFunc(
		maps.Values(commonest),
		func(a, b *kong.Flag) int { return strings.Compare(a.Name, b.Name) },
	)
}

func flagTable(flags []*kong.Flag) string {
	rows := [][]string{{"flag", "meaning"}}
	for _, flag := range flags {
		rows = append(rows, flagRow(flag))
	}
	return reference.Table(rows)
}

// keyTable asks the project file's own code which commands would take each key.
func keyTable(ctx context.Context, nodes []*kong.Node) string {
	commands := slices.DeleteFunc(slices.Clone(nodes), func(node *kong.Node) bool {
		return !project.IsReadBy(node)
	})
	keys := map[string]bool{}
	for _, command := range commands {
		for _, flag := range project.FlagsOf(command) {
			keys[flag.Name] = true
		}
	}
	rows := [][]string{{"key", "commands that take it"}}
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		file := project.File{Values: map[string][]string{key: {"."}}}
		if project.CheckKeys(file, commands) != nil {
			continue
		}
		var takers []string
		for _, command := range commands {
			if taken, _ := (project.Invocation{Node: command}).Take(ctx, file); len(taken) > 0 {
				takers = append(takers, command.Path())
			}
		}
		switch len(takers) {
		case 0:
		case len(commands):
			rows = append(rows, []string{reference.Code(key), "all"})
		default:
			rows = append(rows, []string{reference.Code(key), strings.Join(takers, ", ")})
		}
	}
	return reference.Table(rows)
}

var exitCodeInHelp = regexp.MustCompile(`  (\d)  (\S+(?: \S+)*)`)

func exitCodeTable() string {
	var rows [][]string
	for _, match := range exitCodeInHelp.FindAllStringSubmatch(helpNotes, -1) {
		rows = append(rows, match[1:])
	}
	slices.SortFunc(rows, slices.Compare)
	return reference.Table(slices.Insert(rows, 0, []string{"exit", "meaning"}))
}
