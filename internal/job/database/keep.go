package database

import (
	"cmp"
	"context"
	"errors"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/job/published"
	"github.com/efgit/efgit/internal/publication"
	"github.com/efgit/efgit/internal/tool/failure"
	"github.com/efgit/efgit/produce"
)

// A Result is what publish said of the database, at the first repository.
type Result struct {
	Outcome    index.Outcome `json:"outcome"`
	Reason     string        `json:"reason"`
	Generation string        `json:"generation"`
	Compared   bool          `json:"compared"`
	Correction *struct{}     `json:"correction"` // nil unless the run was given --correct
}

// What Keep did.
const (
	Copied    = "copied"
	Dropped   = "dropped"
	Unchanged = "unchanged"
)

// Kept says what became of the database.
type Kept struct {
	Outcome string `json:"outcome"`
	Copy    string `json:"copy,omitempty"` // the copy's name
	Message string `json:"message,omitempty"`
}

// Keep copies a good database to the release once a day, and deletes a bad one so that the cache does not pass it on.
func (j Job) Keep(ctx context.Context, r Result) (Kept, error) {
	switch {
	case j.Audit && !j.exists():
		return unchanged("the fold left no database"), nil
	case j.Audit: // it is copied whatever its state, since a week is too long for the cache
		name := copyName(j.Site.Now(), "", false)
		return Kept{Outcome: Copied, Copy: name}, j.upload(ctx, name, auditsKept)
	case r.Outcome == index.Published || r.Outcome == index.Unchanged || r.Outcome == index.Skipped:
		return j.keepAccepted(ctx, r)
	case r.Reason == publication.Held:
		return j.keepHeld(ctx)
	case isBad(r.Reason):
		return j.drop(ctx, r.Reason)
	}
	return unchanged("a run that ends in " + r.Reason + " does not show whether the database is good"), nil
}

// isBad reports whether a refusal's reason says that the database is damaged, or disagrees with the site.
func isBad(reason string) bool {
	return reason == index.Contradicts || reason == index.Withdrawn || reason == produce.InconsistentDatabase
}

func unchanged(why string) Kept { return Kept{Outcome: Unchanged, Message: why} }

func (j Job) keepAccepted(ctx context.Context, r Result) (Kept, error) {
	n := j.note()
	if err := j.checkPromoted(ctx, n.Stream); err != nil {
		return Kept{}, err
	}
	copies, err := j.copies(ctx)
	if err != nil {
		return Kept{}, err
	}
	name := copyName(j.Site.Now(), r.Generation, false)
	// After a correction or a new start, today's copy may hold the wrong state.
	if hasTodays(copies, name) && r.Correction == nil && hasGoodSince(copies, n.Started) {
		return unchanged("the release has today's copy"), nil
	}
	// A run that was skipped has read no row.
	if !r.Compared {
		err = j.compare(ctx, r.Generation)
	}
	switch reason := format.Reason(err); {
	case err == nil:
		return Kept{Outcome: Copied, Copy: name}, j.upload(ctx, name, daysKept)
	case reason == "":
		return Kept{}, err
	case isBad(reason):
		_, dropErr := j.drop(ctx, reason)
		return Kept{}, cmp.Or(dropErr, err)
	}
	j.warn(NotCopied, "the database gets no copy in this run: %s", format.Explain(err).Problem)
	return unchanged("the database could not be compared with the entry"), nil
}

// keepHeld copies the database of a generation that cannot be published, and so cannot be compared, under another name.
func (j Job) keepHeld(ctx context.Context) (Kept, error) {
	copies, err := j.copies(ctx)
	if err != nil {
		return Kept{}, err
	}
	name := copyName(j.Site.Now(), "", true)
	if hasTodays(copies, name) {
		return unchanged("the release has today's copy of the held database"), nil
	}
	return Kept{Outcome: Copied, Copy: name}, j.upload(ctx, name, daysKept)
}

// checkPromoted fails if the fold of a new stream has not caught up, although etherfold exited 0.
// publish cannot tell, since it is given only the bundle, and the old stream's generation has that bundle too.
func (j Job) checkPromoted(ctx context.Context, stream string) error {
	db, err := produce.Open(ctx, j.Path)
	if err != nil {
		return err
	}
	defer db.Close()
	generations, err := db.Generations(ctx)
	if err != nil {
		return err
	}
	isIn := map[produce.Slot]bool{}
	for _, g := range generations {
		isIn[g.Slot] = isIn[g.Slot] || g.Stream == stream
	}
	if isIn[produce.Canonical] || !isIn[produce.Successor] {
		return nil
	}
	const problem = "the fold of the new stream %s has stalled, so only the old stream is published"
	return failure.New(FoldStalled, problem, stream).
		Suggest("Look for a handler's error in the log of the fold. The next run goes on from here.")
}

// compare checks the database for damage, and compares it with a generation's entry, as verify --db does.
// It downloads the entry's body only if the ledger has no digest of it, or to describe a difference.
func (j Job) compare(ctx context.Context, generation string) error {
	db, err := produce.Open(ctx, j.Path)
	if err != nil {
		return err
	}
	defer db.Close()
	if err := db.Check(ctx); err != nil {
		return err
	}
	witness, err := db.Witness(ctx, produce.AsOf{Generation: generation}, j.Site.Limits)
	if err != nil {
		return err
	}
	publication, err := published.Location{Branch: j.Site}.Open(ctx)
	if err != nil {
		return err
	}
	defer publication.Close()
	catalog, err := publication.Catalog(ctx, "")
	if err != nil {
		return err
	}
	generation, _, err = catalog.Pick(generation)
	if err != nil {
		return err
	}
	entry := catalog.Ledger.State(ctx, catalog.Index.Entries()).Line(generation).Entry
	return witness.Compare(ctx, catalog.Site, entry)
}

func (j Job) drop(ctx context.Context, reason string) (Kept, error) {
	// A refold is meant to contradict the site, and may have taken many runs. Once the site agrees, it gets a copy.
	if n := j.note(); n.Refolded && reason == index.Contradicts {
		copies, err := j.copies(ctx)
		if err != nil || !hasGoodSince(copies, n.Started) {
			return unchanged("the refolded database stays, for a manual run with correct"), err
		}
	}
	const text = "the database is dropped as %s. The next run starts from the last good copy, or the seed."
	j.warn(DroppedDatabase, text, reason)
	if err := errors.Join(j.remove(), j.writeNote(note{Dropped: reason})); err != nil {
		return Kept{}, err
	}
	return Kept{Outcome: Dropped}, j.deleteCaches(ctx, 0)
}
