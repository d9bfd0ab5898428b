package database

import (
	"cmp"
	"context"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/publication"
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
	kept, err := j.keep(ctx, r)
	return kept, aboutRelease(err)
}

func (j Job) keep(ctx context.Context, r Result) (Kept, error) {
	switch {
	case j.Audit:
		return j.keepAudit(ctx)
	case r.Outcome == index.Published || r.Outcome == index.Unchanged || r.Outcome == index.Skipped:
		return j.keepAccepted(ctx, r)
	case r.Reason == publication.Held:
		return j.keepHeld(ctx)
	case isBad(r.Reason):
		return j.drop(ctx, r.Reason)
	}
	return unchanged("a run that ends in " + r.Reason + " does not show whether the database is good"), nil
}

// keepAudit copies the audit's database, whatever its state. A week is too long for the cache.
func (j Job) keepAudit(ctx context.Context) (Kept, error) {
	if !j.exists() {
		return unchanged("the fold left no database"), nil
	}
	const auditsKept = 2
	name := copyName(j.Now(), "", false)
	return Kept{Outcome: Copied, Copy: name}, j.upload(ctx, name, auditsKept)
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
	name := copyName(j.Now(), r.Generation, false)
	// After a correction or a new start, today's copy may hold the wrong state.
	if hasTodays(copies, name) && r.Correction == nil && hasGoodSince(copies, n.Started) {
		return unchanged("the release has today's copy"), nil
	}
	// A run that was skipped has read no row.
	if !r.Compared {
		if err := j.compare(ctx, r.Generation); err != nil {
			return j.keepUnproven(ctx, err)
		}
	}
	return Kept{Outcome: Copied, Copy: name}, j.upload(ctx, name, daysKept)
}

// keepUnproven acts on the error of a comparison.
func (j Job) keepUnproven(ctx context.Context, err error) (Kept, error) {
	switch reason := format.Reason(err); {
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
	name := copyName(j.Now(), "", true)
	if hasTodays(copies, name) {
		return unchanged("the release has today's copy of the held database"), nil
	}
	return Kept{Outcome: Copied, Copy: name}, j.upload(ctx, name, daysKept)
}

func (j Job) drop(ctx context.Context, reason string) (Kept, error) {
	// A refold is meant to contradict the site, and may have taken many runs. Once the site agrees, it gets a copy.
	if n := j.note(); n.Refolded && reason == index.Contradicts {
		copies, err := j.copies(ctx)
		if err != nil || !hasGoodSince(copies, n.Started) {
			return unchanged("the refolded database stays, for a manual run with correct"), err
		}
	}
	if err := j.remove(); err != nil {
		return Kept{}, err
	}
	const text = "the database is dropped as %s. The next run starts from the last good copy, or the seed."
	j.warn(DroppedDatabase, text, reason)
	if err := j.writeNote(note{Dropped: reason}); err != nil {
		return Kept{}, err
	}
	return Kept{Outcome: Dropped}, j.Storage.deleteCaches(ctx, 0)
}
