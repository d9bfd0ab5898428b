package upkeep

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/tool/gittree"
)

// bringFiles returns a folder's lost files, and the other copy's bodies that the branch lacks.
func (r *restorer) bringFiles(ctx context.Context, d *gitlayout.Draft) error {
	b := r.tip.Branch
	var own []gittree.File
	for _, file := range slices.Sorted(maps.Keys(r.lost.Files)) {
		if _, owner := b.Layout.RoleOf(file); owner == d.Preview {
			own = append(own, gittree.File{Path: file, Blob: r.lost.Files[file]})
		}
	}
	own, err := r.wanted(ctx, d, own, r.isBetterThanTips)
	if err != nil {
		return err
	}
	for _, file := range own {
		if err := d.Bring(ctx, b, file, r.sizes[file.Path]); err != nil {
			return err
		}
	}
	if r.other == nil || r.keeper != nil {
		return nil
	}
	return r.bringTheirBodies(ctx, d)
}

// wanted returns the files that are missing, less production's withdrawn bodies that no entry names and no pin keeps.
func (r *restorer) wanted(
	ctx context.Context,
	d *gitlayout.Draft,
	files []gittree.File,
	isMissing func(context.Context, gittree.File) (bool, error),
) (wanted []gittree.File, err error) {
	needed := map[string]bool{}
	for contentHash := range r.production.Pins() {
		needed[contentHash] = true
	}
	for _, entry := range d.State.Entries() {
		needed[entry.ContentHash()] = true
	}
	for _, file := range files {
		contentHash := index.HashOf(file.Path)
		withdrawn, err := r.production.IsWithdrawn(index.Revision{ContentHash: contentHash})
		if err != nil {
			return nil, err
		}
		if withdrawn && !needed[contentHash] && d.Preview == "" {
			continue
		}
		missing, err := isMissing(ctx, file)
		if err != nil {
			return nil, err
		}
		if missing {
			wanted = append(wanted, file)
		}
	}
	return wanted, nil
}

// isBetterThanTips is false only for an unsound body that the tip has replaced with a sound one.
func (r *restorer) isBetterThanTips(ctx context.Context, earlier gittree.File) (bool, error) {
	current, err := r.tip.Git.Blob(ctx, earlier.Path)
	if err != nil || current.IsZero() || index.HashOf(earlier.Path) == "" {
		return true, err
	}
	if sound, err := r.tip.Branch.HashesToName(ctx, earlier); err != nil || sound {
		return true, err
	}
	currentIsSound, err := r.tip.Branch.HashesToName(ctx, gittree.File{Path: earlier.Path, Blob: current})
	return !currentIsSound, err
}

// lacks reports whether the branch would have no sound copy of the other copy's body.
func (r *restorer) lacks(ctx context.Context, theirs gittree.File) (bool, error) {
	current, err := r.tip.Git.Blob(ctx, theirs.Path)
	if err != nil || !r.lost.Files[theirs.Path].IsZero() || current == theirs.Blob {
		return false, err
	}
	if current.IsZero() {
		return true, nil
	}
	sound, err := r.tip.Branch.HashesToName(ctx, gittree.File{Path: theirs.Path, Blob: current})
	return !sound, err
}

func (r *restorer) bringTheirBodies(ctx context.Context, d *gitlayout.Draft) error {
	from := r.other.Branch
	bodies, err := r.other.Bodies(ctx, d.Preview)
	if err == nil {
		bodies, err = r.wanted(ctx, d, bodies, r.lacks)
	}
	if err != nil || len(bodies) == 0 {
		return err
	}
	if err := errors.Join(from.Git.Fetch(ctx, bodies), r.readTheirUses(ctx)); err != nil {
		return err
	}
	for _, body := range bodies {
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

// readTheirUses learns when the other copy superseded each of its bodies.
func (r *restorer) readTheirUses(ctx context.Context) error {
	if r.theirUses != nil {
		return nil
	}
	events, err := r.other.AllEvents(ctx)
	if err != nil {
		return err
	}
	r.theirUses = lastUses(r.other.Branch.Layout, events)
	for _, e := range events.Standing() {
		for _, f := range e.Entries {
			file, _ := r.other.Branch.Layout.Resolve(e.Preview, f.Body)
			delete(r.theirUses, file)
		}
	}
	return nil
}

// recount gives the ledger the bytes of the bodies that its folder will have.
func (r *restorer) recount(ctx context.Context, d *gitlayout.Draft) error {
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
