package main

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/job/mirrors"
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

func (f mirrorWriter) repos(c *console) ([]gitlayout.Options, error) {
	return f.withRepos(c, f.Repo)
}

// reportEach tells of a job's outcomes. The function prints a success, and returns its JSON.
// The command's JSON is the first repository's, with the others as its member "mirrors".
func reportEach[T any](c *console, outcomes []mirrors.Outcome[T], report func(mirrors.Outcome[T]) any) error {
	var objects []any
	exitCode, committed := exitDone, false
	for i, o := range outcomes {
		if i > 0 {
			c.printf("mirror: %s", o.Repo)
		}
		var value any
		if o.Err == nil {
			value = report(o)
			committed = committed || o.Commit != ""
		} else {
			p := problemOf(o.Err)
			value, exitCode = p, cmp.Or(exitCode, p.exitCode())
			if i > 0 {
				p.Message = "mirror " + o.Repo + ": " + p.Message
			}
			c.explain(p)
		}
		for _, warning := range o.Warnings {
			printWarning(c, warning)
		}
		text, _ := json.Marshal(value) // a report holds only plain data
		object := jsjson.ParseValid(text).(*jsjson.Object)
		object.Set("repo", o.Repo)
		objects = append(objects, object)
	}
	if len(objects) > 1 {
		objects[0].(*jsjson.Object).Set("mirrors", objects[1:])
	}
	if err := c.emit(json.RawMessage(jsjson.Append(nil, objects[0]))); err != nil {
		return err
	}
	return exitAfter(exitCode, committed)
}

// exitAfter ends a command that has reported on several repositories.
// Usage and refusal promise that nothing was written, so after a commit they become a failure.
func exitAfter(code int, committed bool) error {
	if committed && (code == exitUsage || code == exitRefused) {
		return reported(exitFailed)
	}
	return reported(code)
}
