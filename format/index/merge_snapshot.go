package index

import (
	"cmp"
	"context"
	"slices"

	"github.com/efgit/efgit/format"
)

// objection returns why an offered snapshot may not replace its entry, whatever its rows are; or nil.
func (m *merger) objection(o SnapshotOffer) *format.Refusal {
	old, exists := m.ix.Snapshot(o.Generation)
	var refusal *format.Refusal
	switch {
	case m.rules.Held[o.Generation] && !m.rules.Correct:
		refusal = format.Refuse(Held, "generation %s was rolled back to cut %d and is held there; this run has cut %d",
			o.Generation, old.Cut, o.Entry.Cut)
		refusal.Fix = "Once the database is right, publish it with --correct, or run `efgit rollback " +
			format.Short(o.Generation) + " --release`."
	case exists && o.Entry.Cut < old.Cut && !m.rules.AllowOlder:
		refusal = format.Refuse(OlderCut, "generation %s is published at cut %d, and this run has the lower cut %d",
			o.Generation, old.Cut, o.Entry.Cut)
		refusal.Fix = "Let the indexer catch up, or pass --allow-older to move the entry back."
	default:
		return nil
	}
	return refusal.With("cut", o.Entry.Cut).With("publishedCut", old.Cut)
}

func (m *merger) mergeSnapshot(ctx context.Context, o SnapshotOffer) (Merged[Snapshot], error) {
	old, _ := m.ix.Snapshot(o.Generation)
	merged := Merged[Snapshot]{Key: o.Generation, Outcome: Unchanged, Entry: old}
	if objection := m.objection(o); objection != nil {
		return merged.leftOut(objection.Problem), nil //nolint:nilerr // the refusal is this entry's outcome
	}
	body, err := o.Make(ctx)
	if err != nil {
		return merged, err
	}
	entry := o.Entry
	_, entry.ContentHash, _ = ParseName(body.Path)

	if entry.ContentHash == old.ContentHash {
		merged.Compared = true
		present, err := m.site.Has(ctx, old.Body)
		if err != nil || present {
			merged.Body = Placed{Path: old.Body, Size: body.Size, Existed: true}
			return merged, err
		}
	} else {
		merged.Compared, err = m.checkSnapshot(ctx, o, entry.ContentHash)
		if o.Optional && format.Reason(err) == Withdrawn {
			return merged.leftOut(format.Explain(err).Problem), nil
		}
		if err != nil {
			return merged, err
		}
	}

	merged.Body, err = m.place(ctx, body)
	if err != nil {
		return merged, err
	}
	entry.Body = merged.Body.Path
	entry.SavedAt = cmp.Or(entry.SavedAt, format.Time(m.rules.Now))
	merged.Outcome, merged.Entry, merged.Digest = Published, entry, body.Digest
	merged.Siblings = m.siblings(entry)
	m.ix.SetSnapshot(o.Generation, entry)
	m.result.IndexChanged = m.result.IndexChanged || entry != old
	return merged, nil
}

// checkSnapshot refuses an offered snapshot that is withdrawn, or that does not continue its entry.
// It reports whether the two were compared and agree.
func (m *merger) checkSnapshot(ctx context.Context, o SnapshotOffer, contentHash string) (agrees bool, err error) {
	if m.rules.Correct {
		return m.compareSnapshot(ctx, o)
	}
	withdrawn, err := m.ledger.IsWithdrawn(ctx, o.Generation, o.Entry.Cut, contentHash)
	if err != nil {
		return false, err
	}
	if withdrawn {
		return false, refuseWithdrawn(o, o.Entry.Cut, contentHash)
	}

	agrees, comparisonErr := m.compareSnapshot(ctx, o)
	if comparisonErr != nil && format.Reason(comparisonErr) != Contradicts {
		return false, comparisonErr
	}
	if err := m.checkNotRolledBack(ctx, o, agrees); err != nil {
		return false, err
	}
	return agrees, comparisonErr
}

// checkNotRolledBack refuses the database that a rollback was made against.
// It agrees with the restored entry, and only its later rows give it away.
func (m *merger) checkNotRolledBack(ctx context.Context, o SnapshotOffer, agreesWithEntry bool) error {
	if o.Witness == nil {
		return nil
	}
	knownGoodThrough := int64(-1)
	if agreesWithEntry {
		old, _ := m.ix.Snapshot(o.Generation)
		knownGoodThrough = old.Cut
	}
	newest, err := m.ledger.NewestWithdrawn(ctx, o.Generation, knownGoodThrough, o.Entry.Cut)
	if err != nil || newest == nil {
		return err
	}
	verdicts, err := o.Witness.Judge(ctx, []Claim[Snapshot]{*newest})
	if err != nil || verdicts[0] != Agrees {
		return err
	}
	return refuseWithdrawn(o, newest.Entry.Cut, newest.Entry.ContentHash)
}

func refuseWithdrawn(o SnapshotOffer, cut int64, contentHash string) error {
	const problem = "at cut %d this run has the state of the snapshot %s of generation %s, which was withdrawn"
	return format.Refuse(Withdrawn, problem, cut, format.Short(contentHash), o.Generation).
		Suggest("Fold again into a new database. If that state was right after all, publish the database with --correct.").
		With("cut", o.Entry.Cut).
		With("withdrawnCut", cut).
		With("contentHash", contentHash)
}

func (m *merger) compareSnapshot(ctx context.Context, o SnapshotOffer) (agrees bool, err error) {
	old, exists := m.ix.Snapshot(o.Generation)
	what := "the entry of generation " + o.Generation
	switch {
	case !exists:
		return false, nil
	case o.Entry.Cut < old.Cut:
		m.warn(NotCompared, "%s was not compared: its cut %d is above this run's cut %d", what, old.Cut, o.Entry.Cut)
		return false, nil
	}
	claim := Claim[Snapshot]{Entry: old, Digest: m.ledger.DigestOf(o.Generation, old.ContentHash)}
	return compare(ctx, m, what, o.Witness, claim)
}

// siblings returns the other processors on an entry's stream, unless the index has the entry's own already.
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
