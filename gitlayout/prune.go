package gitlayout

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"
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
	Written
	Removed []Body
	Stored  int64 // bytes of bodies left, which may be more than [Retention.Fit]
	Spared  int64 // of those, the bytes that are superseded, and too young to go or among the last
}

// Prune is [Branch.PruneTo] with a limit on age alone.
func (b *Branch) Prune(ctx context.Context, olderThan time.Duration, keepLast int) (*Pruned, error) {
	return b.PruneTo(ctx, Retention{OlderThan: max(olderThan, PruneFloor), KeepLast: keepLast})
}

// PruneTo removes superseded bodies in one ordinary commit. It never removes a body that an index names or
// named within [PruneFloor], the bundle of a processor that one names, or a pinned body.
func (b *Branch) PruneTo(ctx context.Context, keep Retention) (*Pruned, error) {
	var done Pruned
	written, err := b.apply(ctx, func(ctx context.Context, tip *Tip) ([]commit, error) {
		bodies, superseded, err := tip.stock(ctx)
		if err != nil {
			return nil, err
		}
		expired, err := tip.expired(ctx, keep, superseded, totalSize(bodies))
		if err != nil {
			return nil, err
		}
		unused := mapped(superseded, func(s supersededBody) Body { return s.Body })
		freed := totalSize(expired)
		done = Pruned{Stored: totalSize(bodies) - freed, Spared: totalSize(unused) - freed}
		if len(bodies) == 0 {
			return nil, tip.warnIfUnpublished(ctx)
		}
		if len(expired) == 0 {
			return nil, nil
		}
		c, err := tip.planPrune(ctx, bodies, expired)
		done.Removed = c.event.Removed
		return []commit{c}, err
	})
	done.Written = written
	return &done, err
}

// warnIfUnpublished keeps a mistyped branch or prefix from passing for a publication with nothing to do.
func (t *Tip) warnIfUnpublished(ctx context.Context) error {
	file := t.b.layout.Index("")
	blob, err := t.blob(ctx, file)
	if err == nil && blob.IsZero() {
		t.b.options.Warn(fmt.Sprintf("%s has no %s: check --repo, --branch and --prefix", t.b, file))
	}
	return err
}

// stock returns all the bodies of a branch that is not damaged, and the superseded ones newest first.
func (t *Tip) stock(ctx context.Context) ([]Body, []supersededBody, error) {
	if err := t.CheckUndamaged(ctx); err != nil {
		return nil, nil, err
	}
	inUse, err := t.inUse(ctx)
	if err != nil {
		return nil, nil, err
	}
	events, err := t.past(ctx)
	if err != nil {
		return nil, nil, err
	}
	bodies, err := t.inventory(ctx, events)
	if err != nil {
		return nil, nil, err
	}
	unused := slices.DeleteFunc(slices.Clone(bodies), func(body Body) bool { return inUse[hashOf(body.Path)] })
	superseded, err := t.dated(ctx, unused, events)
	return bodies, superseded, err
}

// expired chooses the bodies to remove from a site of the given size, and returns them newest first.
func (t *Tip) expired(ctx context.Context, keep Retention, superseded []supersededBody, size int64) ([]Body, error) {
	if keep.KeepLast > 0 {
		withdrawn, err := t.withdrawnSet().all(ctx)
		if err != nil {
			return nil, err
		}
		superseded = withoutLast(keep.KeepLast, superseded, withdrawn)
	}
	now := t.b.options.Now()
	var expired []Body
	for _, body := range slices.Backward(superseded) {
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
func withoutLast(n int, newestFirst []supersededBody, withdrawn map[string]bool) []supersededBody {
	kept := map[previewSlot]int{}
	return slices.DeleteFunc(slices.Clone(newestFirst), func(body supersededBody) bool {
		if withdrawn[hashOf(body.Path)] {
			return false
		}
		series := previewSlot{body.preview, body.slot}
		kept[series]++
		return kept[series] <= n
	})
}

// planPrune removes the expired bodies, and counts afresh the bytes of each folder that loses one.
func (t *Tip) planPrune(ctx context.Context, bodies, expired []Body) (commit, error) {
	c := commit{subject: "Prune " + bodiesText(expired), event: event{Action: ActionPrune}}
	stored, removed := t.b.byPreview(bodies), t.b.byPreview(expired)
	for _, preview := range slices.Sorted(maps.Keys(removed)) {
		for _, body := range removed[preview] {
			c.edits = append(c.edits, edit{path: body.Path})
			c.event.Removed = append(c.event.Removed, body)
		}
		l, err := t.ledger(ctx, preview)
		if err != nil {
			return c, err
		}
		l.Bytes = totalSize(stored[preview]) - totalSize(removed[preview])
		c.edits = append(c.edits, t.b.writeLedger(preview, l))
	}
	return c, nil
}

// byPreview groups bodies by the preview that holds them, which is "" for production.
func (b *Branch) byPreview(bodies []Body) map[string][]Body {
	groups := map[string][]Body{}
	for _, body := range bodies {
		_, preview := b.layout.RoleOf(body.Path)
		groups[preview] = append(groups[preview], body)
	}
	return groups
}
