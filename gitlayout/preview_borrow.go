package gitlayout

import (
	"context"
	"io"
	"path"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/identity"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/ledger"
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
	return b.publish(ctx, o, func(ctx context.Context, tip *Tip) (tipOffer, error) {
		s := tipOffer{offer: rest, head: &ledger.Head{Generation: generation, Stream: stream, Processor: processor}}
		production, err := tip.entries(ctx, "")
		if err != nil {
			return s, err
		}
		for _, wanted := range []slot{{digest: generation}, {seed: true, digest: stream}} {
			e, exists := production.bySlot[wanted]
			if !exists {
				continue
			}
			if err := s.take(ctx, tip, "", e, ""); err != nil {
				return s, err
			}
		}
		if len(s.blobs) == 0 {
			const problem = "production has no snapshot of generation %s, and no seed of its stream %s"
			return s, format.Refuse(NothingToPreview, problem, generation, stream).
				Suggest("Fold with this bundle and pass --db, or publish production with --seed.").
				With("generation", generation).
				With("stream", stream)
		}
		return s, nil
	})
}

// take offers an entry of one index to another, with the blob that it names. The digest may be "".
func (s *tipOffer) take(ctx context.Context, tip *Tip, preview string, e entry, digest string) error {
	body, err := tip.bodyOf(ctx, preview, e)
	if err != nil {
		return err
	}
	if _, _, named := index.ParseName(body.path); !named || body.blob.IsZero() {
		return format.Refuse(UnsoundBody, "the body of %s, %s, is not on the branch", e.slot, e.body()).
			Suggest("`efgit verify` says more.")
	}
	s.reuse(body)
	makeFile := func(ctx context.Context) (index.File, error) {
		file, err := tip.b.fileOf(ctx, body)
		file.Digest = digest
		return file, err
	}
	if !e.slot.seed {
		offer := index.SnapshotOffer{Generation: e.slot.digest, Entry: e.snapshot, Make: makeFile}
		s.offer.Snapshots = append(s.offer.Snapshots, offer)
		return nil
	}
	offer := index.SeedOffer{Entry: e.seed}
	offer.Make = func(ctx context.Context) (index.File, int64, error) {
		file, err := makeFile(ctx)
		return file, e.seed.Events, err
	}
	s.offer.Seeds = append(s.offer.Seeds, offer)
	return nil
}

func (s *tipOffer) reuse(body stored) {
	if s.blobs == nil {
		s.blobs = map[string]plumbing.Hash{}
	}
	s.blobs[path.Base(body.path)] = body.blob
}

// fileOf returns a stored body as one that can be offered. Learning its size fetches it.
func (b *Branch) fileOf(ctx context.Context, body stored) (index.File, error) {
	r, size, err := b.repo.Blob(ctx, body.blob)
	if err != nil {
		return index.File{}, err
	}
	open := func() (io.ReadCloser, error) {
		r, _, err := b.repo.Blob(ctx, body.blob)
		return r, err
	}
	return index.File{Path: path.Base(body.path), Size: size, Open: open}, r.Close()
}
