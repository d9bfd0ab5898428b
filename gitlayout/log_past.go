package gitlayout

import (
	"context"
	"slices"
	"time"
)

// A past is every event of a publication, newest first.
type past []event

// A previewSlot is a slot of a preview's index, or of production's.
type previewSlot struct {
	preview string
	slot    slot
}

func (t *Tip) past(ctx context.Context) (past, error) {
	var all past
	for e, err := range t.events(ctx, wholeHistory) {
		if err != nil {
			return nil, err
		}
		all = append(all, e)
	}
	return all, nil
}

// sizes returns the size of each body that efgit has added or removed, by path.
func (p past) sizes() map[string]int64 {
	sizes := map[string]int64{}
	for _, e := range slices.Backward(p) {
		for _, f := range slices.Concat(e.Removed, e.Added) {
			sizes[f.Path] = f.Size
		}
	}
	return sizes
}

// until leaves out the events that came after a time.
func (p past) until(at time.Time) past {
	return slices.DeleteFunc(slices.Clone(p), func(e event) bool { return e.Time.After(at) })
}

// standing returns the events whose entries no later event has replaced or dropped, with those entries alone.
func (p past) standing() past {
	var standing past
	settled := map[previewSlot]bool{}
	removedPreviews := map[string]bool{}
	for _, e := range p {
		if e.removesPreview() {
			removedPreviews[e.Preview] = true
		}
		if removedPreviews[e.Preview] {
			continue
		}
		var kept []entryFact
		for _, f := range e.Entries {
			at := previewSlot{e.Preview, f.slot()}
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

func (e event) removesPreview() bool {
	return e.Preview != "" && (e.Action == ActionPreviewRemove || e.Action == ActionSweep)
}

// overrules reports whether the operator chose the event's entries in spite of what the index had.
func (e event) overrules() bool { return e.Action == ActionRollback || e.Corrected }

// A commitSet is the commits that a branch still has. An event whose commit is not among them is archived.
type commitSet struct {
	tip   *Tip
	first *Tip // after a compaction, the commit that it made
	byID  map[string]*Tip
}

func (t *Tip) commitSet(ctx context.Context) (commitSet, error) {
	set := commitSet{tip: t, first: t, byID: map[string]*Tip{}}
	for c, err := range t.commits(ctx, wholeHistory) {
		if err != nil {
			return set, err
		}
		set.first = t.b.tipOf(c)
		set.byID[c.Hash.String()] = set.first
	}
	return set, nil
}

// withBody returns a commit that has the body of a past entry of a preview or of production; nil if it finds none.
func (set commitSet) withBody(ctx context.Context, preview string, p pastEntry) (*Tip, error) {
	file, onBranch := set.tip.b.layout.Resolve(preview, p.Body)
	for _, at := range []*Tip{set.byID[p.commit], set.tip, set.first} {
		if at == nil || !onBranch {
			continue
		}
		if blob, err := at.blob(ctx, file); err != nil || !blob.IsZero() {
			return at, err
		}
	}
	return nil, nil
}
