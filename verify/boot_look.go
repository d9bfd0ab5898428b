package verify

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"slices"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/format/signature"
	"github.com/efgit/efgit/format/snapshot"
)

// A subject is what a tab looks for: a generation's snapshot, or with no processor a stream's seed.
type subject struct{ key, stream, processor string }

// An anyEntry is a snapshot's entry or a seed's.
type anyEntry struct {
	index.Snapshot
	Coverage index.Coverage `json:"coverage"`
}

func (e anyEntry) cut() int64 { return max(e.Cut, e.Coverage.ToBlock) }

func (e anyEntry) isOf(s subject) bool { return e.Stream == s.stream && e.Processor == s.processor }

// An answer is what one location has for a subject. An index is of epoch 0.
type answer struct {
	*place
	epoch       int64
	hasManifest bool
	entry       *anyEntry // nil if there is none
}

// ask reads a location's manifest, or with no keys its index if it has none.
func (p *place) ask(ctx context.Context, s subject) (answer, error) {
	r, err := p.site.Open(ctx, index.ManifestPath(s.key))
	if errors.Is(err, fs.ErrNotExist) && p.keys.Any() {
		return answer{}, format.Refuse(signature.Unsigned, "%s has no manifest for %s", Printable(p.location), s.key)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return p.askIndex(ctx, s)
	}
	if err != nil {
		return answer{}, err
	}
	defer r.Close()
	m, err := index.ReadManifest(r, s.key, p.limits)
	if err != nil {
		return answer{}, err
	}
	a := answer{place: p, epoch: m.Epoch, hasManifest: true}
	err = json.Unmarshal(m.Entry, &a.entry)
	if err != nil || a.entry != nil && (!a.entry.isOf(s) || a.entry.ContentHash == "") {
		return answer{}, format.Refuse(
			snapshot.Unreadable,
			"the entry of %s is not a valid one",
			index.ManifestPath(s.key),
		)
	}
	if p.keys.Any() && !p.keys.Signed(m.Text) {
		const problem = "none of the keys has signed the manifest for %s at %s"
		return answer{}, format.Refuse(signature.Unsigned, problem, s.key, Printable(p.location))
	}
	return a, nil
}

func (p *place) askIndex(ctx context.Context, s subject) (answer, error) {
	ix, err := p.readIndex(ctx)
	if err != nil {
		return answer{}, err
	}
	var e anyEntry
	if s.processor == "" {
		seed, _ := ix.Seed(s.key)
		e.Stream, e.Body, e.ContentHash, e.Coverage = seed.Stream, seed.Body, seed.ContentHash, seed.Coverage
	} else {
		e.Snapshot, _ = ix.Snapshot(s.key)
	}
	if !e.isOf(s) {
		return answer{place: p}, nil
	}
	return answer{place: p, entry: &e}, nil
}

// A look is every location's answer, and what a tab on its first visit makes of them.
// The reader's look.js decides the same, and web/testdata/scenarios.json holds both to it.
type look struct {
	epoch    int64    // the highest
	believed []answer // of that epoch, in the order of their locations
	stale    []answer
	attempts []Attempt // the locations that are of no use
}

func lookAt(ctx context.Context, places []*place, s subject) look {
	l := look{attempts: []Attempt{}}
	var answers []answer
	for _, p := range places {
		a, err := p.ask(ctx, s)
		if err != nil {
			l.attempts = append(l.attempts, p.attempt(err))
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
		l.attempts = append(l.attempts, a.attempt(behind))
	}
	return l
}

// An offer is an entry, and a site that may have its body.
type offer struct {
	answer
	refusal error // why a tab does not even download it
	doubt   error // why its location's ledger could not be read
}

// offers returns the bodies that a tab tries, in order.
func (l look) offers(ctx context.Context, s subject) []offer {
	var indexesOnly []*place
	for _, a := range l.believed {
		if !a.hasManifest {
			indexesOnly = append(indexesOnly, a.place)
		}
	}
	// Among indexes alone the first decides, as in etherfold's own tab.
	if len(l.believed) == 0 || len(indexesOnly) == len(l.believed) && l.believed[0].entry == nil {
		return nil
	}
	var offers []offer
	for _, a := range l.believed {
		if a.entry == nil {
			continue
		}
		doubts, refusal := askLedgers(ctx, indexesOnly, s.key, a.entry.cut(), a.entry.ContentHash)
		offers = append(offers, offer{a, refusal, doubts[a.place]})
	}

	// A mirror that missed a rollback may still have the body that was put back.
	best := slices.IndexFunc(offers, func(o offer) bool { return o.refusal == nil })
	if best < 0 {
		return offers
	}
	for _, a := range l.stale {
		copied := offers[best]
		copied.place = a.place
		offers = append(offers, copied)
	}
	return offers
}

// answered returns the locations that gave an answer.
func (l look) answered() []*place {
	var places []*place
	for _, a := range slices.Concat(l.believed, l.stale) {
		places = append(places, a.place)
	}
	return places
}
