package index

import (
	"context"
	"io"
	"time"

	"github.com/efgit/efgit/format"
)

// An Offer is what one run would publish. Its bodies are made only if the merge
// needs them, so a run that is skipped or refused scans nothing. A merge runs
// again after each lost race and for each mirror: a Make must remember its result.
type Offer struct {
	Snapshots []SnapshotOffer
	Seeds     []SeedOffer
	Bundles   []File // processors, stored like any body although no entry names them
	Kept      []File // superseded bodies, which keep the paths that they have
	Page      Page   // or nil
	// From is the directory or the site that the offer was read from; nil if it comes from a database.
	From Source
}

// Keys returns the generations and the streams that are offered.
func (o Offer) Keys() []string {
	var keys []string
	for _, snapshot := range o.Snapshots {
		keys = append(keys, snapshot.Generation)
	}
	for _, seed := range o.Seeds {
		keys = append(keys, seed.Entry.Stream)
	}
	return keys
}

// A SnapshotOffer is one generation's part of an offer.
type SnapshotOffer struct {
	Generation string
	// Entry needs no Body or ContentHash. Without a SavedAt it gets the merge's clock.
	Entry Snapshot
	// Need says how much the run depends on this entry.
	Need    Need
	Make    func(context.Context) (File, error)
	Witness Witness
	// StreamWitness is the same database's stream, whether or not a seed is offered; or nil.
	StreamWitness Witness
	// Patch returns the net changes from an entry that Witness agrees with to the one that Make made.
	// It is nil, or returns a file with no path, if they cannot be told.
	Patch func(ctx context.Context, from, to Entry) (File, error)
}

// A Need says which refusals of one offered snapshot stop a run. After any other it is left out and reported.
type Need int

// The needs.
const (
	Required    Need = iota // every refusal
	UnlessOlder             // all but that of a lower cut: a directory also has the generations of earlier builds
	Incidental              // only a contradiction: the run is about another processor
)

// A SeedOffer is one stream's part of an offer.
type SeedOffer struct {
	// Entry needs no Body, ContentHash or Events. Without a SavedAt it gets the merge's clock.
	Entry   Seed
	Make    func(context.Context) (body File, events int64, err error)
	Witness Witness
}

// A Page is the files beside an index that show it to people.
type Page interface {
	// Files returns the files to write, new or changed, along with a merge's bodies.
	// For an empty result there are none if the site has the page already.
	Files(ctx context.Context, site Site, merged *Result) ([]File, error)
}

// A Source holds an index and the files beside it. Paths are relative to the index.
type Source interface {
	// Open reads a file. A missing one gives an error that is fs.ErrNotExist.
	Open(ctx context.Context, path string) (io.ReadCloser, error)
}

// A Site is the place that an offer is merged at.
type Site interface {
	Source
	// Has reports whether a file is there.
	Has(ctx context.Context, path string) (bool, error)
	// Locate returns the path of the body with this name: where it is, or else where it goes.
	Locate(ctx context.Context, name string) (path string, present bool, err error)
}

// Rules are the choices of one merge.
type Rules struct {
	Now        time.Time
	AllowOlder bool          // replace an entry that has a higher cut
	SkipIdle   time.Duration // skip while an entry with the same rows is younger than this
	SeedEvery  time.Duration // leave a seed alone until it is this old
	// Correct publishes a database although it is held, contradicts its entry or was
	// withdrawn. It overrides SkipIdle and SeedEvery, and does not imply AllowOlder.
	Correct bool
}

// An Outcome is what became of an offer, or of a part of it.
type Outcome string

// The outcomes. An offer as a whole is never LeftOut.
const (
	Published Outcome = "published"
	Unchanged Outcome = "unchanged" // the site has this very content
	Skipped   Outcome = "skipped"   // by SkipIdle or SeedEvery
	LeftOut   Outcome = "left-out"  // the run went on without it
)

// A Result is what a merge did to the index, and what must be written before the index is.
type Result struct {
	Outcome   Outcome
	Snapshots []Merged[Snapshot] // in the offer's order
	Seeds     []Merged[Seed]
	Bundles   []Placed
	Made      []Entry // those of the offer whose bodies the index now names
	Bodies    []File  // to add
	Page      []File  // to add or replace
	// IndexChanged is false when files alone are published, such as a bundle for an unchanged snapshot.
	IndexChanged bool
	Warnings     []format.Warning
	Correction   *Correction // nil unless the rules said to correct
}

// A Correction is what a merge with [Rules.Correct] did beside publishing.
type Correction struct {
	Released    bool       `json:"released"`    // it ended a hold
	Withdrawn   []Revision `json:"withdrawn"`   // oldest first: snapshots, and then seeds
	NotCompared []Revision `json:"notCompared"` // some of these may be withdrawn too
}

// Merged is the fate of one offered entry.
type Merged[E any] struct {
	Key     string // the generation or the stream
	Outcome Outcome
	Why     string // for Skipped and LeftOut
	Entry   E      // as the index now has it
	Body    Placed // zero unless the body was made
	// Compared says that the offer has the old entry's very body, or was compared with that entry and agrees.
	Compared bool
	// Siblings are the other processors that the index had on this stream, sorted,
	// when it did not have this one.
	Siblings []string
}

// Placed is where an offered body is, or will be.
type Placed struct {
	Path    string
	Size    int64
	Existed bool
}
