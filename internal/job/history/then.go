package history

import (
	"context"
	"slices"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/verify"
)

// eventsUntil returns the log as it was at a time. An event takes effect no sooner than those before it,
// so that no later commit can change the past, however it is dated.
//
// An event whose date is still to come had a wrong clock. It takes effect with the next one, and holds none back.
func eventsUntil(ctx context.Context, tip *gitlayout.Tip, at time.Time) (gitlayout.Events, error) {
	events, err := tip.AllEvents(ctx)
	if err != nil {
		return nil, err
	}
	future := tip.Branch.Now().Add(verify.ClockSkew)
	newest := len(events)
	for i, e := range slices.Backward(events) {
		if !e.Time.After(at) {
			newest = i
		} else if !e.Time.After(future) {
			break
		}
	}
	isDatedBefore := func(e gitlayout.Event) bool { return !e.Time.After(at) }
	if i := slices.IndexFunc(events[:newest], isDatedBefore); i >= 0 {
		const text = "commit %s is dated %s, and does not count yet, since it follows one with a later date"
		tip.Branch.Warn(text, format.Short(events[i].Commit), events[i].Time.Format(time.RFC3339))
	}
	return events[newest:], nil
}

// standing returns the events whose entries no later event has replaced or dropped, with those entries alone.
func standing(events gitlayout.Events) (left gitlayout.Events) {
	type place struct{ preview, key string }
	settled := map[place]bool{}
	removedPreviews := map[string]bool{}
	for _, e := range events {
		if e.RemovesPreview() {
			removedPreviews[e.Preview] = true
		}
		if removedPreviews[e.Preview] {
			continue
		}
		var kept []gitlayout.Fact
		for _, f := range e.Entries {
			at := place{e.Preview, f.Key()}
			if !settled[at] && !f.Lost {
				kept = append(kept, f)
			}
			settled[at] = true
		}
		if len(kept) > 0 {
			e.Entries = kept
			left = append(left, e)
		}
	}
	return left
}
