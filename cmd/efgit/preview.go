package main

import (
	"github.com/efgit/efgit/internal/job/review"
	"github.com/efgit/efgit/internal/preview"
)

// previewFlags name one preview.
type previewFlags struct {
	PR         uint32 `group:"Preview" name:"pr" placeholder:"N" help:"The pull request. Its preview is named pr-N."`
	Name       string `group:"Preview" placeholder:"NAME" help:"The preview's name, if it is not pr-N."`
	SourceRepo string `group:"Preview" placeholder:"URL" help:"The pull request's repository, as a URL or OWNER/NAME (the CI's own)."`
}

func (f previewFlags) preview() (preview.ID, error) {
	return review.PreviewOf(int(f.PR), f.Name, f.SourceRepo)
}
