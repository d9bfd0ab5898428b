package gitlayout

import (
	"context"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/layout"
	"github.com/efgit/efgit/internal/ledger"
)

// A Review is what one push of a preview was compared with, and how it differs.
type Review struct {
	Baseline   string         // production's generation; "" if there was none
	Entry      index.Snapshot // the baseline's
	Comparison []byte         // published beside the preview's index
}

// planPreview merges an offer into a preview, and records what the push was: its head,
// its review, and what its database says of production. Any of those may change although no entry does.
func (p *publisher) planPreview(ctx context.Context, offered tipOffer, rules index.Rules) ([]commit, error) {
	replaceable, err := p.hasFaultyEntry(ctx, offered.offer)
	if err != nil {
		return nil, err
	}
	if replaceable {
		rules.Correct, rules.AllowOlder = true, true
	}
	if err := p.merge(ctx, offered, rules); err != nil {
		return nil, err
	}
	head := offered.head
	if head == nil {
		head = ledger.HeadOf(offered.offer)
	}
	headMoved := p.recordHead(head)
	if p.done.Outcome == index.Skipped && !headMoved && !p.hasNewBaseline() {
		return nil, nil
	}
	if err := p.recordChecks(ctx, offered.offer); err != nil {
		return nil, err
	}
	if err := p.recordReview(ctx, headMoved); err != nil {
		return nil, err
	}
	if err := p.warnOfFaults(ctx); err != nil {
		return nil, err
	}
	commits := p.commits(event{Action: ActionPreview})
	if len(commits) > 0 {
		p.done.Outcome = index.Published
	}
	return commits, nil
}

// hasNewBaseline reports whether the push was compared with another generation than the one before it.
func (p *publisher) hasNewBaseline() bool {
	review, recorded := p.options.Review, p.ledger.Preview.Baseline
	if review == nil || review.Baseline == "" {
		return false
	}
	return recorded == nil || recorded.Generation != review.Baseline
}

// hasFaultyEntry reports whether an offer would replace an entry that is known to be wrong.
// The next push must be able to mend a preview, and need not continue such an entry.
func (p *publisher) hasFaultyEntry(ctx context.Context, offer index.Offer) (bool, error) {
	faults, err := p.tip.previewFaults(ctx, p.oldEntries, p.ledger.Preview)
	for _, o := range offer.Snapshots {
		if _, faulty := faults[o.Generation]; faulty {
			return true, err
		}
	}
	for _, o := range offer.Seeds {
		if _, faulty := faults[o.Entry.Stream]; faulty {
			return true, err
		}
	}
	return false, err
}

// recordHead notes the head, and where each snapshot came from. It reports whether the head is another than before.
func (p *publisher) recordHead(head *ledger.Head) (moved bool) {
	preview := p.ledger.Preview
	if head != nil && (preview.Head == nil || *preview.Head != *head) {
		preview.Head, moved = head, true
	}
	if moved && head.Processor != "" {
		preview.Streams[head.Processor] = head.Stream
	}
	for _, merged := range p.done.Snapshots {
		origin := preview.Generations[merged.Key]
		if merged.Outcome == index.Published {
			origin.Size = merged.Body.Size
		}
		if merged.Outcome == index.Published || moved && merged.Key == head.Generation {
			origin.SourceCommit = p.tip.b.options.SourceCommit
			preview.Generations[merged.Key] = origin
		}
	}
	return moved
}

// recordReview writes the baseline and the comparison. A push with no review
// removes those of the push before it, which no longer describe the preview.
func (p *publisher) recordReview(ctx context.Context, headMoved bool) error {
	review, file := p.options.Review, p.pathOf(layout.ComparisonName)
	if review == nil && p.done.Outcome != index.Published && !headMoved {
		return nil
	}
	if review == nil {
		review = new(Review)
	}
	stored, err := p.tip.blob(ctx, file)
	switch {
	case err != nil:
		return err
	case review.Comparison == nil && !stored.IsZero():
		p.files.edits = append(p.files.edits, edit{path: file})
	case review.Comparison != nil && stored != plumbing.ComputeHash(plumbing.BlobObject, review.Comparison):
		p.files.edits = append(p.files.edits, write(file, review.Comparison))
	}
	return p.recordBaseline(ctx, review)
}

func (p *publisher) recordBaseline(ctx context.Context, review *Review) error {
	preview := p.ledger.Preview
	if review.Baseline == "" {
		preview.Baseline = nil
		return nil
	}
	if old := preview.Baseline; old != nil && old.Generation == review.Baseline && old.Entry == review.Entry {
		return nil
	}
	production, err := p.tip.entries(ctx, "")
	if err != nil && format.Reason(err) == "" {
		return err
	}
	preview.Baseline = &ledger.Baseline{Generation: review.Baseline, Entry: review.Entry}
	if production.bySlot[slot{digest: review.Baseline}].contentHash() == review.Entry.ContentHash {
		preview.Baseline.Commit = p.tip.Commit()
	}
	return nil
}
