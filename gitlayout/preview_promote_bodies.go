package gitlayout

import (
	"context"
	"path"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/ledger"
	"github.com/efgit/efgit/verify"
)

// takeEntry verifies the body of one of the preview's entries, and offers it to production.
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
		const message = "the preview was not compared with the withdrawn snapshot of %s at cut %d"
		p.warn(index.NotCompared, message, e.slot, newest.Cut)
	}
}

// takeBundle offers the preview's copy of a bundle, if it has one.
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
