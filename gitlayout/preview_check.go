package gitlayout

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/ledger"
)

// recordChecks notes in a preview's ledger what production would say to the push's database.
// Without that, promoting would be a way past the checks that every publication must pass.
func (p *publisher) recordChecks(ctx context.Context, offer index.Offer) error {
	wasMade := func(outcome index.Outcome) bool { return outcome == index.Published || outcome == index.Unchanged }
	for i, merged := range p.done.Snapshots {
		o := offer.Snapshots[i]
		if o.Witness == nil || !wasMade(merged.Outcome) {
			continue
		}
		alone := index.Offer{Snapshots: []index.SnapshotOffer{o}}
		e := entry{slot: slot{digest: merged.Key}, snapshot: merged.Entry}
		if err := p.recordCheck(ctx, e, alone); err != nil {
			return err
		}
	}
	for i, merged := range p.done.Seeds {
		o := offer.Seeds[i]
		if o.Witness == nil || !wasMade(merged.Outcome) {
			continue
		}
		alone := index.Offer{Seeds: []index.SeedOffer{o}}
		e := entry{slot: slot{seed: true, digest: merged.Key}, seed: merged.Entry}
		if err := p.recordCheck(ctx, e, alone); err != nil {
			return err
		}
	}
	return nil
}

// recordCheck merges one entry's offer into a draft of production, which it then drops.
func (p *publisher) recordCheck(ctx context.Context, e entry, alone index.Offer) error {
	checks, key := p.ledger.Preview.Checks, e.slot.digest
	if checks[key].ContentHash != e.contentHash() {
		delete(checks, key)
	}
	production, err := p.tip.draft(ctx, "")
	if format.Reason(err) != "" {
		return nil // nothing can be promoted into a damaged production
	}
	if err != nil {
		return err
	}
	theirs, exists := production.oldEntries.bySlot[e.slot]
	if !exists {
		return nil
	}
	check := ledger.Check{ContentHash: e.contentHash(), Production: theirs.contentHash()}
	rules := index.Rules{Now: p.options.Rules.Now, Ledger: production}
	result, err := production.index.Merge(ctx, alone, p.tip.Site(""), rules)
	switch reason := format.Reason(err); {
	case reason == index.Contradicts || reason == index.Withdrawn:
		check.Reason, check.Contradiction = reason, format.Explain(err).Problem
		checks[key] = check
	case err != nil && reason != index.OlderCut:
		return err
	case err == nil && wasCompared(result):
		if newest := production.ledger.Withdrawals[key].Newest; newest != nil && newest.Cut <= e.cut() {
			check.Cleared = newest.ContentHash
		}
		checks[key] = check
	}
	return nil
}

func wasCompared(alone *index.Result) bool {
	if len(alone.Snapshots) > 0 {
		return alone.Snapshots[0].Compared
	}
	return alone.Seeds[0].Compared
}

// warnOfFaults warns of what is wrong with the entries that this push offered.
func (p *publisher) warnOfFaults(ctx context.Context) error {
	faults, err := p.tip.previewFaults(ctx, entriesOf(p.index), p.ledger.Preview)
	head := p.ledger.Preview.Head
	for _, key := range slices.Sorted(maps.Keys(faults)) {
		if head != nil && (key == head.Generation || key == head.Stream) {
			p.done.Warnings = append(p.done.Warnings, faults[key])
		}
	}
	return err
}

// previewFaults returns why production would not take each of a preview's entries, by generation or stream.
func (t *Tip) previewFaults(
	ctx context.Context,
	in entries,
	preview *ledger.Preview,
) (map[string]format.Warning, error) {
	withdrawn, err := t.withdrawnIfReadable(ctx)
	if err != nil {
		return nil, err
	}
	faults := map[string]format.Warning{}
	for _, e := range in.list {
		if fault, faulty := faultOf(e, preview.CheckOf(e.slot.digest, e.contentHash()), withdrawn); faulty {
			faults[e.slot.digest] = fault
		}
	}
	return faults, nil
}

func faultOf(e entry, check ledger.Check, withdrawn ledger.List) (fault format.Warning, faulty bool) {
	continuesWithdrawn := withdrawn[check.Production]
	switch {
	case withdrawn[e.contentHash()]:
		const message = "for %s the preview names the body %s, which production has withdrawn"
		fault.Reason, fault.Message = index.Withdrawn, fmt.Sprintf(message, e.slot, format.Short(e.contentHash()))
	case check.Reason == "" && continuesWithdrawn:
		const message = "for %s the preview's database agreed with the body %s, which production has since withdrawn"
		fault.Reason, fault.Message = index.Withdrawn, fmt.Sprintf(message, e.slot, format.Short(check.Production))
	// To contradict a withdrawn state is no fault.
	case check.Reason == index.Withdrawn || check.Reason != "" && !continuesWithdrawn:
		fault.Reason, fault.Message = check.Reason, "production would refuse the preview's database: "+check.Contradiction
	default:
		return fault, false
	}
	return fault, true
}

// withdrawnIfReadable returns no bodies if production's ledger is damaged, which must not stop a preview.
func (t *Tip) withdrawnIfReadable(ctx context.Context) (ledger.List, error) {
	var list ledger.List
	production, err := t.ledger(ctx, "")
	if err == nil {
		list, err = t.withdrawn(ctx, production)
	}
	if format.Reason(err) != "" {
		return nil, nil
	}
	return list, err
}
