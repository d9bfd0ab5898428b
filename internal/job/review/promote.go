package review

import (
	"context"
	"slices"

	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/job/page"
	"github.com/efgit/efgit/internal/job/publish"
)

// Promote makes the snapshot that a preview has of a bundle production's entry.
// It refuses a preview of another source repository.
func Promote(
	ctx context.Context, b *gitlayout.Branch, preview gitlayout.Preview, bundle []byte, maxSiteSize int64,
) (publish.Target, error) {
	tip, err := b.Tip(ctx)
	if err != nil {
		return publish.Target{}, err
	}
	found, err := tip.Preview(ctx, preview.Name)
	if err != nil {
		return publish.Target{}, err
	}
	if err := found.CheckOwner(preview); err != nil {
		return publish.Target{}, err
	}
	options := gitlayout.PublishOptions{MaxSiteSize: maxSiteSize}
	done, err := b.Promote(ctx, preview.Name, bundle, page.For(false, b), options)
	if err != nil {
		return publish.Target{}, err
	}
	return publish.TargetOf(b, done, maxSiteSize), nil
}

// Remove removes a preview, if the branch has it. It refuses a preview of another source repository.
func Remove(ctx context.Context, b *gitlayout.Branch, preview gitlayout.Preview) (gitlayout.Written, error) {
	choose := func(all []gitlayout.PreviewState) ([]string, error) {
		at := slices.IndexFunc(all, func(p gitlayout.PreviewState) bool { return p.Name == preview.Name })
		if at < 0 {
			return nil, nil
		}
		return []string{preview.Name}, all[at].CheckOwner(preview)
	}
	_, written, err := b.RemovePreviews(ctx, gitlayout.ActionPreviewRemove, choose)
	return written, err
}
