package publish

import (
	"context"
	"slices"

	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/layout"
)

// HiddenByJekyll is the reason of a warning that GitHub Pages will not serve the publication's folder.
const HiddenByJekyll = "hidden-by-jekyll"

// warnOfJekyll only warns: a .nojekyll would break a site that Jekyll builds.
func (t *Target) warnOfJekyll(ctx context.Context, b *gitlayout.Branch, repo gitlayout.Options) {
	place, err := layout.New(repo.SiteRoot, repo.Prefix)
	if err != nil || !layout.HiddenByJekyll(place.Prefix()) {
		return
	}
	// The publication has succeeded, so a branch that cannot be read again is no failure.
	tip, err := b.Tip(ctx)
	if err != nil {
		return
	}
	names, _ := tip.List(ctx, "")
	if len(names) > 0 && !slices.Contains(names, ".nojekyll") {
		const text = "%s has no %s, so GitHub Pages runs Jekyll, which leaves out %s/. Add that file, or use another --prefix."
		t.warn(HiddenByJekyll, text, b, place.NoJekyll(), place.Prefix())
	}
}
