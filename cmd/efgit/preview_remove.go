package main

import (
	"context"

	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/job/review"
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
	preview, err := cmd.preview()
	if err != nil {
		return err
	}
	return cmd.writeEach(ctx, c, func(b *gitlayout.Branch) (actReport, error) {
		written, err := review.Remove(ctx, b, preview)
		if err != nil {
			return nil, err
		}
		done := cmd.acted(c, written, "removed", "preview "+preview.Name, "there is no preview "+preview.Name)
		return removal{done, preview.Name}, nil
	})
}

type removal struct {
	act
	Preview string `json:"preview"`
}
