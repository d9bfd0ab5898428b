package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/job/publish"
	"github.com/efgit/efgit/internal/job/review"
)

type previewPromoteCmd struct {
	previewFlags
	Processor   string `short:"p" required:"" placeholder:"BUNDLE" help:"The merged app's processor."`
	MaxSiteSize size   `group:"Limits" placeholder:"SIZE" help:"Refuse to store more bytes of bodies on the branch."`
	mirrorWriter
}

func (previewPromoteCmd) Help() string {
	return `It verifies the snapshot of this bundle's latest push, and gives production the same blobs without uploading them.
If production has a later cut, nothing changes. The preview stays until it is removed or swept.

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
	return cmd.writeEach(ctx, c, func(b *gitlayout.Branch) (actReport, error) {
		target, err := review.Promote(ctx, b, preview, code, int64(cmd.MaxSiteSize))
		if err != nil {
			return nil, err
		}
		return cmd.report(c, preview.Name, target), nil
	})
}

// A promotion is reported as a publication is.
type promotion struct{ *publishReport }

func (p promotion) committed() bool { return p.Commit != "" }

func (cmd *previewPromoteCmd) report(c *console, preview string, target publish.Target) promotion {
	for _, warning := range target.Warnings {
		c.warnf("%s", warning)
	}
	done := target.Value
	r := newPublishReport(publish.Prepared{}, target, cmd.DryRun)
	r.Preview = preview
	what := fmt.Sprintf("generation %s at cut %d from preview %s", r.Generation, r.Snapshot.Cut, preview)
	nothing := cmp.Or(done.Snapshots[0].Why, "production has this snapshot already")
	if done.Snapshots[0].Outcome != index.Published {
		what = "other files, but no snapshot: " + nothing
	}
	written := gitlayout.Written{Changed: done.Outcome == index.Published, Commit: done.Commit}
	cmd.acted(c, written, "promoted", what, nothing)
	return promotion{r}
}
