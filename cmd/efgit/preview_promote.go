package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/job/publish"
	"github.com/efgit/efgit/internal/job/review"
	"github.com/efgit/efgit/internal/preview"
)

type previewPromoteCmd struct {
	previewFlags
	Processor   string `short:"p" required:"" placeholder:"BUNDLE" help:"The merged app's processor."`
	MaxSiteSize size   `group:"Limits" placeholder:"SIZE" help:"Refuse to store more bytes of bodies on the branch."`
	mirrorWriter
}

func (previewPromoteCmd) Help() string {
	return `It verifies the snapshot of this bundle's latest push, and gives production the same blobs without uploading them.
It never replaces an entry: the next publish does that. The preview stays until it is removed or swept.

Example:

	efgit preview promote --pr 42 -p dist/processor.js --repo origin`
}

func (cmd *previewPromoteCmd) Run(ctx context.Context, c *console) error {
	id, err := cmd.preview()
	if err != nil {
		return err
	}
	code, err := readBundle(cmd.Processor)
	if err != nil {
		return err
	}
	repos, err := cmd.repos(c)
	if err != nil {
		return err
	}
	promotion := preview.Promotion{ID: id, Bundle: code}
	promotion.Options.MaxSiteSize = int64(cmd.MaxSiteSize)
	return reportEach(c, review.Promote(ctx, repos, promotion), func(target publish.Target) any {
		return cmd.report(c, id.Name, target)
	})
}

// report tells of a promotion as of a publication.
func (cmd *previewPromoteCmd) report(c *console, name string, target publish.Target) *publishReport {
	done := target.Value
	r := newPublishReport(publish.Prepared{}, target, cmd.DryRun)
	r.Preview = name
	what := fmt.Sprintf("generation %s at cut %d from preview %s", r.Generation, r.Snapshot.Cut, name)
	nothing := cmp.Or(done.Snapshots[0].Why, "production has this snapshot already")
	if done.Snapshots[0].Outcome != index.Published {
		what = "other files, but no snapshot: " + nothing
	}
	cmd.acted(c, target.Written, "promoted", what, nothing)
	return r
}
