package index

import (
	"cmp"
	"context"
	"fmt"

	"github.com/efgit/efgit/format"
)

// SeedLeftOut is the reason of a warning that a seed was not published, and that later runs will not publish it either.
const SeedLeftOut = "seed-left-out"

func (m *merger) mergeSeed(ctx context.Context, o SeedOffer) (Merged[Seed], error) {
	stream, coverage := o.Entry.Stream, o.Entry.Coverage
	old, exists := m.ix.Seed(stream)
	merged := Merged[Seed]{Key: stream, Outcome: Unchanged, Entry: old}
	oldWithdrawn, err := m.ledger.IsWithdrawn(ctx, stream, old.Coverage.ToBlock, old.ContentHash)
	if err != nil {
		return merged, err
	}
	mustContinue := exists && !oldWithdrawn

	if mustContinue {
		merged.Outcome, merged.Why, err = m.whySeedStays(ctx, old, coverage)
		if err != nil || merged.Why != "" {
			return merged, err
		}
	}

	body, events, err := o.Make(ctx)
	if err != nil {
		return merged, err
	}
	entry := o.Entry
	entry.Events = events
	_, entry.ContentHash, _ = ParseName(body.Path)

	withdrawn, err := m.ledger.IsWithdrawn(ctx, stream, coverage.ToBlock, entry.ContentHash)
	if err != nil {
		return merged, err
	}
	if withdrawn && !m.rules.Correct {
		why := fmt.Sprintf("the seed %s was withdrawn", format.Short(entry.ContentHash))
		m.warn(SeedLeftOut, "%s. If it was right after all, publish its database with --correct.", why)
		return merged.leftOut(why), nil
	}

	if entry.ContentHash == old.ContentHash {
		merged.Compared = true
		present, err := m.site.Has(ctx, old.Body)
		if err != nil || present {
			merged.Body = Placed{Path: old.Body, Size: body.Size, Existed: true}
			return merged, err
		}
	} else if mustContinue {
		claim := Claim[Seed]{Entry: old, Digest: m.ledger.DigestOf(stream, old.ContentHash)}
		merged.Compared, err = compare(ctx, m, "the seed of stream "+stream, o.Witness, claim)
		if err != nil {
			return merged, err
		}
	}

	if err := m.warnOfWithdrawnEvents(ctx, o, old, mustContinue); err != nil {
		return merged, err
	}

	merged.Body, err = m.place(ctx, body)
	if err != nil {
		return merged, err
	}
	entry.Body = merged.Body.Path
	entry.SavedAt = cmp.Or(entry.SavedAt, format.Time(m.rules.Now))
	merged.Outcome, merged.Entry, merged.Digest = Published, entry, body.Digest
	m.ix.SetSeed(stream, entry)
	m.result.IndexChanged = m.result.IndexChanged || entry != old
	return merged, nil
}

// whySeedStays says why a published seed is not replaced by one of this coverage, whatever its events are.
// If it may be replaced, why is "".
func (m *merger) whySeedStays(ctx context.Context, old Seed, offered Coverage) (_ Outcome, why string, err error) {
	switch published := old.Coverage; {
	case offered.ToBlock < published.ToBlock:
		const endsLower = "the published seed reaches block %d, and this one only block %d"
		return LeftOut, fmt.Sprintf(endsLower, published.ToBlock, offered.ToBlock), nil
	case offered.FromBlock > published.FromBlock:
		const startsLater = "the published seed starts at block %d, and this one only at block %d"
		why = fmt.Sprintf(startsLater, published.FromBlock, offered.FromBlock)
		m.warn(SeedLeftOut, "%s. `efgit rebuild` makes a database that has the earlier logs.", why)
		return LeftOut, why, nil
	case m.younger(old.Saved(), m.rules.SeedEvery):
		present, err := m.site.Has(ctx, old.Body)
		if err != nil || present {
			return Skipped, "the published seed is younger than --seed-every", err
		}
	}
	return Unchanged, "", nil
}

// warnOfWithdrawnEvents tells of a seed that extends the newest withdrawn one.
// It is no refusal, because a rollback withdraws later seeds even if only the rows were wrong.
func (m *merger) warnOfWithdrawnEvents(ctx context.Context, o SeedOffer, old Seed, oldIsGood bool) error {
	newest := m.ledger.NewestWithdrawnSeed(o.Entry.Stream)
	if newest == nil || o.Witness == nil || m.rules.Correct {
		return nil
	}
	if oldIsGood && old.Coverage.ToBlock >= newest.Entry.Coverage.ToBlock {
		return nil
	}
	verdicts, err := o.Witness.Judge(ctx, []Claim[Seed]{*newest})
	if err == nil && verdicts[0] == Agrees {
		const message = "the seed has all the events of the withdrawn seed %s, through block %d. " +
			"If those were wrong, index the stream again and publish it with --correct."
		m.warn(Withdrawn, message, format.Short(newest.Entry.ContentHash), newest.Entry.Coverage.ToBlock)
	}
	return err
}
