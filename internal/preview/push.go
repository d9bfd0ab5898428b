package preview

import (
	"cmp"
	"context"
	"slices"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/layout"
	"github.com/efgit/efgit/internal/ledger"
	"github.com/efgit/efgit/internal/merge"
	"github.com/efgit/efgit/internal/publication"
	"github.com/efgit/efgit/verify"
)

// A Push is what one run gives a preview.
type Push struct {
	ID      ID
	Offer   index.Offer
	Options gitlayout.PublishOptions
	// Borrow, unless it is nil, is a generation that has no database. The preview gets, with no upload,
	// production's snapshot of it and production's seed of its stream, beside the rest of the offer.
	Borrow *ledger.Head
	Review *Review // may be nil
}

// A Review is what one push was compared with, and how it differs.
type Review struct {
	Baseline   string         // production's generation; "" if there was none
	Entry      index.Snapshot // the baseline's
	Comparison []byte         // published beside the preview's index
}

// Publish merges an offer into a preview, and records what the push was: its head, its review,
// and what its database says of production. Any of those may change although no entry does.
func Publish(ctx context.Context, b *gitlayout.Branch, push Push) (*gitlayout.Publication, error) {
	if err := layout.CheckPreviewName(push.ID.Name); err != nil {
		return nil, err
	}
	var p *pusher
	written, err := b.Revise(ctx, push.ID.Name, func(d *gitlayout.Draft) ([]gitlayout.Commit, error) {
		p = &pusher{Push: push, draft: d, facts: d.Ledger.EnsurePreview()}
		return p.plan(ctx)
	})
	if err != nil {
		return nil, err
	}
	p.done.Written = written
	if written.Changed {
		p.done.Outcome = index.Published
	}
	return p.done, nil
}

// A pusher plans one attempt.
type pusher struct {
	Push
	draft      *gitlayout.Draft
	facts      *ledger.Preview
	production publication.State
	done       *gitlayout.Publication
}

func (p *pusher) plan(ctx context.Context) (_ []gitlayout.Commit, err error) {
	if err := p.ID.checkOwner(p.facts.SourceRepo); err != nil {
		return nil, err
	}
	p.facts.Name = p.ID.Name
	p.facts.SourceRepo, p.facts.PR = cmp.Or(p.ID.SourceRepo, p.facts.SourceRepo), cmp.Or(p.ID.PR, p.facts.PR)
	p.production, err = p.draft.Tip.State(ctx, "")
	if err != nil {
		return nil, err
	}
	head := cmp.Or(p.Borrow, ledger.HeadOf(p.Offer))
	if err := p.merge(ctx, head); err != nil {
		return nil, err
	}
	headMoved := p.recordHead(head)
	if p.done.Outcome == index.Skipped && !headMoved && !p.hasNewBaseline() {
		return nil, nil
	}
	if err := p.recordChecks(ctx); err != nil {
		return nil, err
	}
	if err := p.recordReview(ctx, headMoved); err != nil {
		return nil, err
	}
	faults, err := p.faultsAt(head)
	if err != nil {
		return nil, err
	}
	p.done.Warnings = append(p.done.Warnings, faults...)
	return p.draft.Commits(ctx, gitlayout.Event{Action: gitlayout.ActionPreview, Withdrawn: p.draft.NewlyWithdrawn()})
}

// faultsAt returns why production would not take the draft's snapshot and seed of a head.
func (p *pusher) faultsAt(head *ledger.Head) (found []format.Warning, _ error) {
	faults, err := faultsOf(p.draft.State.Entries(), p.facts, p.production)
	if err != nil || head == nil {
		return nil, err
	}
	for _, key := range []string{head.Generation, head.Stream} {
		if fault, faulty := faults[key]; faulty {
			found = append(found, fault)
		}
	}
	return found, nil
}

func (p *pusher) merge(ctx context.Context, head *ledger.Head) error {
	m := merge.Merge{Offer: p.Offer, Site: borrowingSite{p.draft.Tip.Site(p.ID.Name), p}}
	if p.Borrow != nil {
		if err := p.borrow(ctx, &m.Offer); err != nil {
			return err
		}
	}
	// The next push must be able to mend an entry that is known to be wrong, however far ahead that is.
	faults, err := p.faultsAt(head)
	if err != nil {
		return err
	}
	p.Options.Rules.AllowOlder = p.Options.Rules.AllowOlder || len(faults) > 0
	p.done, err = p.draft.Merge(ctx, m, p.Options)
	if err != nil {
		return err
	}
	// To differ from its own earlier push is what a pull request is for.
	isOwnContradiction := func(w format.Warning) bool { return w.Reason == index.Contradicts }
	p.done.Warnings = slices.DeleteFunc(p.done.Warnings, isOwnContradiction)
	if p.done.Correction != nil && len(p.done.Correction.Withdrawn) == 0 {
		p.done.Correction = nil
	}
	return nil
}

func (p *pusher) borrow(ctx context.Context, offer *index.Offer) error {
	generation, stream := p.Borrow.Generation, p.Borrow.Stream
	for _, key := range []string{generation, stream} {
		if entry := p.production.Line(key).Entry; entry.Exists() {
			if err := offerStored(ctx, offer, p.draft, "", entry); err != nil {
				return err
			}
		}
	}
	if len(offer.Snapshots)+len(offer.Seeds) > 0 {
		return nil
	}
	const problem = "production has no snapshot of generation %s, and no seed of its stream %s"
	return format.Refuse(NothingToPreview, problem, generation, stream).
		Suggest("Fold with this bundle and pass --db, or publish production with --seed.").
		With("generation", generation).
		With("stream", stream)
}

// A borrowingSite is a preview that names production's copy of a body, unless production has withdrawn it.
type borrowingSite struct {
	index.Site
	*pusher
}

func (s borrowingSite) Locate(ctx context.Context, name string) (string, bool, error) {
	own, present, err := s.Site.Locate(ctx, name)
	if err != nil || present {
		return own, present, err
	}
	theirs, present, err := s.draft.Tip.Site("").Locate(ctx, name)
	if err != nil || !present {
		return own, false, err
	}
	withdrawn, err := s.production.IsWithdrawn(index.Revision{ContentHash: index.HashOf(name)})
	if withdrawn {
		return own, false, err
	}
	return publication.ToProduction + theirs, true, err
}

// offerStored offers a draft the entry of another folder, with the blob that it names.
func offerStored(ctx context.Context, offer *index.Offer, d *gitlayout.Draft, folder string, entry index.Entry) error {
	b := d.Tip.Branch
	body, err := d.Tip.BodyOf(ctx, folder, entry.Body())
	if err != nil {
		return err
	}
	if index.HashOf(body.Path) == "" || body.Blob.IsZero() {
		return format.Refuse(verify.UnsoundBody, "the body of %s, %s, is not on the branch", entry, entry.Body()).
			Suggest("`efgit verify` says more.")
	}
	d.Reuse(body)
	witness := verify.WitnessOf(d.Tip.Site(folder), entry, b.Options.Limits)
	makeFile := func(ctx context.Context) (index.File, error) {
		file, err := b.Content(ctx, body)
		if err == nil {
			file.Digest, err = witness.Digest(ctx)
		}
		return file, err
	}
	if !entry.IsSeed {
		o := index.SnapshotOffer{Generation: entry.Key, Entry: entry.Snapshot, Make: makeFile, Witness: witness}
		offer.Snapshots = append(offer.Snapshots, o)
		return nil
	}
	makeSeed := func(ctx context.Context) (index.File, int64, error) {
		file, err := makeFile(ctx)
		return file, entry.Seed.Events, err
	}
	offer.Seeds = append(offer.Seeds, index.SeedOffer{Entry: entry.Seed, Make: makeSeed, Witness: witness})
	return nil
}
