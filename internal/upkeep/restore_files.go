package upkeep

import (
	"context"
	"maps"
	"slices"

	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/tool/gittree"
)

// bringFiles returns a folder's lost files, and the bodies that only another repository has.
// It leaves out production's withdrawn bodies that no entry names and no pin keeps.
func (r *restorer) bringFiles(ctx context.Context, d *gitlayout.Draft) error {
	if len(r.lost.Files) == 0 && r.other == nil {
		return nil // without reading the list of withdrawn bodies, which may be lost for good
	}
	unwanted, err := r.production.WithdrawnHashes()
	if err != nil {
		return err
	}
	for contentHash := range r.production.Pins() {
		delete(unwanted, contentHash)
	}
	for _, entry := range d.State.Entries() {
		delete(unwanted, entry.ContentHash())
	}
	staysAway := func(file string) bool { return d.Preview == "" && unwanted[index.HashOf(file)] }
	for _, file := range slices.Sorted(maps.Keys(r.lost.Files)) {
		if _, owner := r.tip.Branch.Layout.RoleOf(file); owner != d.Preview || staysAway(file) {
			continue
		}
		if err := r.bringBack(ctx, d, gittree.File{Path: file, Blob: r.lost.Files[file]}); err != nil {
			return err
		}
	}
	if r.other == nil || r.keeper != nil {
		return nil
	}
	return r.bringTheirs(ctx, d, staysAway)
}

// bringBack leaves out only an unsound body that the tip has replaced with a sound one.
func (r *restorer) bringBack(ctx context.Context, d *gitlayout.Draft, earlier gittree.File) error {
	hasSound, err := r.hasSound(ctx, earlier)
	if err != nil {
		return err
	}
	if hasSound {
		if sound, err := r.tip.Branch.HashesToName(ctx, earlier); !sound {
			return err
		}
	}
	return d.Bring(ctx, r.tip.Branch, earlier, r.sizes[earlier.Path])
}

// hasSound reports whether the tip has a file as it is, or a sound body in its place.
func (r *restorer) hasSound(ctx context.Context, file gittree.File) (bool, error) {
	current, err := r.tip.Git.Blob(ctx, file.Path)
	switch {
	case err != nil || current.IsZero():
		return false, err
	case current == file.Blob:
		return true, nil
	case index.HashOf(file.Path) == "":
		return false, nil
	}
	return r.tip.Branch.HashesToName(ctx, gittree.File{Path: file.Path, Blob: current})
}

// bringTheirs fetches in one request the other repository's bodies of which the branch would have no sound copy.
func (r *restorer) bringTheirs(ctx context.Context, d *gitlayout.Draft, staysAway func(file string) bool) error {
	from := r.other.Branch
	bodies, err := r.other.Bodies(ctx, d.Preview)
	if err != nil {
		return err
	}
	var lacking []gittree.File
	for _, body := range bodies {
		if staysAway(body.Path) || !r.lost.Files[body.Path].IsZero() {
			continue
		}
		has, err := r.hasSound(ctx, body)
		if err != nil {
			return err
		}
		if !has {
			lacking = append(lacking, body)
		}
	}
	if err := from.Git.Fetch(ctx, lacking); err != nil {
		return err
	}
	for _, body := range lacking {
		sound, err := from.HashesToName(ctx, body)
		if err != nil {
			return err
		}
		if !sound {
			r.tip.Branch.Warn("the other copy's %s does not hash to its name, and is left out", body.Path)
			continue
		}
		if err := d.Bring(ctx, from, body, 0); err != nil {
			return err
		}
		if use, superseded := r.theirUses[body.Path]; superseded {
			d.Date(gitlayout.Supersession{Path: body.Path, At: use.at, Of: use.key})
		}
	}
	return nil
}

// recount gives the ledger of a folder that changes the bytes of the bodies that it will have.
func (r *restorer) recount(ctx context.Context, d *gitlayout.Draft) error {
	if !d.Changed() {
		return nil
	}
	present, err := r.tip.Bodies(ctx, d.Preview)
	if err != nil {
		return err
	}
	replaced := map[string]bool{}
	for _, body := range d.Added() {
		replaced[body.Path] = true
	}
	present = slices.DeleteFunc(present, func(f gittree.File) bool { return replaced[f.Path] })
	staying, err := r.tip.Branch.Measure(ctx, present, r.sizes)
	d.Ledger.Bytes = gitlayout.TotalSize(staying) + gitlayout.TotalSize(d.Added())
	return err
}
