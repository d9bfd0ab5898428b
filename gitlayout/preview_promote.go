package gitlayout

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"path"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/identity"
	"github.com/efgit/efgit/format/index"
)

// The reasons for which an entry cannot pass between production and a preview.
const (
	NotPreviewed     = "not-previewed"
	NothingToPreview = "nothing-to-preview"
	UnsoundBody      = "unsound-body"
)

// Borrow makes o.Preview from production alone, with no upload: it gets
// production's snapshot of the generation, or else production's seed of the stream.
// The rest of the offer, such as the bundle or the page, is published with it.
func (b *Branch) Borrow(
	ctx context.Context,
	stream, processor string,
	rest index.Offer,
	o PublishOptions,
) (*Publication, error) {
	generation := identity.Generation(stream, processor)
	return b.publish(ctx, o, func(ctx context.Context, tip *Tip) (delivery, error) {
		production, err := tip.entries(ctx, "")
		if err != nil {
			return delivery{}, err
		}
		d := delivery{offer: rest}
		for _, s := range []slot{{digest: generation}, {seed: true, digest: stream}} {
			if e, ok := production.bySlot[s]; ok {
				if err := d.take(ctx, tip, "", e); err != nil {
					return d, err
				}
			}
		}
		if len(d.blobs) == 0 {
			return d, format.Refuse(NothingToPreview, "production has no snapshot of generation %s, and no seed of its stream %s", generation, stream).
				Suggest("Fold with this bundle and pass --db, or publish production with --seed.").
				With("generation", generation).
				With("stream", stream)
		}
		return d, nil
	})
}

// Promote makes a bundle's previewed snapshot production's entry, with the seed
// of its stream and the bundle if the preview has them. It verifies the bodies, and
// uploads none. If production has a later cut the outcome is unchanged. The page may be nil.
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
	processor := identity.Processor(bundle)
	o.Preview = nil
	return b.publish(ctx, o, func(ctx context.Context, tip *Tip) (delivery, error) {
		d := delivery{offer: index.Offer{Page: page}, event: event{Action: ActionPromote, Target: preview}}
		ix, err := tip.Index(ctx, preview)
		if errors.Is(err, fs.ErrNotExist) {
			return d, b.noPreview(preview)
		} else if err != nil {
			return d, err
		}
		previewed := entriesOf(ix)
		for _, e := range previewed.list {
			if e.snapshot.Processor == processor {
				if err := d.promote(ctx, tip, preview, e, previewed); err != nil {
					return d, err
				}
			}
		}
		if len(d.offer.Snapshots) == 0 {
			return d, format.Refuse(NotPreviewed, "preview %s has no snapshot of processor %s", preview, processor).
				Suggest("The next `efgit publish` from a database folded with this bundle gives it an entry.").
				With("processor", processor)
		}
		return d, nil
	})
}

func (d *delivery) promote(ctx context.Context, tip *Tip, preview string, e entry, previewed entries) error {
	l, err := tip.ledger(ctx, "")
	if err != nil {
		return err
	}
	production, err := tip.entries(ctx, "")
	if err != nil {
		return err
	}
	if _, held := l.Holds[e.slot.digest]; held || production.bySlot[e.slot].cut() > e.cut() {
		// The merge refuses the first and leaves out the second, and makes neither's body.
		d.offer.Snapshots = append(
			d.offer.Snapshots,
			index.SnapshotOffer{Generation: e.slot.digest, Entry: e.snapshot, Optional: !held},
		)
		return nil
	}
	taken := []entry{e}
	if seed, ok := previewed.bySlot[slot{seed: true, digest: e.snapshot.Stream}]; ok &&
		seed.cut() > production.bySlot[seed.slot].cut() {
		taken = append(taken, seed)
	}
	for _, e := range taken {
		if err := tip.checkBody(ctx, preview, e); err != nil {
			return err
		}
		if err := d.take(ctx, tip, preview, e); err != nil {
			return err
		}
	}
	return d.takeBundle(ctx, tip, preview, e.snapshot.Processor)
}

// take offers an entry of one index to another, with the blob that it names.
func (d *delivery) take(ctx context.Context, tip *Tip, preview string, e entry) error {
	body, err := tip.bodyOf(ctx, preview, e)
	if err != nil {
		return err
	}
	if _, _, named := index.ParseName(body.path); !named || body.blob.IsZero() {
		return format.Refuse(UnsoundBody, "the body of %s, %s, is not on the branch", e.slot, e.body()).
			Suggest("`efgit verify` says more.")
	}
	if e.slot.seed {
		d.offer.Seeds = append(
			d.offer.Seeds,
			index.SeedOffer{Entry: e.seed, Make: func(ctx context.Context) (index.File, int64, error) {
				file, err := tip.b.fileOf(ctx, body)
				return file, e.seed.Events, err
			}},
		)
	} else {
		d.offer.Snapshots = append(
			d.offer.Snapshots,
			index.SnapshotOffer{
				Generation: e.slot.digest,
				Entry:      e.snapshot,
				Make: func(ctx context.Context) (index.File, error) {
					return tip.b.fileOf(ctx, body)
				},
			},
		)
	}
	d.reuse(body)
	return nil
}

func (d *delivery) takeBundle(ctx context.Context, tip *Tip, preview, processor string) error {
	place, present, err := tip.Site(preview).Locate(ctx, index.BundleBody.Name(processor))
	if err != nil || !present {
		return err
	}
	bundle := stored{path: path.Join(tip.b.layout.Dir(preview), place)}
	if bundle.blob, err = tip.blob(ctx, bundle.path); err != nil {
		return err
	}
	if sound, err := tip.b.hashesToName(ctx, bundle); err != nil {
		return err
	} else if !sound {
		return format.Refuse(UnsoundBody, "%s does not hash to its name", bundle.path).
			Suggest("`efgit restore` repairs it.")
	}
	file, err := tip.b.fileOf(ctx, bundle)
	d.offer.Bundles = append(d.offer.Bundles, file)
	d.reuse(bundle)
	return err
}

func (d *delivery) reuse(body stored) {
	if d.blobs == nil {
		d.blobs = map[string]plumbing.Hash{}
	}
	d.blobs[path.Base(body.path)] = body.blob
}

// fileOf returns a stored body as one that can be offered. Learning its size fetches it.
func (b *Branch) fileOf(ctx context.Context, body stored) (index.File, error) {
	r, size, err := b.repo.Blob(ctx, body.blob)
	if err != nil {
		return index.File{}, err
	}
	return index.File{Path: path.Base(body.path), Size: size, Open: func() (io.ReadCloser, error) {
		r, _, err := b.repo.Blob(ctx, body.blob)
		return r, err
	}}, r.Close()
}
