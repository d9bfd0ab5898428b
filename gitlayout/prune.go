package gitlayout

import (
	"context"
	"slices"
	"time"
)

// PruneFloor is the least time that a superseded body stays. Pages lets an index
// be cached for ten minutes, a deployment may take ten more, and a tab fetches
// the body some time after it read the index.
const PruneFloor = time.Hour

// Pruned is what a prune did.
type Pruned struct {
	Written
	Removed []Body
	Stored  int64 // bytes of bodies left
}

// Prune removes, in one ordinary commit, the bodies that were superseded longer ago
// than olderThan or [PruneFloor], except the last keepLast of each generation and stream.
// It never removes a body that an index names, the bundle of a processor that one names, or a pinned body.
func (b *Branch) Prune(ctx context.Context, olderThan time.Duration, keepLast int) (*Pruned, error) {
	var done Pruned
	written, err := b.apply(ctx, func(ctx context.Context, tip *Tip) ([]commit, error) {
		done = Pruned{}
		policy, sizes, err := tip.retention(ctx, b.options.Now().Add(-max(olderThan, PruneFloor)), keepLast)
		if err != nil {
			return nil, err
		}
		scopes, err := tip.scopes(ctx)
		if err != nil {
			return nil, err
		}
		c := commit{event: event{Action: ActionPrune}}
		for _, scope := range scopes {
			left, err := tip.pruneScope(ctx, &c, scope, policy, sizes)
			if err != nil {
				return nil, err
			}
			done.Stored += left
		}
		if done.Removed = c.event.Removed; done.Removed == nil {
			return nil, nil
		}
		c.subject = "Prune " + bodiesText(done.Removed)
		return []commit{c}, nil
	})
	done.Written = written
	return &done, err
}

// pruneScope adds one folder's removals to c, and returns the bytes left there.
func (t *Tip) pruneScope(
	ctx context.Context,
	c *commit,
	scope string,
	policy retention,
	sizes map[string]int64,
) (int64, error) {
	files, err := t.bodies(ctx, scope)
	if err != nil {
		return 0, err
	}
	if err := policy.dateStrays(ctx, t, files); err != nil {
		return 0, err
	}
	bodies, err := t.b.measure(ctx, files, sizes)
	if err != nil {
		return 0, err
	}
	expired := policy.expired(bodies)
	left := totalSize(bodies) - totalSize(expired)
	if len(expired) == 0 {
		return left, nil
	}
	for _, body := range expired {
		c.edits = append(c.edits, edit{path: body.Path})
	}
	c.event.Removed = append(c.event.Removed, expired...)
	l, err := t.ledger(ctx, scope)
	if err != nil {
		return 0, err
	}
	l.Bytes = left
	c.edits = append(c.edits, t.b.writeLedger(scope, l))
	return left, nil
}

// A retention decides which bodies have had their time.
type retention struct {
	cutoff   time.Time
	keepLast int
	inUse    map[string]bool    // by content hash
	lastUse  map[string]lastUse // by path
}

// A lastUse is when a body was last added or named, and by which entry.
type lastUse struct {
	at    time.Time
	order int // in history, which tells apart commits of the same second
	slot  slot
}

func (t *Tip) retention(ctx context.Context, cutoff time.Time, keepLast int) (retention, map[string]int64, error) {
	if err := t.CheckUndamaged(ctx); err != nil {
		return retention{}, nil, err
	}
	inUse, err := t.inUse(ctx)
	if err != nil {
		return retention{}, nil, err
	}
	events, err := t.past(ctx)
	return retention{cutoff, keepLast, inUse, t.b.lastUses(events)}, events.sizes(), err
}

func (b *Branch) lastUses(events past) map[string]lastUse {
	uses := map[string]lastUse{}
	named := map[place]string{}
	for i, e := range slices.Backward(events) {
		use := func(file string, s slot) {
			u := uses[file]
			if u.order = len(events) - i; e.Time.After(u.at) {
				u.at = e.Time
			}
			if s != (slot{}) {
				u.slot = s
			}
			uses[file] = u
		}
		for _, body := range e.Added {
			use(body.Path, slot{})
		}
		for _, f := range e.Entries {
			p := place{e.Preview, f.slot()}
			use(named[p], p.slot)
			named[p], _ = b.layout.Resolve(e.Preview, f.Body)
			use(named[p], p.slot)
		}
		if !e.removesPreview() {
			continue
		}
		for p, file := range named {
			if p.preview == e.Preview {
				use(file, p.slot)
				delete(named, p)
			}
		}
	}
	return uses
}

// dateStrays dates the bodies that another tool added and no index ever named:
// one that was there at the cutoff has been unused since.
func (r retention) dateStrays(ctx context.Context, tip *Tip, files []stored) error {
	strays := slices.DeleteFunc(
		slices.Clone(files),
		func(f stored) bool { _, dated := r.lastUse[f.path]; return dated },
	)
	if len(strays) == 0 {
		return nil
	}
	for c, err := range tip.commits(ctx, wholeHistory) {
		if err != nil {
			return err
		}
		if c.Committer.When.After(r.cutoff) {
			continue
		}
		for _, stray := range strays {
			if blob, err := tip.b.tipOf(c).blob(ctx, stray.path); err != nil {
				return err
			} else if !blob.IsZero() {
				r.lastUse[stray.path] = lastUse{at: c.Committer.When}
			}
		}
		break
	}
	return nil
}

// expired returns the bodies to remove, the most recently used first.
func (r retention) expired(bodies []Body) []Body {
	superseded := slices.DeleteFunc(slices.Clone(bodies), func(body Body) bool {
		_, dated := r.lastUse[body.Path]
		return !dated || r.inUse[hashOf(body.Path)]
	})
	slices.SortStableFunc(superseded, func(a, b Body) int { return r.lastUse[b.Path].order - r.lastUse[a.Path].order })
	var expired []Body
	newer := map[slot]int{}
	for _, body := range superseded {
		use := r.lastUse[body.Path]
		if newer[use.slot]++; newer[use.slot] > r.keepLast && !use.at.After(r.cutoff) {
			expired = append(expired, body)
		}
	}
	return expired
}
