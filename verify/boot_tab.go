package verify

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/identity"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/format/signature"
	"github.com/efgit/efgit/format/snapshot"
	"github.com/efgit/efgit/internal/tool/bundle"
)

// A tab is an app on its way through a [Boot].
type tab struct {
	*Boot
	app     App
	options BootOptions
	places  []*place
}

func (t *tab) warn(reason, message string) {
	t.Warnings = append(t.Warnings, format.Warning{Reason: reason, Message: message})
}

func (t *tab) startSeed(ctx context.Context) (*Admission, error) {
	s := subject{key: t.Stream, stream: t.Stream}
	l := lookAt(ctx, t.places, s)
	var seeds []located
	for _, location := range t.options.SeedLocations {
		own := t.app.locate(location)
		own.vet = func(cut int64, contentHash string) error {
			doubts, refusal := askLedgers(ctx, l.answered(), t.Stream, cut, contentHash)
			for _, p := range l.answered() {
				refusal = firstError(refusal, doubts[p])
			}
			return refusal
		}
		seeds = append(seeds, own)
	}
	if seeds == nil {
		seeds = listedSeeds(l.offers(ctx, s))
	}
	if seeds != nil {
		return t.app.admit(ctx, seeds, *t.options.Seed)
	}
	if len(l.believed) == 0 {
		return notInstalled(NoLocations, "there is no index"), nil
	}
	if ix, err := l.believed[0].readIndex(ctx); err == nil {
		for stream := range ix.Seeds() {
			t.SeedStreams = append(t.SeedStreams, stream)
		}
	}
	t.SeedStreams = slices.DeleteFunc(t.SeedStreams, func(stream string) bool { return stream == t.Stream })
	if len(t.SeedStreams) == 0 {
		return notInstalled(NoLocations, "the index has no seed"), nil
	}
	others := strings.Join(t.SeedStreams, ", ")
	return notInstalled(NoLocations, "the index has no seed for stream "+t.Stream+", only for "+others), nil
}

// listedSeeds holds a manifest's seed to its hash. An index's is taken only on the ledger's word.
func listedSeeds(offers []offer) []located {
	var seeds []located
	for _, o := range offers {
		seed := located{location: o.entry.Body, open: BodyOf(o.site, o.entry.Body, "").Open}
		seed.refusal = firstError(o.refusal, o.doubt)
		if o.hasManifest {
			seed.vet = func(_ int64, contentHash string) error {
				if contentHash == o.entry.ContentHash {
					return nil
				}
				return format.Refuse(IntegrityMismatch, "it hashes to %s, not to %s", contentHash, o.entry.ContentHash)
			}
		}
		seeds = append(seeds, seed)
	}
	return seeds
}

func firstError(first, second error) error {
	if first != nil {
		return first
	}
	return second
}

func (t *tab) startSnapshot(ctx context.Context) error {
	declared, err := t.loadBundle(ctx)
	if err != nil {
		return err
	}
	if t.Stream == "" {
		return t.listFromFirstIndex(ctx)
	}
	t.Generation = identity.Generation(t.Stream, t.Processor)
	s := subject{t.Generation, t.Stream, t.Processor}
	l := lookAt(ctx, t.places, s)
	t.Attempts, t.Epoch = l.attempts, l.epoch
	if len(l.believed) == 0 {
		return t.refuseLocations()
	}
	offers := l.offers(ctx, s)
	if len(offers) == 0 {
		t.list(ctx, l.believed[0].place)
		return t.refuseEntries()
	}
	return t.installFirst(ctx, offers, declared)
}

func (t *tab) loadBundle(ctx context.Context) ([]snapshot.Declaration, error) {
	code, err := t.app.fetchBundle(ctx, t.options.Bundle)
	if err != nil {
		return nil, fmt.Errorf("the bundle: %w", err)
	}
	t.Processor = identity.Processor(code)
	declared, err := Entities(ctx, code)
	if err != nil {
		return nil, err
	}
	if name := bundle.MentionedImport(code); name != "" {
		const mention = "a comment or a string of the bundle reads as an import of %q. " +
			"efgit's reader runs it, but etherfold searches the text, and may refuse it as not-self-contained"
		t.warn(ImportMentioned, fmt.Sprintf(mention, name))
	}
	return declared, nil
}

// installFirst installs the first body that is sound. If none is, it returns the most telling fault.
func (t *tab) installFirst(ctx context.Context, offers []offer, declared []snapshot.Declaration) error {
	var telling error
	for _, o := range offers {
		err := o.refusal
		if err == nil {
			t.Started, err = t.app.installSnapshot(ctx, o.site, o.entry.Snapshot, declared)
		}
		if err == nil || telling == nil || rankOf(err) < rankOf(telling) {
			telling, t.Entry = err, &o.entry.Snapshot
			t.list(ctx, o.place)
		}
		if err != nil {
			t.Attempts = append(t.Attempts, attempt(o.location, err))
			continue
		}
		if o.doubt != nil {
			t.warn(WithdrawalsNotChecked, "it is not known what is withdrawn: "+format.Explain(o.doubt).Problem)
		}
		return t.checkAge(*t.Entry)
	}
	return telling
}

// leastTelling are the reasons that say the least of a body, and of those the most telling first.
var leastTelling = []string{format.TooLarge, snapshot.Unreadable, CORSRedirect, Unreachable}

func rankOf(err error) int { return slices.Index(leastTelling, attempt("", err).Reason) }

// listFromFirstIndex serves an app with no Source, whose generation is not known.
func (t *tab) listFromFirstIndex(ctx context.Context) error {
	for _, p := range t.places {
		if _, err := p.readIndex(ctx); err != nil {
			t.Attempts = append(t.Attempts, p.attempt(err))
			continue
		}
		unsigned := t.list(ctx, p)
		if len(t.Entries) == 0 && len(unsigned) > 0 {
			t.Index, t.Attempts = "", append(t.Attempts, unsigned...)
			continue
		}
		if len(t.Entries) == 0 {
			return t.refuseEntries()
		}
		newest := slices.MaxFunc(t.Entries, func(a, b Entry) int { return a.Saved().Compare(b.Saved()) })
		return t.checkAge(newest.Snapshot)
	}
	return t.refuseLocations()
}

// list notes the location that is used, and the processor's entries in its index. A tab can do without that index.
// With keys it takes each entry from its signed manifest, and returns why it left some out.
func (t *tab) list(ctx context.Context, p *place) (unsigned []Attempt) {
	t.Index, t.Entries = Printable(p.location), []Entry{}
	ix, err := p.readIndex(ctx)
	if err != nil {
		ix = index.New()
	}
	for generation, e := range ix.Snapshots() {
		if e.Processor != t.Processor {
			continue
		}
		if !p.keys.Any() {
			t.Entries = append(t.Entries, Entry{generation, e})
			continue
		}
		a, err := p.ask(ctx, subject{generation, e.Stream, e.Processor})
		if err != nil {
			unsigned = append(unsigned, p.attempt(err))
		} else if a.entry != nil {
			t.Entries = append(t.Entries, Entry{generation, a.entry.Snapshot})
		}
	}
	return unsigned
}

func (t *tab) refuseLocations() error {
	telling := mostTelling(t.Attempts, leastTelling...)
	if telling.Reason == signature.Unsigned {
		return format.Refuse(telling.Reason, "no location has a signed manifest: %s", telling.Message).
			Suggest("A build that was never published has none either, and nor has a preview. To learn more, give --key ''.")
	}
	return format.Refuse(telling.Reason, "no location has a valid index or manifest: %s", telling.Message).
		Suggest("Check the URL, and that the host serves the branch.")
}
