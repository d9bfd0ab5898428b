package main

import (
	"context"
	"fmt"

	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/job/page"
	"github.com/efgit/efgit/internal/job/publish"
)

type previewPromoteCmd struct {
	previewFlags
	Processor   string `short:"p" required:"" placeholder:"BUNDLE" help:"The merged app's processor."`
	MaxSiteSize size   `group:"Limits" placeholder:"SIZE" help:"Refuse to store more bytes of bodies on the branch."`
	repoWriter
}

func (previewPromoteCmd) Help() string {
	return `It verifies the snapshot that the preview has of this bundle, and adds the same blobs under production's bodies/ without uploading them. If production has a later cut, nothing changes. The preview stays until it is removed or swept.

Example:

	efgit preview promote --pr 42 -p dist/processor.js --repo origin`
}

func (cmd *previewPromoteCmd) Run(ctx context.Context, c *console) error {
	preview, err := cmd.preview()
	if err != nil {
		return err
	}
	code, err := readBundle(cmd.Processor)
	if err != nil {
		return err
	}
	return cmd.write(ctx, c, func(b *gitlayout.Branch) error {
		tip, err := b.Tip(ctx)
		if err != nil {
			return err
		}
		if found, err := tip.Preview(ctx, preview.Name); err != nil {
			return err
		} else if err := found.CheckOwner(preview); err != nil {
			return err
		}
		limit := int64(cmd.MaxSiteSize)
		done, err := b.Promote(
			ctx,
			preview.Name,
			code,
			page.For(false, b),
			gitlayout.PublishOptions{MaxSiteSize: limit},
		)
		if err != nil {
			return err
		}
		target := publish.TargetOf(b, done, limit)
		for _, warning := range target.Warnings {
			c.warnf("%s", warning)
		}
		r := newPublishReport(publish.Prepared{}, target, cmd.DryRun)
		r.Preview = preview.Name
		nothing := "production has this snapshot already"
		if why := done.Snapshots[0].Why; why != "" {
			nothing = why
		}
		what := fmt.Sprintf("generation %s at cut %d from preview %s", r.Generation, r.Snapshot.Cut, preview.Name)
		cmd.acted(
			c,
			gitlayout.Written{Changed: done.Outcome == index.Published, Commit: done.Commit},
			"promoted",
			what,
			nothing,
		)
		return c.emit(r)
	})
}
