package gitlayout

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/efgit/efgit/internal/tool/gittree"
)

// Events yields what each commit did to this publication, newest first, and then
// the summary's events if the branch was compacted. It reads trailers, and the
// indexes only of commits that efgit did not make.
func (t *Tip) Events(ctx context.Context, expected int) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		// Commits are taken in batches so that the foreign ones share their fetches.
		const largestBatch = 1024
		size := min(cmp.Or(expected, largestBatch), largestBatch)
		var batch []*object.Commit
		for c, err := range t.commits(ctx, expected) {
			if err != nil {
				yield(Event{}, err)
				return
			}
			batch = append(batch, c)
			if len(batch) < size {
				continue
			}
			if !t.Branch.yieldEvents(ctx, batch, yield) {
				return
			}
			batch = nil
			size = min(4*size, largestBatch)
		}
		t.Branch.yieldEvents(ctx, batch, yield)
	}
}

// yieldEvents reports whether the caller should go on.
func (b *Branch) yieldEvents(ctx context.Context, batch []*object.Commit, yield func(Event, error) bool) bool {
	events, err := b.eventsOf(ctx, batch)
	if err != nil {
		yield(Event{}, err)
		return false
	}
	for i, e := range events {
		if e.Action == ActionCompact {
			for archived, err := range b.TipOf(batch[i]).summary(ctx) {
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
func (b *Branch) concerns(e Event) bool {
	if e.Foreign {
		return len(e.Entries) > 0
	}
	return e.Prefix == b.Layout.Home
}

// EventsSince returns the events that came after one of the tip's ancestors. It reads no further back.
func (t *Tip) EventsSince(ctx context.Context, ancestor *Tip) (Events, error) {
	commits, _, err := t.Git.Since(ctx, ancestor.Commit())
	if err != nil {
		return nil, err
	}
	return t.Branch.ownEventsOf(ctx, commits)
}

func (b *Branch) ownEventsOf(ctx context.Context, commits []*object.Commit) (Events, error) {
	events, err := b.eventsOf(ctx, commits)
	return slices.DeleteFunc(events, func(e Event) bool { return !b.concerns(e) }), err
}

func (b *Branch) eventsOf(ctx context.Context, batch []*object.Commit) ([]Event, error) {
	events := make([]Event, len(batch))
	compared := make([][]*Tip, len(batch)) // a foreign commit, then its parents
	for i, c := range batch {
		events[i] = EventOf(c)
		if !events[i].Foreign {
			continue
		}
		parents, err := b.parents(ctx, c)
		if err != nil {
			return nil, err
		}
		compared[i] = append([]*Tip{b.TipOf(c)}, parents...)
	}
	var files []gittree.Commit
	for _, tip := range slices.Concat(compared...) {
		files = append(files, tip.Git)
	}
	if err := b.Git.Prefetch(ctx, files, []string{b.Layout.Index("")}); err != nil {
		return nil, err
	}
	for i, tips := range compared {
		if tips == nil {
			continue
		}
		if err := events[i].compare(ctx, tips...); err != nil {
			return nil, err
		}
	}
	return events, nil
}

// compare works out what a foreign commit did, from its index and then those of its parents.
func (e *Event) compare(ctx context.Context, tips ...*Tip) error {
	indexes := make([]Entries, len(tips))
	for i, tip := range tips {
		in, err := tip.Entries(ctx, "")
		if err != nil {
			return err
		}
		indexes[i] = in
	}
	e.Action, e.Entries = ActionPublish, indexes[0].ChangesSince(indexes[1:]...)
	return nil
}
