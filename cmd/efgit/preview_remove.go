package main

import (
	"context"
	"slices"

	"github.com/efgit/efgit/gitlayout"
)

type previewRemoveCmd struct {
	previewFlags
	repoWriter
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
	return cmd.write(ctx, c, func(b *gitlayout.Branch) error {
		_, written, err := b.RemovePreviews(
			ctx,
			gitlayout.ActionPreviewRemove,
			func(all []gitlayout.PreviewState) ([]string, error) {
				at := slices.IndexFunc(all, func(p gitlayout.PreviewState) bool { return p.Name == preview.Name })
				if at < 0 {
					return nil, nil
				}
				return []string{preview.Name}, all[at].CheckOwner(preview)
			},
		)
		if err != nil {
			return err
		}
		return c.emit(struct {
			act
			Preview string `json:"preview"`
		}{cmd.acted(c, written, "removed", "preview "+preview.Name, "there is no preview "+preview.Name), preview.Name})
	})
}
