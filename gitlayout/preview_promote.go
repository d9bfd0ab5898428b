package gitlayout

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/identity"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/ledger"
	"github.com/efgit/efgit/internal/unsound"
	"github.com/efgit/efgit/verify"
)

// The reasons for which an entry cannot pass between production and a preview.
const (
	NotPreviewed     = "not-previewed"
	NothingToPreview = "nothing-to-preview"
	UnsoundBody      = unsound.Reason
)

// abandonedStream is the reason of a warning that a bundle was also previewed on a stream that is not promoted.
const abandonedStream = "abandoned-stream"

const promotionFix = "Push the preview again from a good database. " +
	"If it is production that is wrong, run `efgit publish --correct`."

// Promote makes the snapshot of a bundle's latest push production's entry, with the seed
// of its stream and the bundle if the preview has them. It verifies the bodies, and
// uploads none. If production has a later cut the outcome is unchanged. The page may be nil.
//
// It refuses a preview that contradicts production as [index.Contradicts],
// and one whose state production has withdrawn as [index.Withdrawn].
func (b *Branch) Promote(
	ctx context.Context,
	preview string,
	bundle []byte,
	page index.Page,
	o PublishOptions,
) (*Publication, error) {
	if err := CheckPreviewName(preview); err != nil {
		return nil, err
	}
	o.Preview = nil
	var p *promoter
	done, err := b.publish(ctx, o, func(ctx context.Context, tip *Tip) (tipOffer, error) {
		p = &promoter{tip: tip, preview: preview}
		p.offer.Page = page
		p.event = event{Action: ActionPromote, Target: preview}
		err := p.stage(ctx, identity.Processor(bundle))
		return p.tipOffer, err
	})
	if err != nil {
		return nil, err
	}
	done.Warnings = append(done.Warnings, p.warnings...)
	return done, nil
}

// A promoter stages one attempt to promote.
type promoter struct {
	tipOffer
	tip      *Tip
	preview  string
	warnings []format.Warning

	previewed, production entries
	ledger                *ledger.Ledger // the preview's
	faults                map[string]format.Warning
	productionsLedger     *ledger.Ledger
}

func (p *promoter) read(ctx context.Context) error {
	ix, err := p.tip.Index(ctx, p.preview)
	if errors.Is(err, fs.ErrNotExist) {
		return p.tip.b.noPreview(p.preview)
	}
	if err != nil {
		return err
	}
	p.previewed = entriesOf(ix)
	// A ledger that cannot be read may have said that the preview contradicts production, so it stops the promotion.
	p.ledger, err = p.tip.ledger(ctx, p.preview)
	if err != nil {
		return err
	}
	p.faults, err = p.tip.previewFaults(ctx, p.previewed, p.ledger.EnsurePreview())
	if err != nil {
		return err
	}
	p.productionsLedger, err = p.tip.ledger(ctx, "")
	if err != nil {
		return err
	}
	p.production, err = p.tip.entries(ctx, "")
	return err
}

func (p *promoter) stage(ctx context.Context, processor string) error {
	if err := p.read(ctx); err != nil {
		return err
	}
	e, found := p.choose(processor)
	if !found {
		return format.Refuse(NotPreviewed, "preview %s has no snapshot of processor %s", p.preview, processor).
			Suggest("The next `efgit publish` from a database folded with this bundle gives it an entry.").
			With("processor", processor)
	}
	_, held := p.productionsLedger.Holds[e.slot.digest]
	if !held {
		if err := p.refusalOf(e); err != nil {
			return err
		}
	}
	if held || p.production.bySlot[e.slot].cut() > e.cut() {
		// The merge refuses the first and leaves out the second, and makes neither's body.
		p.offer.Snapshots = []index.SnapshotOffer{{Generation: e.slot.digest, Entry: e.snapshot, Optional: !held}}
		return nil
	}
	if err := p.takeEntry(ctx, e); err != nil {
		return err
	}
	seed, hasSeed := p.previewed.bySlot[slot{seed: true, digest: e.snapshot.Stream}]
	if hasSeed && seed.cut() > p.production.bySlot[seed.slot].cut() {
		if err := p.refusalOf(seed); err != nil {
			return err
		}
		if err := p.takeEntry(ctx, seed); err != nil {
			return err
		}
	}
	return p.takeBundle(ctx, processor)
}

// choose returns the snapshot of a processor's latest push, and warns of those on other streams.
func (p *promoter) choose(processor string) (chosen entry, found bool) {
	var own []entry
	for _, e := range p.previewed.list {
		if e.snapshot.Processor == processor {
			own = append(own, e)
		}
	}
	// An older release recorded no stream, and then the snapshot that was saved last is the latest push's.
	stream, recorded := p.ledger.Preview.Streams[processor]
	for _, e := range own {
		isLater := !e.snapshot.Saved().Before(chosen.snapshot.Saved())
		if recorded && e.snapshot.Stream == stream || !recorded && isLater {
			chosen, found = e, true
		}
	}
	for _, e := range own {
		if e.slot != chosen.slot {
			const message = "%s is not promoted: a later push moved this bundle from its stream %s to another"
			p.warn(abandonedStream, message, e.slot, e.snapshot.Stream)
		}
	}
	return chosen, found
}

// refusalOf refuses an entry with a fault, unless production has since taken that very body.
func (p *promoter) refusalOf(e entry) error {
	fault, faulty := p.faults[e.slot.digest]
	if !faulty || p.production.bySlot[e.slot].contentHash() == e.contentHash() {
		return nil
	}
	return format.Refuse(fault.Reason, "preview %s cannot be promoted: %s", p.preview, fault.Message).
		Suggest(promotionFix).
		With("preview", p.preview)
}

func (p *promoter) takeEntry(ctx context.Context, e entry) error {
	if err := p.tip.checkBody(ctx, p.preview, e); err != nil {
		return err
	}
	key, contentHash := e.slot.digest, e.contentHash()
	site, limits := p.tip.Site(p.preview), p.tip.b.options.Limits
	digest, err := p.digestOf(ctx, e)
	if err != nil {
		return err
	}
	if err := p.take(ctx, p.tip, p.preview, e, digest); err != nil {
		return err
	}
	check := p.ledger.Preview.CheckOf(key, contentHash)
	if e.slot.seed {
		p.offer.Seeds[0].Witness = previewedSeed{verify.SeedWitness(site, e.seed, limits), check}
		return nil
	}
	body := verify.SnapshotWitness(e.snapshot, func() (string, error) { return digest, nil }, limits)
	p.offer.Snapshots[0].Witness = previewedSnapshot{body, e.snapshot, site, check, limits}
	p.warnOfWithdrawal(e, check)
	return nil
}

// digestOf reads an entry's body if the preview's ledger has no digest, as when an older release wrote it.
func (p *promoter) digestOf(ctx context.Context, e entry) (string, error) {
	if digest := p.ledger.DigestOf(e.slot.digest, e.contentHash()); digest != "" {
		return digest, nil
	}
	body := verify.BodyOf(p.tip.Site(p.preview), e.body(), e.contentHash())
	if e.slot.seed {
		return verify.SeedDigest(ctx, body, p.tip.b.options.Limits)
	}
	return verify.SnapshotDigest(ctx, body, p.tip.b.options.Limits)
}

// warnOfWithdrawal warns of a preview that may come from the database that was rolled back.
// Such a database agrees with the restored entry, and only the withdrawn snapshot can give it away.
func (p *promoter) warnOfWithdrawal(e entry, check ledger.Check) {
	newest := p.productionsLedger.Withdrawals[e.slot.digest].Newest
	restored := p.production.bySlot[e.slot]
	if newest == nil || restored.cut() >= newest.Cut || restored.cut() == e.cut() {
		return
	}
	isJudgedByBody := e.snapshot.TakenAt.Number <= newest.Cut && newest.Cut <= e.cut()
	if !isJudgedByBody && check.Cleared != newest.ContentHash {
		p.warn(
			index.NotCompared,
			"the preview was not compared with the withdrawn snapshot of %s at cut %d",
			e.slot,
			newest.Cut,
		)
	}
}

func (p *promoter) warn(reason, message string, args ...any) {
	p.warnings = append(p.warnings, format.Warning{Reason: reason, Message: fmt.Sprintf(message, args...)})
}

func (p *promoter) takeBundle(ctx context.Context, processor string) error {
	b := p.tip.b
	file, present, err := p.tip.Site(p.preview).Locate(ctx, index.BundleBody.Name(processor))
	if err != nil || !present {
		return err
	}
	bundle := stored{path: path.Join(b.layout.Dir(p.preview), file)}
	bundle.blob, err = p.tip.blob(ctx, bundle.path)
	if err != nil {
		return err
	}
	sound, err := b.hashesToName(ctx, bundle)
	if err != nil {
		return err
	}
	if !sound {
		return format.Refuse(UnsoundBody, "%s does not hash to its name", bundle.path).
			Suggest("`efgit restore` repairs it.")
	}
	content, err := b.fileOf(ctx, bundle)
	p.offer.Bundles = append(p.offer.Bundles, content)
	p.reuse(bundle)
	return err
}
