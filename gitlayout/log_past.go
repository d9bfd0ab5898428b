package gitlayout

import (
	"context"
	"slices"
	"time"

	"github.com/efgit/efgit/internal/tool/gittree"
)

// Events are a publication's, newest first.
type Events []Event

// A Place is where an entry is: in a preview or in production for "", and under a generation or a stream.
type Place struct{ Preview, Key string }

// AllEvents reads the whole log.
func (t *Tip) AllEvents(ctx context.Context) (Events, error) {
	var all Events
	for e, err := range t.Events(ctx, gittree.Whole) {
		if err != nil {
			return nil, err
		}
		all = append(all, e)
	}
	return all, nil
}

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

// Until leaves out the events that came after a time.
func (events Events) Until(at time.Time) Events {
	return slices.DeleteFunc(slices.Clone(events), func(e Event) bool { return e.Time.After(at) })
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
