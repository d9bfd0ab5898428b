package index

import (
	"cmp"
	"time"

	"github.com/efgit/efgit/internal/tool/jsjson"
)

// An Entry is either kind of entry of an index, which the rules and the history treat alike. The zero Entry is none.
type Entry struct {
	Key      string // the generation, or a seed's stream
	IsSeed   bool
	Snapshot Snapshot
	Seed     Seed
	// Digest is of the rows or the events. An index does not have it, so it may be "".
	Digest string
}

// Exists is false for the zero Entry.
func (e Entry) Exists() bool { return e.Key != "" }

// Body returns the path of the entry's body, relative to its index, or its URL.
func (e Entry) Body() string { return cmp.Or(e.Snapshot.Body, e.Seed.Body) }

// ContentHash returns the hash of the entry's body.
func (e Entry) ContentHash() string { return cmp.Or(e.Snapshot.ContentHash, e.Seed.ContentHash) }

// Cut returns a snapshot's cut, or the last block of a seed.
func (e Entry) Cut() int64 { return cmp.Or(e.Snapshot.Cut, e.Seed.Coverage.ToBlock) }

// Saved returns the entry's savedAt; the zero time if it is not a time.
func (e Entry) Saved() time.Time { return parseTime(cmp.Or(e.Snapshot.SavedAt, e.Seed.SavedAt)) }

// At returns the entry with its body at another path.
func (e Entry) At(body string) Entry {
	if e.IsSeed {
		e.Seed.Body = body
	} else {
		e.Snapshot.Body = body
	}
	return e
}

// Same reports whether an index would have the same for both entries.
func (e Entry) Same(other Entry) bool {
	other.Digest = e.Digest
	return e == other
}

// Text returns the entry as an index has it.
func (e Entry) Text() []byte {
	if e.IsSeed {
		return jsjson.Append(nil, e.Seed)
	}
	return jsjson.Append(nil, e.Snapshot)
}

// Revision returns what history keeps of the entry, but for the commit and its time.
func (e Entry) Revision() Revision {
	r := Revision{Cut: e.Cut(), ContentHash: e.ContentHash(), Body: e.Body(), Digest: e.Digest}
	if e.IsSeed {
		r.Stream, r.FromBlock = e.Key, e.Seed.Coverage.FromBlock
		return r
	}
	r.Generation, r.Stream, r.Processor = e.Key, e.Snapshot.Stream, e.Snapshot.Processor
	r.BlockHash = e.Snapshot.TakenAt.Hash
	return r
}

// String names the entry's place in an index.
func (e Entry) String() string { return e.Revision().String() }

// A Revision is a past entry: one snapshot or seed that was published. A seed's has no generation.
// It has enough to find the body, and to ask a [Witness] about it.
type Revision struct {
	Commit string    `json:"commit,omitempty"`
	Time   time.Time `json:"time,omitzero"`
	Cut    int64     `json:"cut"`

	Generation  string `json:"generation,omitempty"`
	Stream      string `json:"stream,omitempty"`
	Processor   string `json:"processor,omitempty"`
	ContentHash string `json:"contentHash,omitempty"`
	Body        string `json:"body,omitempty"`

	// Other tools and older releases did not record these.
	Digest    string `json:"digest,omitempty"`    // of the rows or events
	BlockHash string `json:"blockHash,omitempty"` // of a snapshot's takenAt
	FromBlock int64  `json:"fromBlock,omitempty"` // of a seed's coverage
}

// IsSeed reports whether the revision is a seed's.
func (r Revision) IsSeed() bool { return r.Generation == "" }

// Key returns the generation, or a seed's stream.
func (r Revision) Key() string { return cmp.Or(r.Generation, r.Stream) }

// Brief returns only what is needed to know the revision's body or state again.
func (r Revision) Brief() Revision {
	r.Commit, r.Generation, r.Stream, r.Processor, r.Body = "", "", "", "", ""
	return r
}

// Coverage returns the blocks of a seed.
func (r Revision) Coverage() Coverage { return Coverage{FromBlock: r.FromBlock, ToBlock: r.Cut} }

// String names the revision's place in an index.
func (r Revision) String() string {
	if r.IsSeed() {
		return "the seed of stream " + r.Stream
	}
	return "generation " + r.Generation
}

// FirstOfEach returns the revisions without the later publications of any one body.
func FirstOfEach(revisions []Revision) []Revision {
	var first []Revision
	seen := map[string]bool{}
	for _, r := range revisions {
		if !seen[r.ContentHash] {
			first = append(first, r)
		}
		seen[r.ContentHash] = true
	}
	return first
}
