package mirrors

import (
	"context"

	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/layout"
	"github.com/efgit/efgit/internal/timeline"
	"github.com/efgit/efgit/internal/tool/gittree"
	"github.com/efgit/efgit/web"
)

// copyBodies gives a mirror the bodies of its new entries, the pins and the bundles, and what else the run added.
func (c Copy) copyBodies(ctx context.Context, d, source *gitlayout.Draft) error {
	passedOver := map[string]bool{} // the first's entries, where the mirror is ahead
	for _, entry := range source.State.Entries() {
		passedOver[entry.ContentHash()] = d.State.Line(entry.Key).Entry.ContentHash() != entry.ContentHash()
	}
	for _, body := range c.Bodies {
		present, err := d.Tip.Site(c.Preview).Has(ctx, body.Path)
		if err == nil && !present && !passedOver[index.HashOf(body.Path)] {
			err = d.Add(ctx, body)
		}
		if err != nil {
			return err
		}
	}
	kept, err := source.Tip.Kept(ctx, c.Preview, source.State, d.Tip)
	if err != nil {
		return err
	}
	for _, f := range d.Changes() {
		if file, onBranch := d.Tip.Branch.Layout.Resolve(c.Preview, f.Body); onBranch && !f.Lost {
			kept = append(kept, gittree.File{Path: file})
		}
	}
	for _, body := range kept {
		if _, err := d.Secure(ctx, body.Path); err != nil {
			return err
		}
	}
	return nil
}

// copyPage gives a mirror the first's page and a preview's comparison. It fetches in one request the files that differ.
func copyPage(ctx context.Context, d *gitlayout.Draft, theirs *gitlayout.Tip) error {
	paths, err := pagePaths(ctx, d, theirs)
	if err != nil {
		return err
	}
	var differing []gittree.File
	for _, file := range append(paths, d.PathOf(layout.ComparisonName)) {
		ours, blob, err := theirs.Git.ChangedBlobs(ctx, d.Tip.Git, file)
		switch {
		case err != nil:
			return err
		case !blob.IsZero():
			differing = append(differing, gittree.File{Path: file, Blob: blob})
		case !ours.IsZero():
			if err := d.Remove(ctx, file, 0); err != nil {
				return err
			}
		}
	}
	if err := theirs.Branch.Git.Fetch(ctx, differing); err != nil {
		return err
	}
	for _, file := range differing {
		if err := d.Bring(ctx, theirs.Branch, file, 0); err != nil {
			return err
		}
	}
	return nil
}

// pagePaths returns none if the mirror's index.html is an app's.
// It leaves out the first's timeline, and starts one on the mirror, which has a log of its own.
func pagePaths(ctx context.Context, d *gitlayout.Draft, theirs *gitlayout.Tip) ([]string, error) {
	if wanted, err := wantsPage(ctx, d, theirs); err != nil || !wanted {
		return nil, err
	}
	start, err := timeline.Start(ctx, d.Tip.Site(d.Preview))
	if err != nil {
		return nil, err
	}
	if err := d.Add(ctx, start...); err != nil {
		return nil, err
	}
	files, err := theirs.Git.Files(ctx, d.PathOf(layout.PageDir))
	paths := []string{d.PathOf(layout.PageName)}
	for _, f := range files {
		if name, _ := layout.Under(d.PathOf(""), f.Path); !timeline.Holds(name) {
			paths = append(paths, f.Path)
		}
	}
	return paths, err
}

func wantsPage(ctx context.Context, d *gitlayout.Draft, theirs *gitlayout.Tip) (bool, error) {
	if has, err := web.Has(ctx, theirs.Site(d.Preview)); !has {
		return false, err
	}
	if taken, err := d.Tip.Git.Has(ctx, d.PathOf(layout.PageName)); !taken {
		return true, err
	}
	return web.Has(ctx, d.Tip.Site(d.Preview))
}
