package preview

import (
	"cmp"
	"context"
	"fmt"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/layout"
	"github.com/efgit/efgit/internal/ledger"
	"github.com/efgit/efgit/internal/merge"
	"github.com/efgit/efgit/internal/publication"
)

// recordHead notes the head, and where each snapshot came from. It reports whether the head is another than before.
func (p *pusher) recordHead(head *ledger.Head) (moved bool) {
	if head != nil && (p.facts.Head == nil || *p.facts.Head != *head) {
		p.facts.Head, moved = head, true
	}
	if moved && head.Processor != "" {
		p.facts.Streams[head.Processor] = head.Stream
	}
	for _, merged := range p.done.Snapshots {
		origin := p.facts.Generations[merged.Key]
		if merged.Outcome == index.Published {
			origin.Size = merged.Body.Size
		}
		if merged.Outcome == index.Published || moved && merged.Key == head.Generation {
			origin.SourceCommit = p.draft.Tip.Branch.Options.SourceCommit
			p.facts.Generations[merged.Key] = origin
		}
	}
	return moved
}

// hasNewBaseline reports whether the push was compared with another generation than the one before it.
func (p *pusher) hasNewBaseline() bool {
	if p.Review == nil || p.Review.Baseline == "" {
		return false
	}
	return p.facts.Baseline == nil || p.facts.Baseline.Generation != p.Review.Baseline
}

// recordReview writes the baseline and the comparison. A push with no review
// removes those of the push before it, which no longer describe the preview.
func (p *pusher) recordReview(ctx context.Context, headMoved bool) error {
	if p.Review == nil && p.done.Outcome != index.Published && !headMoved {
		return nil
	}
	review, file := cmp.Or(p.Review, new(Review)), p.draft.PathOf(layout.ComparisonName)
	switch old := p.facts.Baseline; {
	case review.Baseline == "":
		p.facts.Baseline = nil
	case old == nil || old.Generation != review.Baseline || old.Entry != review.Entry:
		p.facts.Baseline = &ledger.Baseline{Generation: review.Baseline, Entry: review.Entry}
		if p.production.Line(review.Baseline).Entry.ContentHash() == review.Entry.ContentHash {
			p.facts.Baseline.Commit = p.draft.Tip.Commit()
		}
	}
	if review.Comparison == nil {
		return p.draft.Remove(ctx, file, 0)
	}
	return p.draft.WriteFile(ctx, file, review.Comparison)
}

// recordChecks notes what production would say to the push's database, so that a reviewer knows before the merge.
func (p *pusher) recordChecks(ctx context.Context) error {
	for i, o := range p.Offer.Snapshots {
		alone := index.Offer{Snapshots: []index.SnapshotOffer{o}}
		if err := p.recordCheck(ctx, o.Generation, p.done.Snapshots[i].Outcome, alone); err != nil {
			return err
		}
	}
	for i, o := range p.Offer.Seeds {
		alone := index.Offer{Seeds: []index.SeedOffer{o}}
		if err := p.recordCheck(ctx, o.Entry.Stream, p.done.Seeds[i].Outcome, alone); err != nil {
			return err
		}
	}
	return nil
}

// recordCheck puts one entry's offer before production's rules, and drops the state that comes of it.
func (p *pusher) recordCheck(ctx context.Context, key string, outcome index.Outcome, alone index.Offer) error {
	if outcome == index.Skipped || outcome == index.LeftOut {
		return nil
	}
	ours, theirs := p.draft.State.Line(key).Entry, p.production.Line(key).Entry
	if p.facts.Checks[key].ContentHash != ours.ContentHash() {
		delete(p.facts.Checks, key)
	}
	if !theirs.Exists() {
		return nil
	}
	check := ledger.Check{ContentHash: ours.ContentHash(), Production: theirs.ContentHash()}
	m := merge.Merge{Offer: alone, Site: p.draft.Tip.Site(""), Limits: p.draft.Tip.Branch.Options.Limits}
	_, result, err := m.Into(ctx, p.production.Release(key))
	switch reason := format.Reason(err); {
	case reason == index.Contradicts || reason == index.Withdrawn:
		check.Reason, check.Contradiction = reason, format.Explain(err).Problem
		p.facts.Checks[key] = check
	case err != nil && reason != publication.OlderCut && reason != index.NotCompared:
		return err
	case err == nil && wasCompared(result):
		p.facts.Checks[key] = check
	}
	return nil
}

func wasCompared(alone *index.Result) bool {
	if len(alone.Snapshots) > 0 {
		return alone.Snapshots[0].Compared
	}
	return alone.Seeds[0].Compared
}

// faultsOf returns why production would not take each of a preview's entries, by generation or stream.
func faultsOf(
	entries []index.Entry,
	facts *ledger.Preview,
	production publication.State,
) (map[string]format.Warning, error) {
	faults := map[string]format.Warning{}
	for _, e := range entries {
		check := facts.CheckOf(e.Key, e.ContentHash())
		withdrawn, err := production.IsWithdrawn(e.Revision())
		if err != nil {
			return nil, err
		}
		continuesWithdrawn, err := production.IsWithdrawn(index.Revision{ContentHash: check.Production})
		if err != nil {
			return nil, err
		}
		fault := format.Warning{Reason: index.Withdrawn}
		switch {
		case withdrawn:
			const message = "for %s the preview names the body %s, which production has withdrawn"
			fault.Message = fmt.Sprintf(message, e, format.Short(e.ContentHash()))
		case check.Reason == "" && continuesWithdrawn:
			const message = "for %s the preview's database agreed with the body %s, which production has since withdrawn"
			fault.Message = fmt.Sprintf(message, e, format.Short(check.Production))
		// To contradict a withdrawn state is no fault.
		case check.Reason == index.Withdrawn || check.Reason != "" && !continuesWithdrawn:
			fault.Reason, fault.Message = check.Reason, "production would refuse the preview's database: "+check.Contradiction
		default:
			continue
		}
		faults[e.Key] = fault
	}
	return faults, nil
}
