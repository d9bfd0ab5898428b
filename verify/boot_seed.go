package verify

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
)

func (t *tab) startSeed(ctx context.Context) (err error) {
	if t.options.Seed == nil {
		return nil
	}
	l := t.look(ctx, t.Stream)
	var seeds []locatedSeed
	for _, location := range t.options.SeedLocations {
		vet := func(s spooledSeed) error { return t.askLedgers(ctx, l, s) }
		seeds = append(seeds, locatedSeed{location: location, site: t.app.Fetcher, vet: vet})
	}
	if seeds == nil {
		for _, offer := range l.offers(ctx) {
			seeds = append(seeds, offer.seed())
		}
	}
	t.Seed, err = t.app.admit(ctx, seeds, *t.options.Seed)
	if err == nil && seeds == nil {
		t.Seed.Message = t.whyNoSeed(l)
	}
	return err
}

// askLedgers takes one of the app's own seeds only if every location that answered says that it is not withdrawn.
func (t *tab) askLedgers(ctx context.Context, l look, s spooledSeed) (refusal error) {
	if t.options.Keys.Any() {
		return nil // nobody signs a ledger
	}
	body := index.Revision{Stream: t.Stream, Cut: int64(s.ToBlock), ContentHash: s.contentHash}
	for _, a := range slices.Concat(l.believed, l.stale) {
		if err := a.askLedger(ctx, body); refusal == nil || format.Reason(err) == index.Withdrawn {
			refusal = err
		}
	}
	return refusal
}

// seed holds a manifest's seed to its hash. An index's is taken only on the ledger's word.
func (a answer) seed() locatedSeed {
	vet := func(s spooledSeed) error {
		if !a.hasManifest || s.contentHash == a.entry.ContentHash() {
			return nil
		}
		return format.Refuse(IntegrityMismatch, "it hashes to %s, not to %s", s.contentHash, a.entry.ContentHash())
	}
	return locatedSeed{a.entry.Body(), a.site, cmp.Or(a.refusal, a.doubt), vet}
}

// whyNoSeed also notes the streams that do have one.
func (t *tab) whyNoSeed(l look) string {
	if len(l.believed) == 0 {
		return "there is no index"
	}
	if ix, err := l.believed[0].index(); err == nil {
		for stream := range ix.Seeds() {
			if stream != t.Stream {
				t.SeedStreams = append(t.SeedStreams, stream)
			}
		}
	}
	if t.SeedStreams == nil {
		return "the index has no seed"
	}
	return "the index has no seed for stream " + t.Stream + ", only for " + strings.Join(t.SeedStreams, ", ")
}
