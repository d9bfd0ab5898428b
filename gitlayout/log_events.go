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
			if batch = append(batch, c); len(batch) == size {
				if !t.b.yieldEvents(ctx, batch, yield) {
					return
				}
				batch, size = nil, min(4*size, largestBatch)
			}
		}
		t.b.yieldEvents(ctx, batch, yield)
	}
}

func (b *Branch) yieldEvents(ctx context.Context, batch []*object.Commit, yield func(event, error) bool) bool {
	events, err := b.eventsOf(ctx, batch)
	if err != nil {
		yield(event{}, err)
		return false
	}
	for i, e := range events {
		switch {
		case e.Action == ActionCompact:
			for archived, err := range b.tipOf(batch[i]).summary(ctx) {
				if !yield(archived, err) || err != nil {
					return false
				}
			}
		case e.Foreign && len(e.Entries) == 0, !e.Foreign && e.Prefix != b.layout.Home:
		case !yield(e, nil):
			return false
		}
	}
	return true
}

func (b *Branch) eventsOf(ctx context.Context, batch []*object.Commit) ([]event, error) {
	events := make([]event, len(batch))
	compared := make([][]*Tip, len(batch)) // a foreign commit, then its parents
	for i, c := range batch {
		var ours bool
		if events[i], ours = eventOf(c); ours {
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
			var err error
			if indexes[j], err = tip.entries(ctx, ""); err != nil {
				return nil, err
			}
		}
		events[i].Action, events[i].Entries = ActionPublish, slices.Collect(indexes[0].changesSince(indexes[1:]...))
	}
	return events, nil
}
