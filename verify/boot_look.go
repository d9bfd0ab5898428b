package verify

import (
	"context"
	"errors"
	"io/fs"
	"regexp"
	"slices"
	"sync"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/identity"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/format/signature"
	"github.com/efgit/efgit/internal/ledger"
)

// A place is one of an app's locations. Its index and its ledger are asked for once at most.
type place struct {
	location string
	site     Site
	index    func() (*index.Index, error)
	ledger   func() (*ledger.Ledger, error) // production's, which has the withdrawals of a preview's bodies too
}

// previewEnding is what a location of a preview has after that of production's folder.
var previewEnding = regexp.MustCompile(`([/\\])previews[/\\][^/\\]+([/\\]|[/\\][^/\\]+\.json)?$`)

func (t *tab) addPlace(ctx context.Context, location string) error {
	fetcher, limits := t.app.Fetcher, t.app.Limits
	fetcher.pastCaches = true
	site, err := fetcher.Site(location, t.options.Preview)
	if err != nil {
		return err
	}
	production, err := fetcher.Site(previewEnding.ReplaceAllString(location, "$1"), "")
	if err != nil {
		return err
	}
	t.places = append(t.places, place{
		location: location,
		site:     site,
		index:    sync.OnceValues(func() (*index.Index, error) { return ReadIndex(ctx, site, limits) }),
		ledger:   sync.OnceValues(func() (*ledger.Ledger, error) { return ledger.Load(ctx, production, limits) }),
	})
	return nil
}

// An answer is what one location has for a generation or for the app's stream. An index is of epoch 0.
type answer struct {
	place
	entry       index.Entry
	epoch       int64
	hasManifest bool

	refusal error // why a tab does not even download the body
	doubt   error // why the location's ledger could not be read
}

// ask reads a location's manifest, or with no keys its index if it has none.
func (t *tab) ask(ctx context.Context, p place, key string) (answer, error) {
	a, keys := answer{place: p}, t.options.Keys
	isWanted := func(e index.Entry) bool {
		if key == t.Stream {
			return e.Key == key && e.Seed.Stream == key
		}
		return e.Key == key && identity.Generation(e.Snapshot.Stream, e.Snapshot.Processor) == key
	}
	m, err := ReadManifest(ctx, p.site, key, t.app.Limits)
	switch {
	case errors.Is(err, fs.ErrNotExist) && keys.Any():
		return a, format.Refuse(signature.Unsigned, "%s has no manifest for %s", Printable(p.location), key)
	case errors.Is(err, fs.ErrNotExist):
		ix, err := p.index()
		if err != nil {
			return a, err
		}
		entries := ix.Entries()
		if i := slices.IndexFunc(entries, isWanted); i >= 0 {
			a.entry = entries[i]
		}
		return a, nil
	case err != nil:
		return a, err
	}
	a.epoch, a.hasManifest = m.Epoch, true
	a.entry, err = m.ParseEntry()
	if err != nil || a.entry.Exists() && (!isWanted(a.entry) || a.entry.ContentHash() == "") {
		return a, format.Refuse(index.UnreadableManifest, "the entry of %s is not a valid one", index.ManifestPath(key))
	}
	if keys.Any() && !keys.Signed(m.Text) {
		const problem = "none of the keys has signed the manifest for %s at %s"
		return a, format.Refuse(signature.Unsigned, problem, key, Printable(p.location))
	}
	return a, nil
}

// A look is every location's answer, and what a tab on its first visit makes of them.
// The reader's look.js decides the same, and web/testdata/scenarios.json holds both to it.
type look struct {
	epoch    int64    // the highest
	believed []answer // of that epoch, in the order of their locations
	stale    []answer
	attempts []Attempt // the locations that are of no use
}

func (t *tab) look(ctx context.Context, key string) (l look) {
	var answers []answer
	for _, p := range t.places {
		a, err := t.ask(ctx, p, key)
		if err != nil {
			l.attempts = append(l.attempts, attempt(p.location, err))
			continue
		}
		answers = append(answers, a)
		l.epoch = max(l.epoch, a.epoch)
	}
	for _, a := range answers {
		if a.epoch == l.epoch {
			l.believed = append(l.believed, a)
			continue
		}
		l.stale = append(l.stale, a)
		const left = "%s is still at epoch %d, which the publisher has left for epoch %d"
		behind := format.Refuse(index.Withdrawn, left, Printable(a.location), a.epoch, l.epoch)
		l.attempts = append(l.attempts, attempt(a.location, behind))
	}
	return l
}

// offers returns the answers whose bodies a tab tries, in order.
func (l look) offers(ctx context.Context) (offers []answer) {
	indexesOnly := slices.DeleteFunc(slices.Clone(l.believed), func(a answer) bool { return a.hasManifest })
	// Among indexes alone the first decides, as in etherfold's own tab.
	if len(l.believed) == 0 || len(indexesOnly) == len(l.believed) && !l.believed[0].entry.Exists() {
		return nil
	}
	for _, a := range l.believed {
		if !a.entry.Exists() {
			continue
		}
		for _, other := range indexesOnly {
			if err := other.askLedger(ctx, a.entry.Revision()); format.Reason(err) == index.Withdrawn {
				a.refusal = err
			} else if other.location == a.location {
				a.doubt = err
			}
		}
		offers = append(offers, a)
	}
	// A mirror that missed a rollback may still have the body that was put back.
	if best := slices.IndexFunc(offers, func(a answer) bool { return a.refusal == nil }); best >= 0 {
		for _, a := range l.stale {
			copied := offers[best]
			copied.place = a.place
			offers = append(offers, copied)
		}
	}
	return offers
}

// askLedger refuses a body that the location's ledger has withdrawn. Any other error says why that is not known.
func (p place) askLedger(ctx context.Context, body index.Revision) error {
	l, err := p.ledger()
	if err != nil {
		return err
	}
	withdrawn, err := l.State(ctx, nil).IsWithdrawn(body)
	if !withdrawn {
		return err
	}
	return format.Refuse(index.Withdrawn, "the operator has withdrawn %s", body.ContentHash).
		Suggest("Publish it again from a good database, or wait until the host serves the latest index.")
}
