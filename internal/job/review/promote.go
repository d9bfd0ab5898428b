package review

import (
	"context"

	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/job/mirrors"
	"github.com/efgit/efgit/internal/job/page"
	"github.com/efgit/efgit/internal/job/publish"
	"github.com/efgit/efgit/internal/preview"
)

// Promote gives production the snapshot that a preview has of a bundle, if it has no entry for that generation.
func Promote(ctx context.Context, repos []gitlayout.Options, p preview.Promotion) []publish.Target {
	p.Page = page.For(false, nil)
	return publish.ToBranches(ctx, repos, "", p.Options, func(b *gitlayout.Branch) (*gitlayout.Publication, error) {
		return preview.Promote(ctx, b, p)
	})
}

// Remove removes a preview from the first repository, and then from its mirrors.
func Remove(ctx context.Context, repos []gitlayout.Options, id preview.ID) []mirrors.Outcome[preview.ID] {
	remove := func(b *gitlayout.Branch) (preview.ID, gitlayout.Written, error) {
		written, err := preview.Remove(ctx, b, id)
		return id, written, err
	}
	return mirrors.Job[preview.ID]{Repos: repos, Mode: mirrors.Repeat, Act: remove}.Run(ctx)
}
