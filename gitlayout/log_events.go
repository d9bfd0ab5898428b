package gitlayout

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/efgit/efgit/internal/tool/gittree"
)

// Events are a publication's, newest first.
type Events []Event

// errEnough ends a walk of the log whose caller has all that it wants.
var errEnough = errors.New("enough of the log has been read")

// AllEvents reads the whole log.
func (t *Tip) AllEvents(ctx context.Context) (all Events, _ error) {
	err := t.walk(ctx, gittree.Whole, func(e Event) error {
		all = append(all, e)
		return nil
	})
	return all, err
}

// walk visits what each commit did to this publication, newest first, and then the summary's events
// if the branch was compacted. It reads trailers, and the indexes only of commits that efgit did not make.
func (t *Tip) walk(ctx context.Context, expected int, visit func(Event) error) error {
	// Commits are taken in batches so that the foreign ones share their fetches.
	const largestBatch = 1024
	size := min(cmp.Or(expected, largestBatch), largestBatch)
	var batch []*object.Commit
	for c, err := range t.commits(ctx, expected) {
		if err != nil {
			return err
		}
		batch = append(batch, c)
		if len(batch) < size {
			continue
		}
		if err := t.Branch.visitBatch(ctx, batch, visit); err != nil {
			return err
		}
		batch, size = nil, min(4*size, largestBatch)
	}
	return t.Branch.visitBatch(ctx, batch, visit)
}

func (b *Branch) visitBatch(ctx context.Context, batch []*object.Commit, visit func(Event) error) error {
	events, err := b.eventsOf(ctx, batch)
	if err != nil {
		return err
	}
	for i, e := range events {
		if e.Action == ActionCompact {
			err = b.TipOf(batch[i]).walkSummary(ctx, visit)
		} else if b.concerns(e) {
			err = visit(e)
		}
		if err != nil {
			return err
		}
	}
	return nil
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

func (b *Branch) eventsOf(ctx context.Context, batch []*object.Commit) (Events, error) {
	events := make(Events, len(batch))
	parents := make([][]gittree.Commit, len(batch)) // of the foreign commits
	var compared []gittree.Commit
	for i, c := range batch {
		events[i] = EventOf(c)
		if !events[i].Foreign {
			continue
		}
		for _, id := range c.ParentHashes {
			parent, err := b.Git.At(ctx, id)
			if err != nil {
				return nil, err
			}
			parents[i] = append(parents[i], parent)
		}
		compared = append(append(compared, b.Git.Of(c)), parents[i]...)
	}
	if err := b.Git.Prefetch(ctx, compared, []string{b.Layout.Index("")}); err != nil {
		return nil, err
	}
	for i, c := range batch {
		if !events[i].Foreign {
			continue
		}
		if err := events[i].compare(ctx, b.TipOf(c), parents[i]...); err != nil {
			return nil, err
		}
	}
	return events, nil
}

// compare works out what a foreign commit did, from its index and those of its parents.
func (e *Event) compare(ctx context.Context, at *Tip, parents ...gittree.Commit) error {
	var earlier []Entries
	for _, files := range parents {
		parent := &Tip{Branch: at.Branch, Git: files}
		in, err := parent.Entries(ctx, "")
		if err != nil {
			return err
		}
		earlier = append(earlier, in)
	}
	now, err := at.Entries(ctx, "")
	e.Action, e.Entries = ActionPublish, now.ChangesSince(earlier...)
	return err
}
