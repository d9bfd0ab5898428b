package index

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/efgit/efgit/format"
)

// The reasons for which a merge is refused.
const (
	OlderCut = "older-cut"
	Held     = "held"
)

// Merge sets the offer's entries in ix, and returns the files that site lacks.
// It writes nothing. No other entry changes, and none moves to a lower cut
// unless the rules allow it.
func (ix *Index) Merge(ctx context.Context, offer Offer, site Site, rules Rules) (*Result, error) {
	m := &merger{ix: ix, site: site, rules: rules, result: &Result{Outcome: Unchanged}, added: map[string]bool{}}
	for _, o := range offer.Snapshots {
		if refusal := m.objection(o); refusal != nil && !o.Optional {
			return nil, refusal
		}
	}
	if idle, err := m.idle(ctx, offer); err != nil {
		return nil, err
	} else if idle {
		return m.skip(offer), nil
	}
	if err := m.mergeAll(ctx, offer); err != nil {
		return nil, err
	}
	if offer.Page != nil {
		var err error
		if m.result.Page, err = offer.Page.Files(ctx, site, m.result); err != nil {
			return nil, err
		}
	}
	if m.result.IndexChanged || len(m.result.Bodies)+len(m.result.Page) > 0 {
		m.result.Outcome = Published
	}
	return m.result, nil
}

type merger struct {
	ix     *Index
	site   Site
	rules  Rules
	result *Result
	added  map[string]bool
}

// objection returns why an offered snapshot may not replace its entry, or nil.
func (m *merger) objection(o SnapshotOffer) *format.Refusal {
	old, exists := m.ix.Snapshot(o.Generation)
	switch {
	case m.rules.Held[o.Generation]:
		return format.Refuse(Held, "generation %s was rolled back to cut %d and is held there; this run has cut %d", o.Generation, old.Cut, o.Entry.Cut).
			Suggest("Once the database is right, run `efgit rollback %s --release`.", format.Short(o.Generation)).
			With("cut", o.Entry.Cut).
			With("publishedCut", old.Cut)
	case exists && o.Entry.Cut < old.Cut && !m.rules.AllowOlder:
		return format.Refuse(OlderCut, "generation %s is published at cut %d, and this run has the lower cut %d", o.Generation, old.Cut, o.Entry.Cut).
			Suggest("Let the indexer catch up, or pass --allow-older to move the entry back.").
			With("cut", o.Entry.Cut).
			With("publishedCut", old.Cut)
	}
	return nil
}

func (m *merger) mergeAll(ctx context.Context, offer Offer) error {
	for _, file := range offer.Kept {
		if present, err := m.site.Has(ctx, file.Path); err != nil {
			return err
		} else if !present {
			m.add(file)
		}
	}
	for _, o := range offer.Snapshots {
		merged, err := m.mergeSnapshot(ctx, o)
		if err != nil {
			return err
		}
		m.result.Snapshots = append(m.result.Snapshots, merged)
	}
	for _, o := range offer.Seeds {
		merged, err := m.mergeSeed(ctx, o)
		if err != nil {
			return err
		}
		m.result.Seeds = append(m.result.Seeds, merged)
	}
	for _, bundle := range offer.Bundles {
		placed, err := m.place(ctx, bundle)
		if err != nil {
			return err
		}
		m.result.Bundles = append(m.result.Bundles, placed)
	}
	return nil
}

func (m *merger) mergeSnapshot(ctx context.Context, o SnapshotOffer) (Merged[Snapshot], error) {
	old, _ := m.ix.Snapshot(o.Generation)
	merged := Merged[Snapshot]{Key: o.Generation, Outcome: Unchanged, Entry: old}
	if refusal := m.objection(o); refusal != nil {
		merged.Outcome, merged.Why = LeftOut, refusal.Problem
		return merged, nil //nolint:nilerr // the refusal is this entry's outcome
	}
	body, err := o.Make(ctx)
	if err != nil {
		return merged, err
	}
	entry, same := o.Entry, false
	_, entry.ContentHash, _ = ParseName(body.Path)
	if merged.Body, same, err = m.replace(
		ctx,
		body,
		old.Body,
		old.ContentHash == entry.ContentHash,
	); err != nil ||
		same {
		return merged, err
	}
	entry.Body, entry.SavedAt = merged.Body.Path, cmp.Or(entry.SavedAt, format.Time(m.rules.Now))
	merged.Outcome, merged.Entry, merged.Siblings = Published, entry, m.siblings(entry)
	m.ix.SetSnapshot(o.Generation, entry)
	m.result.IndexChanged = m.result.IndexChanged || entry != old
	return merged, nil
}

func (m *merger) mergeSeed(ctx context.Context, o SeedOffer) (Merged[Seed], error) {
	old, exists := m.ix.Seed(o.Entry.Stream)
	merged := Merged[Seed]{Key: o.Entry.Stream, Outcome: Unchanged, Entry: old}
	if exists && o.Entry.Coverage.ToBlock < old.Coverage.ToBlock {
		merged.Outcome = LeftOut
		merged.Why = fmt.Sprintf(
			"the published seed reaches block %d, and this one only block %d",
			old.Coverage.ToBlock,
			o.Entry.Coverage.ToBlock,
		)
		return merged, nil
	}
	if m.younger(old.Saved(), m.rules.SeedEvery) {
		if present, err := m.site.Has(ctx, old.Body); err != nil || present {
			merged.Outcome, merged.Why = Skipped, "the published seed is younger than --seed-every"
			return merged, err
		}
	}
	body, events, err := o.Make(ctx)
	if err != nil {
		return merged, err
	}
	entry, same := o.Entry, false
	_, entry.ContentHash, _ = ParseName(body.Path)
	if merged.Body, same, err = m.replace(
		ctx,
		body,
		old.Body,
		old.ContentHash == entry.ContentHash,
	); err != nil ||
		same {
		return merged, err
	}
	entry.Body, entry.Events, entry.SavedAt = merged.Body.Path, events, cmp.Or(entry.SavedAt, format.Time(m.rules.Now))
	merged.Outcome, merged.Entry = Published, entry
	m.ix.SetSeed(entry.Stream, entry)
	m.result.IndexChanged = m.result.IndexChanged || entry != old
	return merged, nil
}

// replace places an entry's body, unless the entry names the same content and that is there.
func (m *merger) replace(
	ctx context.Context,
	body File,
	oldPath string,
	sameHash bool,
) (placed Placed, same bool, err error) {
	if sameHash {
		if present, err := m.site.Has(ctx, oldPath); err != nil || present {
			return Placed{oldPath, body.Size, true}, true, err
		}
	}
	placed, err = m.place(ctx, body)
	return placed, false, err
}

func (m *merger) place(ctx context.Context, body File) (Placed, error) {
	if m.added[body.Path] { // it is kept beside the index, and need not be stored twice
		return Placed{body.Path, body.Size, false}, nil
	}
	path, present, err := m.site.Locate(ctx, body.Path)
	if err == nil && !present {
		body.Path = path
		m.add(body)
	}
	return Placed{path, body.Size, present}, err
}

func (m *merger) add(file File) {
	if !m.added[file.Path] {
		m.added[file.Path] = true
		m.result.Bodies = append(m.result.Bodies, file)
	}
}

func (m *merger) siblings(entry Snapshot) []string {
	var processors []string
	for _, other := range m.ix.Snapshots() {
		if other.Stream != entry.Stream {
			continue
		}
		if other.Processor == entry.Processor {
			return nil
		}
		processors = append(processors, other.Processor)
	}
	slices.Sort(processors)
	return slices.Compact(processors)
}

// younger is false for a time in the future, so that one run with a wrong clock cannot stop the later ones.
func (m *merger) younger(saved time.Time, age time.Duration) bool {
	return !saved.After(m.rules.Now) && m.rules.Now.Sub(saved) < age
}
