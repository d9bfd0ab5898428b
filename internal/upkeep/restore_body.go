package upkeep

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/tool/gitpath"
	"github.com/efgit/efgit/internal/tool/gittree"
)

// RestoreBody brings one pruned body back to production, from the branch's history, or from
// that of other unless it is nil. The body is given by its content hash, its first digits, or its name.
// A body that either has withdrawn is refused, unless it is pinned.
func RestoreBody(ctx context.Context, b, other *gitlayout.Branch, body string) (Restored, gitlayout.Written, error) {
	e := gitlayout.Event{Action: gitlayout.ActionRestore}
	_, w, err := actOnBody(ctx, b, body, e, func(d *gitlayout.Draft, start string) (string, error) {
		source, err := cmp.Or(other, b).Tip(ctx)
		if err != nil {
			return "", err
		}
		found, err := findBody(ctx, source, start, path.Base(body))
		if err != nil {
			return "", err
		}
		contentHash := index.HashOf(found.Path)
		if _, pinned := d.State.Pins()[contentHash]; !pinned {
			if err := checkNotWithdrawn(ctx, contentHash, d.Tip, source); err != nil {
				return "", err
			}
		}
		dir, name := gitpath.Split(found.Path)
		place, present, err := d.Tip.Site("").Locate(ctx, name)
		if err != nil || present {
			return contentHash, err
		}
		// An app may have the body's URL compiled in, so a flat one returns to its old place.
		if dir == b.Layout.Home {
			place = name
		}
		return contentHash, d.Bring(ctx, source.Branch, gittree.File{Path: d.PathOf(place), Blob: found.Blob}, 0)
	})
	return restoredBy([]gitlayout.Commit{{Event: w.Event}}), w, err
}

func checkNotWithdrawn(ctx context.Context, contentHash string, tips ...*gitlayout.Tip) error {
	for _, tip := range tips {
		state, err := tip.State(ctx, "")
		if err != nil {
			return err
		}
		withdrawn, err := state.WithdrawnHashes()
		if err != nil {
			return err
		}
		if withdrawn[contentHash] {
			return format.Refuse(index.Withdrawn, "%s has withdrawn the body %s", tip.Branch, contentHash).
				Suggest("`efgit show GENERATION@TIME` reads it from history. If it was right after all, roll back to it.").
				With("contentHash", contentHash)
		}
	}
	return nil
}

// findBody finds the newest sound copy of a body in the commits that the branch still has.
// One content may have had a plain name and a steady one, so it prefers the name that was asked for.
func findBody(ctx context.Context, tip *gitlayout.Tip, start, name string) (gittree.File, error) {
	bodies, err := bodiesEver(ctx, tip)
	if err != nil {
		return gittree.File{}, err
	}
	var named, others []gittree.File
	for _, body := range bodies {
		if path.Base(body.Path) == name {
			named = append(named, body)
		} else if strings.HasPrefix(index.HashOf(body.Path), start) {
			others = append(others, body)
		}
	}
	copies := slices.Concat(others, named)
	if _, err := hashAmong(copies, start); err != nil {
		return gittree.File{}, err
	}
	for _, found := range slices.Backward(copies) {
		if sound, err := tip.Branch.HashesToName(ctx, found); sound || err != nil {
			return found, err
		}
	}
	return gittree.File{}, format.Refuse(gitlayout.UnknownBody, "no commit of %s has a body %s", tip.Branch, start).
		Suggest("If it was pruned before an `efgit compact`, name the archive with --from-repo and --from-branch.").
		With("contentHash", start)
}
