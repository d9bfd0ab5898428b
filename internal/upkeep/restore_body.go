package upkeep

import (
	"context"
	"path"
	"slices"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/tool/gitpath"
	"github.com/efgit/efgit/internal/tool/gittree"
)

// RestoreBody brings one pruned body back to production, from the branch's history, or from
// that of other unless it is nil. The body is given by its content hash, its first digits, or its name.
// A body that either has withdrawn is refused, unless it is pinned.
func RestoreBody(
	ctx context.Context, b, other *gitlayout.Branch, body string,
) (done Restored, w gitlayout.Written, err error) {
	start, err := hashStart(body)
	if err != nil {
		return done, w, err
	}
	w, err = done.apply(ctx, b, func(ctx context.Context, tip *gitlayout.Tip) ([]gitlayout.Commit, error) {
		d, err := tip.Draft(ctx, "")
		if err != nil {
			return nil, err
		}
		source := tip
		if other != nil {
			source, err = other.Tip(ctx)
			if err != nil {
				return nil, err
			}
		}
		found, err := findBody(ctx, source, start, path.Base(body))
		if err != nil {
			return nil, err
		}
		contentHash := index.HashOf(found.Path)
		if _, pinned := d.State.Pins()[contentHash]; !pinned {
			if err := checkNotWithdrawn(ctx, contentHash, tip, source); err != nil {
				return nil, err
			}
		}
		if err := bringBody(ctx, d, source.Branch, found); err != nil {
			return nil, err
		}
		return d.Commits(ctx, gitlayout.Event{Action: gitlayout.ActionRestore, Target: contentHash})
	})
	return done, w, err
}

func checkNotWithdrawn(ctx context.Context, contentHash string, tips ...*gitlayout.Tip) error {
	for _, tip := range tips {
		state, err := tip.State(ctx, "")
		if err != nil {
			return err
		}
		withdrawn, err := state.IsWithdrawn(index.Revision{ContentHash: contentHash})
		if err != nil {
			return err
		}
		if withdrawn {
			return format.Refuse(index.Withdrawn, "%s has withdrawn the body %s", tip.Branch, contentHash).
				Suggest("`efgit show GENERATION@TIME` reads it from history. If it was right after all, roll back to it.").
				With("contentHash", contentHash)
		}
	}
	return nil
}

func bringBody(ctx context.Context, d *gitlayout.Draft, from *gitlayout.Branch, found gittree.File) error {
	dir, name := gitpath.Split(found.Path)
	place, present, err := d.Tip.Site("").Locate(ctx, name)
	if err != nil || present {
		return err
	}
	// An app may have the body's URL compiled in, so a flat one returns to its old place.
	if dir == from.Layout.Home {
		place = name
	}
	return d.Bring(ctx, from, gittree.File{Path: d.PathOf(place), Blob: found.Blob}, 0)
}

// findBody finds a sound copy of a body in the commits that the branch still has.
// One content may have had a plain name and a steady one, so it prefers the name that was asked for.
func findBody(ctx context.Context, tip *gitlayout.Tip, start, name string) (gittree.File, error) {
	sightings, err := sightingsOf(ctx, tip)
	if err != nil {
		return gittree.File{}, err
	}
	var hashes []string
	for _, s := range sightings {
		hashes = append(hashes, index.HashOf(s.file))
	}
	contentHash, err := gitlayout.Only(start, slices.Values(hashes))
	if err != nil {
		return gittree.File{}, err
	}
	var named, others []sighting
	for i, s := range sightings {
		switch {
		case contentHash == "" || hashes[i] != contentHash:
		case path.Base(s.file) == name:
			named = append(named, s)
		default:
			others = append(others, s)
		}
	}
	for _, s := range append(named, others...) {
		blob, err := s.in.Git.Blob(ctx, s.file)
		if err != nil {
			return gittree.File{}, err
		}
		if blob.IsZero() {
			continue
		}
		found := gittree.File{Path: s.file, Blob: blob}
		if sound, err := tip.Branch.HashesToName(ctx, found); sound || err != nil {
			return found, err
		}
	}
	return gittree.File{}, format.Refuse(gitlayout.UnknownBody, "no commit of %s has a body %s", tip.Branch, start).
		Suggest("If it was pruned before an `efgit compact`, name the archive with --from-repo and --from-branch.").
		With("contentHash", start)
}

// A sighting is a commit that should have a body.
type sighting struct {
	file string
	in   *gitlayout.Tip
}

// sightingsOf lists the bodies that the tip has, and those that any commit added, named or pruned.
func sightingsOf(ctx context.Context, tip *gitlayout.Tip) ([]sighting, error) {
	b := tip.Branch
	present, err := tip.Bodies(ctx, "")
	if err != nil {
		return nil, err
	}
	var sightings []sighting
	for _, body := range present {
		sightings = append(sightings, sighting{body.Path, tip})
	}
	events, err := tip.AllEvents(ctx)
	if err != nil {
		return nil, err
	}
	byCommit := map[string]gitlayout.Event{}
	for _, e := range events {
		byCommit[e.Commit] = e
	}
	for c, err := range tip.Git.History(ctx, gittree.Whole) {
		if err != nil {
			return nil, err
		}
		e, at := byCommit[c.Hash.String()], b.TipOf(c)
		for _, body := range e.Added {
			sightings = append(sightings, sighting{body.Path, at})
		}
		for _, f := range e.Entries {
			file, _ := b.Layout.Resolve(e.Preview, f.Body)
			sightings = append(sightings, sighting{file, at})
		}
		if len(e.Removed) == 0 || len(c.ParentHashes) == 0 {
			continue
		}
		before, err := b.TipAt(ctx, c.ParentHashes[0])
		if err != nil {
			return nil, err
		}
		for _, body := range e.Removed {
			sightings = append(sightings, sighting{body.Path, before})
		}
	}
	return sightings, nil
}
