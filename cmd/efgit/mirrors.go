package main

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/job/publish"
	"github.com/efgit/efgit/internal/tool/jsjson"
)

// mirrorWriter are the flags of a command that writes to a branch and to its mirrors.
type mirrorWriter struct {
	Repo []string `group:"Where" required:"" sep:"none" placeholder:"REPO" help:"A URL, a path or a remote's name. Repeat it for mirrors."`
	writeFlags
}

// withMirrors returns the options of each repository that is not blank. Only the first keeps the token.
func withMirrors(c *console, o gitlayout.Options, repos []string) ([]gitlayout.Options, error) {
	c.hideArguments(repos)
	var all []gitlayout.Options
	for _, repo := range withoutBlanks(repos) {
		o.Repo = repo
		all = append(all, o)
		o.Token = ""
	}
	if len(all) == 0 {
		return nil, usagef("there is no default target: give --repo")
	}
	return all, nil
}

func withoutBlanks(values []string) []string {
	return slices.DeleteFunc(slices.Clone(values), func(value string) bool { return strings.TrimSpace(value) == "" })
}

// An actReport is the JSON of an operator's command at one repository: any struct that embeds an act.
type actReport interface {
	committed() bool
}

// writeEach runs use on every repository, whatever became of the others: a mirror is for the day that the first one fails.
// use prints its own text, and returns its JSON.
func (f mirrorWriter) writeEach(ctx context.Context, c *console, use func(*gitlayout.Branch) (actReport, error)) error {
	repos, err := withMirrors(c, f.writeOptions(c, ""), f.Repo)
	if err != nil {
		return err
	}
	reports := mirrorReports{c: c}
	for _, repo := range repos {
		reports.begin(repo.Repo)
		outcome := publish.On(ctx, repo, use)
		reports.add(outcome.Repo, outcome.Value, outcome.Err)
	}
	return reports.finish()
}

// mirrorReports gathers a command's reports. The JSON is the first's, with the others as its member "mirrors".
type mirrorReports struct {
	c         *console
	objects   []*jsjson.Object
	exitCode  int
	committed bool
}

// begin heads the text of a mirror.
func (m *mirrorReports) begin(repo string) {
	if len(m.objects) > 0 {
		m.c.printf("mirror: %s", repo)
	}
}

// add takes one repository's report, or prints its error.
func (m *mirrorReports) add(repo string, report actReport, err error) {
	var value any = report
	if err != nil {
		p := problemOf(err)
		value = p
		m.exitCode = cmp.Or(m.exitCode, p.exitCode())
		if len(m.objects) > 0 {
			p.Message = "mirror " + repo + ": " + p.Message
		}
		m.c.explain(p)
	} else if report.committed() {
		m.committed = true
	}
	text, _ := json.Marshal(value) // a report holds only plain data
	object := jsjson.ParseValid(text).(*jsjson.Object)
	object.Set("repo", repo)
	m.objects = append(m.objects, object)
}

func (m *mirrorReports) finish() error {
	first := m.objects[0]
	var mirrors []any
	for _, mirror := range m.objects[1:] {
		mirrors = append(mirrors, mirror)
	}
	if len(mirrors) > 0 {
		first.Set("mirrors", mirrors)
	}
	if err := m.c.emit(json.RawMessage(jsjson.Append(nil, first))); err != nil {
		return err
	}
	return exitAfter(m.exitCode, m.committed)
}

// exitAfter ends a command that has reported on several repositories.
// Usage and refusal promise that nothing was written, so after a commit they become a failure.
func exitAfter(code int, committed bool) error {
	if committed && (code == exitUsage || code == exitRefused) {
		return reported(exitFailed)
	}
	return reported(code)
}
