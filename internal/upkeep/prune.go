// Package upkeep has the operator's acts on one branch that make room or mend it: prune, pin, restore and compact.
package upkeep

import (
	"context"
	"slices"
	"time"

	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/layout"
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
	Removed []gitlayout.Body `json:"removed"` // newest first
	Freed   int64            `json:"bytesFreed"`
	Stored  int64            `json:"bytesStored"` // of the bodies left, which may be more than [Retention.Fit]
	Spared  int64            `json:"-"`           // of those, the bytes that are superseded, and too young to go or among the last
}

// Prune removes superseded bodies in one ordinary commit. It never removes a body that an index names or
// named within [PruneFloor], the bundle of a processor that one names, or a pinned body.
func Prune(ctx context.Context, b *gitlayout.Branch, keep Retention) (done Pruned, w gitlayout.Written, err error) {
	w, err = b.Revise(ctx, "", func(d *gitlayout.Draft) ([]gitlayout.Commit, error) {
		bodies, superseded, err := stock(ctx, d)
		if err != nil {
			return nil, err
		}
		last, err := lastOfEach(d, superseded, keep.KeepLast)
		if err != nil {
			return nil, err
		}
		done = keep.choose(superseded, last, gitlayout.TotalSize(bodies), b.Options.Now())
		if len(bodies) == 0 {
			return nil, warnIfUnpublished(ctx, d.Tip)
		}
		if len(done.Removed) == 0 {
			return nil, nil
		}
		if err := remove(ctx, d, bodies, done.Removed); err != nil {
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

// lastOfEach returns the paths of the n newest bodies of each generation and stream in each folder.
// Neither a patch nor a withdrawn body counts.
func lastOfEach(d *gitlayout.Draft, newestFirst []supersededBody, n int) (map[string]bool, error) {
	last, kept := map[string]bool{}, map[place]int{}
	for _, body := range newestFirst {
		_, preview := d.Tip.Branch.Layout.RoleOf(body.Path)
		series := place{preview, body.key}
		if kept[series] >= n || isPatch(body.Path) {
			continue
		}
		withdrawn, err := d.State.IsWithdrawn(index.Revision{ContentHash: index.HashOf(body.Path)})
		if err != nil {
			return nil, err
		}
		if !withdrawn {
			kept[series]++
			last[body.Path] = true
		}
	}
	return last, nil
}

// choose says which of the superseded bodies go from a site of the given size. Those among the last stay.
func (keep Retention) choose(newestFirst []supersededBody, last map[string]bool, size int64, now time.Time) Pruned {
	done := Pruned{Removed: []gitlayout.Body{}, Stored: size}
	for _, body := range slices.Backward(newestFirst) {
		age := now.Sub(body.at)
		tooOld := keep.OlderThan > 0 && age >= keep.OlderThan
		tooFull := keep.Fit > 0 && done.Stored > keep.Fit
		if (tooOld || tooFull) && age >= PruneFloor && !last[body.Path] {
			done.Removed = append(done.Removed, body.Body)
			done.Freed += body.Size
			done.Stored -= body.Size
		} else {
			done.Spared += body.Size
		}
	}
	slices.Reverse(done.Removed)
	return done
}

// remove removes the expired bodies, and counts afresh the bytes of each folder that loses one.
func remove(ctx context.Context, d *gitlayout.Draft, bodies, expired []gitlayout.Body) error {
	paths := d.Tip.Branch.Layout
	for _, body := range expired {
		if err := d.Remove(ctx, body.Path, body.Size); err != nil {
			return err
		}
	}
	stored := bytesByPreview(paths, bodies)
	for preview, freed := range bytesByPreview(paths, expired) {
		if preview == "" {
			d.Ledger.Bytes = stored[preview] - freed
			continue
		}
		l, err := d.Tip.Ledger(ctx, preview)
		if err == nil && l.Layout > 0 { // another tool's preview has no ledger
			l.Bytes = stored[preview] - freed
			err = d.WriteFile(ctx, paths.Ledger(preview), l.Encode())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func bytesByPreview(paths layout.Layout, bodies []gitlayout.Body) map[string]int64 {
	bytes := map[string]int64{}
	for _, body := range bodies {
		_, preview := paths.RoleOf(body.Path)
		bytes[preview] += body.Size
	}
	return bytes
}
