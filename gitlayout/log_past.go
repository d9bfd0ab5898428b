package gitlayout

import (
	"context"
	"slices"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/verify"
)

// A Place is where an entry is: in a preview or in production for "", and under a generation or a stream.
type Place struct{ Preview, Key string }

// Sizes returns the size of each body that efgit has added or removed, by path.
func (events Events) Sizes() map[string]int64 {
	sizes := map[string]int64{}
	for _, e := range slices.Backward(events) {
		for _, f := range slices.Concat(e.Removed, e.Added) {
			sizes[f.Path] = f.Size
		}
	}
	return sizes
}

// EventsUntil returns the log as it was at a time. An event takes effect no sooner than those before it,
// so that no later commit can change the past, however it is dated.
//
// An event whose date is still to come had a wrong clock. It takes effect with the next one, and holds none back.
func (t *Tip) EventsUntil(ctx context.Context, at time.Time) (Events, error) {
	events, err := t.AllEvents(ctx)
	if err != nil {
		return nil, err
	}
	future := t.Branch.Now().Add(verify.ClockSkew)
	newest := len(events)
	for i, e := range slices.Backward(events) {
		if !e.Time.After(at) {
			newest = i
		} else if !e.Time.After(future) {
			break
		}
	}
	isDatedBefore := func(e Event) bool { return !e.Time.After(at) }
	if i := slices.IndexFunc(events[:newest], isDatedBefore); i >= 0 {
		const text = "commit %s is dated %s, and does not count yet, since it follows one with a later date"
		t.Branch.Warn(text, format.Short(events[i].Commit), events[i].Time.Format(time.RFC3339))
	}
	return events[newest:], nil
}

// Standing returns the events whose entries no later event has replaced or dropped, with those entries alone.
func (events Events) Standing() Events {
	var standing Events
	settled := map[Place]bool{}
	removedPreviews := map[string]bool{}
	for _, e := range events {
		if e.RemovesPreview() {
			removedPreviews[e.Preview] = true
		}
		if removedPreviews[e.Preview] {
			continue
		}
		var kept []Fact
		for _, f := range e.Entries {
			at := Place{Preview: e.Preview, Key: f.Key()}
			if !settled[at] && !f.Lost {
				kept = append(kept, f)
			}
			settled[at] = true
		}
		if len(kept) > 0 {
			e.Entries = kept
			standing = append(standing, e)
		}
	}
	return standing
}
