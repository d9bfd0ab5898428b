package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/efgit/efgit/internal/testkit/needs"
)

func init() { scriptCommands["runbook"] = scriptRunbook }

var (
	fencedBlock  = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")
	expectedExit = regexp.MustCompile(`(?m)^(.*?) +# exits (\d)$`)
)

// blocks returns the content of a page's fenced blocks in one language.
func blocks(page, language string) []string {
	var found []string
	for _, block := range fencedBlock.FindAllStringSubmatch(page, -1) {
		if block[1] == language {
			found = append(found, block[2])
		}
	}
	return found
}

// strictShell returns the arguments of a bash that stops at the first command that fails.
// A line that ends in "# exits 3" has to do just that.
func strictShell(commands string) []string {
	script := expectedExit.ReplaceAllString(commands, `code=0; $1 || code=$$?; test $$code = $2`)
	return []string{"-euxo", "pipefail", "-c", script}
}

func readPage(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(needs.Root(t), name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// runbookSections returns the shell blocks of each section, by its title.
func runbookSections(page string) map[string][]string {
	sections := map[string][]string{}
	for section := range strings.SplitSeq(page, "\n## ") {
		title, text, _ := strings.Cut(section, "\n")
		sections[title] = blocks(text, "sh")
	}
	return sections
}

// "runbook 'A full site' 2" runs the second shell block of that section.
func scriptRunbook(ts *testscript.TestScript, _ bool, args []string) {
	page, err := os.ReadFile("../../docs/runbook.md")
	ts.Check(err)
	n, err := strconv.Atoi(args[1])
	ts.Check(err)
	section := runbookSections(string(page))[args[0]]
	if n > len(section) {
		ts.Fatalf("the section has %d blocks", len(section))
	}
	ts.Check(ts.Exec("bash", strictShell(section[n-1])...))
}

func TestAScriptRunsEveryBlockOfTheRunbook(t *testing.T) {
	names, _ := filepath.Glob("testdata/runbook_*.txtar")
	var scripts strings.Builder
	for _, name := range names {
		scripts.WriteString(readPage(t, "cmd/efgit/"+name))
	}
	for title, section := range runbookSections(readPage(t, "docs/runbook.md")) {
		for i := range section {
			line := "runbook '" + title + "' " + strconv.Itoa(i+1)
			if !strings.Contains(scripts.String(), "\n"+line+"\n") {
				t.Errorf("no script has the line %s", line)
			}
		}
	}
}

// Commands that need a real host or project cannot be run.
func TestOtherCommandsInTheManualParse(t *testing.T) {
	for _, page := range manualPages(t) {
		text := readPage(t, page)
		if page == referencePage || page == "docs/tutorial.md" {
			continue // these have tests of their own
		}
		commands := strings.Join(slices.Concat(blocks(text, "text"), blocks(text, "console")), "")
		indented := strings.NewReplacer("\n$ ", "\n\t", "\n", "\n\t").Replace("\n" + commands)
		for _, line := range examples(indented) {
			if strings.Contains(line, "--help") || strings.Contains(line, "--version") {
				continue // these end the process that parses them
			}
			// efgit.toml gives what is missing.
			if _, err := parseLine(line); err != nil && !strings.HasPrefix(err.Error(), "missing flags") {
				t.Errorf("%s: %s: %v", page, line, err)
			}
		}
	}
}
