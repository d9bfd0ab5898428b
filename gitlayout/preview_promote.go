package gitlayout

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/identity"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/ledger"
	"github.com/efgit/efgit/verify"
)

// The reasons for which an entry cannot pass between production and a preview.
const (
	NotPreviewed     = "not-previewed"
	NothingToPreview = "nothing-to-preview"
	UnsoundBody      = verify.UnsoundBody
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
	if held {
		p.offerWithoutBody(e, false) // the merge refuses it
		return nil
	}
	if err := p.refusalOf(e); err != nil {
		return err
	}
	if p.production.bySlot[e.slot].cut() > e.cut() {
		p.offerWithoutBody(e, true) // the merge leaves it out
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

// offerWithoutBody offers a snapshot that production will not take, so that the merge says why.
func (p *promoter) offerWithoutBody(e entry, optional bool) {
	p.offer.Snapshots = []index.SnapshotOffer{{Generation: e.slot.digest, Entry: e.snapshot, Optional: optional}}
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
		isLatest := e.snapshot.Stream == stream
		if !recorded {
			isLatest = !e.snapshot.Saved().Before(chosen.snapshot.Saved())
		}
		if isLatest {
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

func (p *promoter) warn(reason, message string, args ...any) {
	p.warnings = append(p.warnings, format.Warning{Reason: reason, Message: fmt.Sprintf(message, args...)})
}
