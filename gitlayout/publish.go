package gitlayout

import (
	"cmp"
	"context"
	"path"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/ledger"
)

// PublishOptions are the choices of one publication.
type PublishOptions struct {
	Rules       index.Rules // the branch supplies Held and Ledger, and Now if that is zero
	MaxFileSize int64       // refuse a larger body; 0 for no limit
	MaxSiteSize int64       // refuse to store more bytes of bodies in all; 0 for no limit
	Preview     *Preview    // nil for production
	Review      *Review     // of a preview; may be nil
	// Labels are pointed at the offer's generation, even if the offer is unchanged or skipped. Only production has labels.
	Labels []string
}

// A Publication is what became of an offer.
type Publication struct {
	*index.Result
	Commit     string      // the final commit; "" if there is none, and on a dry run
	Index      string      // the index's path on the branch
	Stored     int64       // bytes of bodies on the branch, previews included; 0 unless bodies were added
	Correction *Correction // nil unless the rules said to correct production

	room *room // nil unless bodies were added
}

// Publish merges an offer into the index: one commit adds the bodies, a final one
// changes the index and nothing else, and one push carries both.
//
// With [index.Rules.Correct] it also ends the generation's hold. It withdraws its snapshots and its stream's
// seeds back to the newest that the offer's database agrees with, and any earlier one whose digest differs.
func (b *Branch) Publish(ctx context.Context, offer index.Offer, o PublishOptions) (*Publication, error) {
	return b.publish(ctx, o, func(context.Context, *Tip) (tipOffer, error) { return tipOffer{offer: offer}, nil })
}

// A tipOffer is an offer as it is made at one tip, and how to commit it.
type tipOffer struct {
	offer index.Offer
	event event                    // with no action, a plain publication
	blobs map[string]plumbing.Hash // by name, the offered bodies that the repository has already
	head  *ledger.Head             // a preview's, if the offer does not tell it
}

// publish carries every act that merges entries. What is offered may depend on the tip.
func (b *Branch) publish(
	ctx context.Context,
	o PublishOptions,
	offerAt func(context.Context, *Tip) (tipOffer, error),
) (*Publication, error) {
	if err := o.check(); err != nil {
		return nil, err
	}
	if o.Rules.Now.IsZero() {
		o.Rules.Now = b.options.Now()
	}
	var p *publisher
	written, err := b.apply(ctx, func(ctx context.Context, tip *Tip) (_ []commit, err error) {
		p, err = newPublisher(ctx, tip, o)
		if err != nil {
			return nil, err
		}
		offered, err := offerAt(ctx, tip)
		if err != nil {
			return nil, err
		}
		return p.plan(ctx, offered)
	})
	if err != nil {
		return nil, err
	}
	p.done.Commit, p.done.Index = written.Commit, b.layout.Index(p.preview)
	return &p.done, nil
}

func (o PublishOptions) check() error {
	for _, label := range o.Labels {
		if err := ledger.CheckLabel(label); err != nil {
			return err
		}
	}
	if o.Preview == nil {
		return nil
	}
	if len(o.Labels) > 0 {
		return format.Refuse(format.Usage, "a preview has no labels")
	}
	return CheckPreviewName(o.Preview.Name)
}

// A publisher plans one attempt.
type publisher struct {
	*draft
	options PublishOptions
	done    Publication
}

func newPublisher(ctx context.Context, tip *Tip, o PublishOptions) (*publisher, error) {
	if o.Preview == nil {
		d, err := tip.draft(ctx, "")
		return &publisher{draft: d, options: o}, err
	}
	d, err := tip.draft(ctx, o.Preview.Name)
	if err != nil {
		return nil, err
	}
	return &publisher{draft: d, options: o}, claimLedger(d.ledger, *o.Preview)
}

func (p *publisher) plan(ctx context.Context, offered tipOffer) ([]commit, error) {
	rules := p.options.Rules
	rules.Ledger, rules.Held = p.draft, map[string]bool{}
	for generation := range p.ledger.Holds {
		rules.Held[generation] = true
	}
	if p.preview != "" {
		return p.planPreview(ctx, offered, rules)
	}
	if err := p.merge(ctx, offered, rules); err != nil {
		return nil, err
	}

	final := offered.event
	if err := p.label(offered.offer, &final); err != nil {
		return nil, err
	}
	if rules.Correct {
		if err := p.correctAll(ctx, offered.offer, &final); err != nil {
			return nil, err
		}
	}
	final.Action = cmp.Or(final.Action, p.action(final))
	return p.commits(final), nil
}

// merge merges an offer into the draft.
func (p *publisher) merge(ctx context.Context, offered tipOffer, rules index.Rules) error {
	result, err := p.index.Merge(ctx, offered.offer, p.tip.Site(p.preview), rules)
	if err != nil {
		return err
	}
	p.done.Result = result
	if err := p.checkRoom(ctx); err != nil {
		return err
	}
	return p.addMerged(offered.blobs)
}

// action names a commit for the log, even if it changes only the ledger.
func (p *publisher) action(final event) string {
	switch {
	case p.done.Outcome == index.Published:
		return ActionPublish
	case final.Corrected:
		return ActionWithdraw
	}
	return ActionLabel
}

// addMerged adds the merge's files to the draft, and the digests of its entries to the ledger.
func (p *publisher) addMerged(blobs map[string]plumbing.Hash) error {
	previous := map[string]*ledger.Shared{} // by the path of the new body
	keys := map[string]string{}
	note := func(e entry, digest string) {
		key := e.slot.digest
		keys[e.body()] = key
		if known := p.ledger.Digests[key]; known.ContentHash == p.oldEntries.bySlot[e.slot].contentHash() {
			previous[e.body()] = known.Shared
		}
		p.noteDigest(e, digest)
	}
	for _, merged := range p.done.Snapshots {
		if merged.Outcome == index.Published {
			note(entry{slot: slot{digest: merged.Key}, snapshot: merged.Entry}, merged.Digest)
		}
	}
	for _, merged := range p.done.Seeds {
		if merged.Outcome == index.Published {
			note(entry{slot: slot{seed: true, digest: merged.Key}, seed: merged.Entry}, merged.Digest)
		}
	}

	for _, body := range p.done.Bodies {
		e := edit{path: p.pathOf(body.Path), blob: blobs[path.Base(body.Path)]}
		if e.blob.IsZero() {
			e.content = &body
		}
		if e.content != nil && body.Shared.Length > 0 {
			var err error
			e.object, err = p.share(keys[body.Path], body, previous[body.Path])
			if err != nil {
				return err
			}
		}
		p.addBody(e, body.Size)
	}
	p.addFiles(p.done.Page)
	return nil
}
