package gitlayout

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"github.com/go-git/go-git/v5/plumbing/object"
)

// events yields what each commit did to this publication, newest first, and then
// the summary's events if the branch was compacted. It reads trailers, and the
// indexes only of commits that efgit did not make.
func (t *Tip) events(ctx context.Context, expected int) iter.Seq2[event, error] {
	return func(yield func(event, error) bool) {
		// Commits are taken in batches so that the foreign ones share their fetches.
		const largestBatch = 1024
		size := min(cmp.Or(expected, largestBatch), largestBatch)
		var batch []*object.Commit
		for c, err := range t.commits(ctx, expected) {
			if err != nil {
				yield(event{}, err)
				return
			}
			batch = append(batch, c)
			if len(batch) < size {
				continue
			}
			if !t.b.yieldEvents(ctx, batch, yield) {
				return
			}
			batch = nil
			size = min(4*size, largestBatch)
		}
		t.b.yieldEvents(ctx, batch, yield)
	}
}

// yieldEvents reports whether the caller should go on.
func (b *Branch) yieldEvents(ctx context.Context, batch []*object.Commit, yield func(event, error) bool) bool {
	events, err := b.eventsOf(ctx, batch)
	if err != nil {
		yield(event{}, err)
		return false
	}
	for i, e := range events {
		if e.Action == ActionCompact {
			for archived, err := range b.tipOf(batch[i]).summary(ctx) {
				if !yield(archived, err) || err != nil {
					return false
				}
			}
		} else if b.concerns(e) && !yield(e, nil) {
			return false
		}
	}
	return true
}

// concerns reports whether an event is this publication's, and not an app's or one under another prefix.
func (b *Branch) concerns(e event) bool {
	if e.Foreign {
		return len(e.Entries) > 0
	}
	return e.Prefix == b.layout.Home
}

func (b *Branch) eventsOf(ctx context.Context, batch []*object.Commit) ([]event, error) {
	events := make([]event, len(batch))
	compared := make([][]*Tip, len(batch)) // a foreign commit, then its parents
	for i, c := range batch {
		events[i], _ = eventOf(c)
		if !events[i].Foreign {
			continue
		}
		parents, err := b.parentsOf(ctx, c)
		if err != nil {
			return nil, err
		}
		compared[i] = append([]*Tip{b.tipOf(c)}, parents...)
	}
	if err := b.prefetch(ctx, slices.Concat(compared...), []string{b.layout.Index("")}); err != nil {
		return nil, err
	}
	for i, tips := range compared {
		if tips == nil {
			continue
		}
		indexes := make([]entries, len(tips))
		for j, tip := range tips {
			in, err := tip.entries(ctx, "")
			if err != nil {
				return nil, err
			}
			indexes[j] = in
		}
		events[i].Action = ActionPublish
		events[i].Entries = slices.Collect(indexes[0].changesSince(indexes[1:]...))
	}
	return events, nil
}
