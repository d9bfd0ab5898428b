package index

import "context"

// idle reports whether the offer has no row that a young entry lacks, and the
// site has everything that was asked for.
func (m *merger) idle(ctx context.Context, offer Offer) (bool, error) {
	if len(offer.Snapshots) == 0 {
		return false, nil
	}
	var needed []string
	for _, o := range offer.Snapshots {
		old, _ := m.ix.Snapshot(o.Generation)
		sameRows := old.TakenAt.Number == o.Entry.TakenAt.Number && old.TakenAt.Hash == o.Entry.TakenAt.Hash &&
			old.Floor == o.Entry.Floor
		if !sameRows || !m.younger(old.Saved(), m.rules.SkipIdle) {
			return false, nil
		}
		needed = append(needed, old.Body)
	}
	for _, o := range offer.Seeds {
		old, exists := m.ix.Seed(o.Entry.Stream)
		withdrawn, err := m.ledger.IsWithdrawn(ctx, o.Entry.Stream, old.Coverage.ToBlock, old.ContentHash)
		if err != nil || !exists || withdrawn {
			return false, err
		}
		needed = append(needed, old.Body)
	}
	for _, file := range offer.Kept {
		needed = append(needed, file.Path)
	}
	for _, path := range needed {
		if present, err := m.site.Has(ctx, path); !present {
			return false, err
		}
	}
	for _, bundle := range offer.Bundles {
		if _, present, err := m.site.Locate(ctx, bundle.Path); !present {
			return false, err
		}
	}
	if offer.Page != nil {
		return offer.Page.Current(ctx, m.site)
	}
	return true, nil
}

func (m *merger) skip(offer Offer) *Result {
	const why = "no row has changed, and the entry is younger than --skip-idle"
	result := &Result{Outcome: Skipped, Merged: m.ix}
	for _, o := range offer.Snapshots {
		old, _ := m.ix.Snapshot(o.Generation)
		skipped := Merged[Snapshot]{Key: o.Generation, Outcome: Skipped, Why: why, Entry: old}
		result.Snapshots = append(result.Snapshots, skipped)
	}
	for _, o := range offer.Seeds {
		old, _ := m.ix.Seed(o.Entry.Stream)
		result.Seeds = append(result.Seeds, Merged[Seed]{Key: o.Entry.Stream, Outcome: Skipped, Why: why, Entry: old})
	}
	return result
}
