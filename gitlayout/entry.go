package gitlayout

import (
	"context"
	"iter"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
)

// A slot is an entry's place in an index: a generation's snapshot, or a stream's seed.
type slot struct {
	seed   bool
	digest string
}

func (s slot) String() string {
	if s.seed {
		return "the seed of stream " + s.digest
	}
	return "generation " + s.digest
}

// An entry is either kind of index entry, which history treats alike.
type entry struct {
	slot     slot
	snapshot index.Snapshot
	seed     index.Seed
}

// fact returns what a trailer says of the entry.
func (e entry) fact() entryFact {
	if e.slot.seed {
		coverage := e.seed.Coverage
		return entryFact{Stream: e.slot.digest, Cut: coverage.ToBlock, Body: e.seed.Body, FromBlock: coverage.FromBlock}
	}
	return entryFact{
		Generation: e.slot.digest,
		Stream:     e.snapshot.Stream,
		Processor:  e.snapshot.Processor,
		Cut:        e.snapshot.Cut,
		Body:       e.snapshot.Body,
		BlockHash:  e.snapshot.TakenAt.Hash,
	}
}

func (e entry) contentHash() string {
	if e.slot.seed {
		return e.seed.ContentHash
	}
	return e.snapshot.ContentHash
}

func (e entry) saved() time.Time {
	if e.slot.seed {
		return e.seed.Saved()
	}
	return e.snapshot.Saved()
}

func (e entry) cut() int64   { return e.fact().Cut }
func (e entry) body() string { return e.fact().Body }

// undated returns the entry less its savedAt, which a re-run of etherfold changes harmlessly.
func (e entry) undated() entry {
	e.snapshot.SavedAt, e.seed.SavedAt = "", ""
	return e
}

func (e entry) setIn(ix *index.Index) {
	if e.slot.seed {
		ix.SetSeed(e.slot.digest, e.seed)
	} else {
		ix.SetSnapshot(e.slot.digest, e.snapshot)
	}
}

// entries is an index as history sees it.
type entries struct {
	list       []entry
	bySlot     map[slot]entry
	unreadable error // why the file is not an index, if it is not
}

func entriesOf(ix *index.Index) entries {
	found := entries{bySlot: map[slot]entry{}}
	for generation, snapshot := range ix.Snapshots() {
		found.list = append(found.list, entry{slot: slot{digest: generation}, snapshot: snapshot})
	}
	for stream, seed := range ix.Seeds() {
		found.list = append(found.list, entry{slot: slot{seed: true, digest: stream}, seed: seed})
	}
	for _, e := range found.list {
		found.bySlot[e.slot] = e
	}
	return found
}

// entries reads an index. One that is missing or not valid has no entries, as for a tab.
func (t *Tip) entries(ctx context.Context, preview string) (entries, error) {
	blob, err := t.blob(ctx, t.b.layout.Index(preview))
	if err != nil || blob.IsZero() {
		return entries{}, err
	}
	return t.b.indexes.get(blob, func() (entries, int, error) {
		ix, err := t.Index(ctx, preview)
		if format.Reason(err) == index.Unreadable {
			return entries{unreadable: err}, 0, nil
		}
		if err != nil {
			return entries{}, 0, err
		}
		found := entriesOf(ix)
		const entryWeight = 10 // the cache counts in tree entries, which are smaller
		return found, entryWeight * len(found.list), nil
	})
}

// changesSince yields what a commit did to its parents' indexes: first each entry
// that is new or lowered, and then each that was dropped.
// A merge commit that takes an entry unchanged from one parent has not set it.
func (now entries) changesSince(earlier ...entries) iter.Seq[entryFact] {
	return func(yield func(entryFact) bool) {
		for _, e := range now.list {
			fact := e.fact()
			inherited := false
			for _, old := range earlier {
				fact.Lowered = fact.Lowered || old.bySlot[e.slot].cut() > fact.Cut
				inherited = inherited || old.bySlot[e.slot] == e
			}
			if (fact.Lowered || !inherited) && !yield(fact) {
				return
			}
		}
		lost := map[slot]bool{}
		for _, old := range earlier {
			for _, e := range old.list {
				if _, kept := now.bySlot[e.slot]; kept || lost[e.slot] {
					continue
				}
				fact := e.fact()
				fact.Lost = true
				lost[e.slot] = true
				if !yield(fact) {
					return
				}
			}
		}
	}
}

// bodyOf returns the file that an entry names. Its blob is zero if it is not
// there, and its path is "" if the entry names a URL or leads out of the site.
func (t *Tip) bodyOf(ctx context.Context, preview string, e entry) (stored, error) {
	file, ok := t.b.layout.Resolve(preview, e.body())
	if !ok {
		return stored{}, nil
	}
	blob, err := t.blob(ctx, file)
	return stored{file, blob}, err
}

func mapped[A, B any](list []A, f func(A) B) []B {
	out := make([]B, len(list))
	for i, item := range list {
		out[i] = f(item)
	}
	return out
}
