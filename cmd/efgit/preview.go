package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/forge"
)

// previewFlags name one preview.
type previewFlags struct {
	PR         uint32 `group:"Preview" name:"pr" placeholder:"N" help:"The pull request. Its preview is named pr-N."`
	Name       string `group:"Preview" placeholder:"NAME" help:"The preview's name, if it is not pr-N."`
	SourceRepo string `group:"Preview" placeholder:"URL" help:"The pull request's repository, as a URL or OWNER/NAME (the CI's own)."`
}

func (f previewFlags) preview() (gitlayout.Preview, error) {
	if f.PR == 0 && f.Name == "" {
		return gitlayout.Preview{}, usagef("give --pr, the number of a pull request, or --name")
	}
	source, err := sourceRepo(cmp.Or(f.SourceRepo, forge.CurrentJob().Repository))
	name := cmp.Or(f.Name, fmt.Sprint("pr-", f.PR))
	return gitlayout.Preview{Name: name, SourceRepo: source, PR: int(f.PR)}, err
}

// sourceRepo returns a --source-repo in the one form that previews record.
func sourceRepo(given string) (string, error) {
	if given == "" {
		return "", nil
	}
	if strings.Count(given, "/") == 1 && !strings.Contains(given, ":") {
		given = forge.CurrentJob().Server + "/" + given
	}
	r, err := forge.ParseRepository(given)
	if err != nil {
		return "", usagef("--source-repo is %v", err)
	}
	return r.String(), nil
}
