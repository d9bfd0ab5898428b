package main

import (
	"regexp"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
)

var (
	shellWord = regexp.MustCompile(`(?:'[^']*'|"[^"]*"|[^\s'"])+`)
	quoted    = regexp.MustCompile(`'([^']*)'|"([^"]*)"`)
)

// parseLine parses a shell line that runs efgit, up to any pipe, redirection or comment, and returns its command.
func parseLine(line string) (string, error) {
	var args []string
	for _, word := range shellWord.FindAllString(line, -1)[1:] {
		if strings.ContainsAny(word[:1], "|>#&") {
			break
		}
		args = append(args, quoted.ReplaceAllString(word, "$1$2"))
	}
	parsed, err := kong.Must(&cli{}).Parse(args)
	if err != nil {
		return "", err
	}
	return parsed.Selected().Path(), nil
}

func TestEveryCommandHasExamplesThatParse(t *testing.T) {
	overview, err := efgit("--help").Output()
	if err != nil {
		t.Fatal(err)
	}
	for _, leaf := range kong.Must(&cli{}).Model.Leaves(true) {
		t.Run(leaf.Path(), func(t *testing.T) {
			all := examples(leaf.Detail)
			if len(all) == 0 && leaf.ClosestGroup().Title == "In workflows" {
				return // the workflows that init writes are the examples
			}
			if len(all) == 0 {
				t.Fatal("its Help has no indented line that starts with efgit")
			}
			for i, example := range all {
				if command, err := parseLine(example); err != nil {
					t.Errorf("%s: %v", example, err)
				} else if i == 0 && command != leaf.Path() {
					t.Errorf("its first example runs %q", command)
				}
			}
			if !strings.Contains(string(overview), "$ "+all[0]+"\n") {
				t.Errorf("efgit --help lacks %q", all[0])
			}
		})
	}
}
