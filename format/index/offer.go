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
}

// A SnapshotOffer is one generation's part of an offer.
type SnapshotOffer struct {
	Generation string
	// Entry needs no Body or ContentHash. Without a SavedAt it gets the merge's clock.
	Entry Snapshot
	// Optional leaves out an entry that would otherwise be refused as older, held or withdrawn.
	Optional bool
	Make     func(context.Context) (File, error)
	// Witness is the database's state, or nil if the offer does not come from a database.
	Witness Witness[Snapshot]
	// StreamWitness is the same database's stream, whether or not a seed is offered; or nil.
	StreamWitness Witness[Seed]
}

// A SeedOffer is one stream's part of an offer.
type SeedOffer struct {
	// Entry needs no Body, ContentHash or Events. Without a SavedAt it gets the merge's clock.
	Entry Seed
	Make  func(context.Context) (body File, events int64, err error)
	// Witness is the database's stream, or nil if the offer does not come from a database.
	Witness Witness[Seed]
}

// A Page is the files beside an index that show it to people.
type Page interface {
	// Current reports whether the site has the page already.
	Current(ctx context.Context, site Site) (bool, error)
	// Files returns the files to write, new or changed, along with a merge's bodies.
	Files(ctx context.Context, site Site, merged *Result) ([]File, error)
}

// A Site is the place that an index is merged at. Paths are relative to the index.
type Site interface {
	// Open reads a file. A missing one gives an error that is fs.ErrNotExist.
	Open(ctx context.Context, path string) (io.ReadCloser, error)
	// Has reports whether a file is there.
	Has(ctx context.Context, path string) (bool, error)
	// Locate returns the path of the body with this name: where it is, or else where it goes.
	Locate(ctx context.Context, name string) (path string, present bool, err error)
}

// Rules are the choices of one merge.
type Rules struct {
	Now        time.Time
	AllowOlder bool            // replace an entry that has a higher cut
	SkipIdle   time.Duration   // skip while an entry with the same rows is younger than this
	SeedEvery  time.Duration   // leave a seed alone until it is this old
	Held       map[string]bool // generations that were rolled back, and may not move
	Ledger     Ledger          // nil if the site has none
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
	LeftOut   Outcome = "left-out"  // older than the site's, held or withdrawn
)

// A Result is what a merge did to the index, and what must be written before the index is.
type Result struct {
	Outcome   Outcome
	Snapshots []Merged[Snapshot] // in the offer's order
	Seeds     []Merged[Seed]
	Bundles   []Placed
	Bodies    []File // to add
	Page      []File // to add or replace
	// IndexChanged is false when files alone are published, such as a bundle for an unchanged snapshot.
	IndexChanged bool
	Merged       *Index // the whole index, after the merge
	Warnings     []format.Warning
}

// Merged is the fate of one offered entry.
type Merged[E any] struct {
	Key     string // the generation or the stream
	Outcome Outcome
	Why     string // for Skipped and LeftOut
	Entry   E      // as the index now has it
	Body    Placed // zero unless the body was made
	Digest  string // of a published body, if it is known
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
