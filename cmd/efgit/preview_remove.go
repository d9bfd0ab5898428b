package main

import (
	"context"

	"github.com/efgit/efgit/internal/job/mirrors"
	"github.com/efgit/efgit/internal/job/review"
	"github.com/efgit/efgit/internal/preview"
)

type previewRemoveCmd struct {
	previewFlags
	mirrorWriter
}

func (previewRemoveCmd) Help() string {
	return `It makes one ordinary commit. Production is not touched, and keeps what was promoted.

Example:

	efgit preview remove --pr 42 --repo origin`
}

func (cmd *previewRemoveCmd) Run(ctx context.Context, c *console) error {
	id, err := cmd.preview()
	if err != nil {
		return err
	}
	repos, err := cmd.repos(c)
	if err != nil {
		return err
	}
	return reportEach(c, review.Remove(ctx, repos, id), func(o mirrors.Outcome[preview.ID]) any {
		return removal{cmd.acted(c, o.Written, "removed", "preview "+id.Name, "there is no preview "+id.Name), id.Name}
	})
}

type removal struct {
	act
	Preview string `json:"preview"`
}
