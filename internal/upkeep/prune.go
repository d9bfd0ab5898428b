// Package upkeep has the operator's acts on one branch that make room or mend it: prune, pin, restore and compact.
package upkeep

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/layout"
	"github.com/efgit/efgit/internal/publication"
)

// PruneFloor is the least time that a superseded body stays. Pages lets an index
// be cached for ten minutes, a deployment may take ten more, and a tab fetches
// the body some time after it read the index.
const PruneFloor = time.Hour

// A Retention says which superseded bodies a prune removes. A body goes if either limit asks for it.
type Retention struct {
	OlderThan time.Duration // remove those that were superseded longer ago; 0 for no limit
	Fit       int64         // remove the oldest until no more bytes of bodies than this are left; 0 for no limit
	KeepLast  int           // but keep this many of each generation and stream
}

// Pruned is what a prune did.
type Pruned struct {
	Removed []gitlayout.Body
	Stored  int64 // bytes of bodies left, which may be more than [Retention.Fit]
	Spared  int64 // of those, the bytes that are superseded, and too young to go or among the last
}

// Prune removes superseded bodies in one ordinary commit. It never removes a body that an index names or
// named within [PruneFloor], the bundle of a processor that one names, or a pinned body.
func Prune(ctx context.Context, b *gitlayout.Branch, keep Retention) (done Pruned, w gitlayout.Written, err error) {
	w, err = b.Apply(ctx, func(ctx context.Context, tip *gitlayout.Tip) ([]gitlayout.Commit, error) {
		d, err := tip.Draft(ctx, "")
		if err != nil {
			return nil, err
		}
		bodies, superseded, err := stock(ctx, d)
		if err != nil {
			return nil, err
		}
		expired, err := keep.expired(d, superseded, gitlayout.TotalSize(bodies))
		if err != nil {
			return nil, err
		}
		freed := gitlayout.TotalSize(expired)
		done = Pruned{Removed: expired, Stored: gitlayout.TotalSize(bodies) - freed, Spared: -freed}
		for _, body := range superseded {
			done.Spared += body.Size
		}
		if len(bodies) == 0 {
			return nil, warnIfUnpublished(ctx, tip)
		}
		if len(expired) == 0 {
			return nil, nil
		}
		if err := remove(ctx, d, bodies, expired); err != nil {
			return nil, err
		}
		return d.Commits(ctx, gitlayout.Event{Action: gitlayout.ActionPrune})
	})
	return done, w, err
}

// warnIfUnpublished keeps a mistyped branch or prefix from passing for a publication with nothing to do.
func warnIfUnpublished(ctx context.Context, tip *gitlayout.Tip) error {
	file := tip.Branch.Layout.Index("")
	published, err := tip.Git.Has(ctx, file)
	if err == nil && !published {
		tip.Branch.Warn("%s has no %s: check --repo, --branch and --prefix", tip.Branch, file)
	}
	return err
}

// stock returns all the bodies of a branch, and the superseded ones newest first.
func stock(ctx context.Context, d *gitlayout.Draft) ([]gitlayout.Body, []supersededBody, error) {
	inUse, err := d.Tip.InUse(ctx)
	if err != nil {
		return nil, nil, err
	}
	for _, entry := range d.State.Entries() { // an upgrade may have put back a seed
		inUse[entry.ContentHash()] = true
	}
	events, err := d.Tip.AllEvents(ctx)
	if err != nil {
		return nil, nil, err
	}
	bodies, err := d.Tip.Inventory(ctx, events)
	if err != nil {
		return nil, nil, err
	}
	isUsed := func(body gitlayout.Body) bool { return inUse[index.HashOf(body.Path)] }
	superseded, err := dated(ctx, d.Tip, slices.DeleteFunc(slices.Clone(bodies), isUsed), events)
	return bodies, superseded, err
}

// expired chooses the bodies to remove from a site of the given size, and returns them newest first.
func (keep Retention) expired(d *gitlayout.Draft, superseded []supersededBody, size int64) ([]gitlayout.Body, error) {
	candidates, err := withoutLast(keep.KeepLast, superseded, d.State)
	if err != nil {
		return nil, err
	}
	now := d.Tip.Branch.Options.Now()
	expired := []gitlayout.Body{}
	for _, body := range slices.Backward(candidates) {
		age := now.Sub(body.at)
		tooOld := keep.OlderThan > 0 && age >= keep.OlderThan
		tooFull := keep.Fit > 0 && size > keep.Fit
		if age >= PruneFloor && (tooOld || tooFull) {
			expired = append(expired, body.Body)
			size -= body.Size
		}
	}
	slices.Reverse(expired)
	return expired, nil
}

// withoutLast leaves out the n newest bodies of each generation and stream in each folder. Withdrawn ones do not count.
func withoutLast(n int, newestFirst []supersededBody, state publication.State) (rest []supersededBody, err error) {
	kept := map[gitlayout.Place]int{}
	for _, body := range newestFirst {
		series := gitlayout.Place{Preview: body.preview, Key: body.key}
		if kept[series] < n && !isPatch(body.Path) {
			withdrawn, err := state.IsWithdrawn(index.Revision{ContentHash: index.HashOf(body.Path)})
			if err != nil {
				return nil, err
			}
			if !withdrawn {
				kept[series]++
				continue
			}
		}
		rest = append(rest, body)
	}
	return rest, nil
}

// remove removes the expired bodies, and counts afresh the bytes of each folder that loses one.
func remove(ctx context.Context, d *gitlayout.Draft, bodies, expired []gitlayout.Body) error {
	paths := d.Tip.Branch.Layout
	stored, removed := byPreview(paths, bodies), byPreview(paths, expired)
	for _, preview := range slices.Sorted(maps.Keys(removed)) {
		for _, body := range removed[preview] {
			if err := d.Remove(ctx, body.Path, body.Size); err != nil {
				return err
			}
		}
		left := gitlayout.TotalSize(stored[preview]) - gitlayout.TotalSize(removed[preview])
		if preview == "" {
			d.Ledger.Bytes = left
			continue
		}
		l, err := d.Tip.Ledger(ctx, preview)
		if err != nil {
			return err
		}
		if l.Layout == 0 { // another tool wrote this preview
			continue
		}
		l.Bytes = left
		if err := d.WriteFile(ctx, paths.Ledger(preview), l.Encode()); err != nil {
			return err
		}
	}
	return nil
}

// byPreview groups bodies by the preview that holds them, which is "" for production.
func byPreview(paths layout.Layout, bodies []gitlayout.Body) map[string][]gitlayout.Body {
	groups := map[string][]gitlayout.Body{}
	for _, body := range bodies {
		_, preview := paths.RoleOf(body.Path)
		groups[preview] = append(groups[preview], body)
	}
	return groups
}
