package database

import (
	"cmp"
	"context"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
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
	case r.Reason == index.Held:
		return j.keepHeld(ctx)
	case isBad(r.Reason):
		return j.drop(r.Reason)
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
	// After a correction or a refold, today's copy may hold the wrong state.
	n.CopyOwed = n.CopyOwed || n.Refolded || r.Correction != nil
	if r.Compared || r.Correction != nil {
		n.Refolded = false // the site now has this database's state
	}
	if err := j.writeNote(n); err != nil {
		return Kept{}, err
	}
	copies, err := j.copies(ctx)
	if err != nil {
		return Kept{}, err
	}
	name := copyName(j.Now(), r.Generation, false)
	if hasTodays(copies, name) && !n.CopyOwed {
		return unchanged("the release has today's copy"), nil
	}
	// A run that was skipped has read no row.
	if !r.Compared {
		if err := j.compare(ctx, r.Generation); err != nil {
			return j.keepUnproven(err)
		}
	}
	if err := j.upload(ctx, name, daysKept); err != nil {
		return Kept{}, err
	}
	n.Refolded, n.CopyOwed = false, false
	return Kept{Outcome: Copied, Copy: name}, j.writeNote(n)
}

// keepUnproven acts on the error of a comparison.
func (j Job) keepUnproven(err error) (Kept, error) {
	switch reason := format.Reason(err); {
	case reason == "":
		return Kept{}, err
	case isBad(reason):
		_, dropErr := j.drop(reason)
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

func (j Job) drop(reason string) (Kept, error) {
	// A refold is meant to contradict the site, and may have taken many runs.
	if j.note().Refolded && reason == index.Contradicts {
		return unchanged("the refolded database stays, for a manual run with correct"), nil
	}
	if err := j.remove(); err != nil {
		return Kept{}, err
	}
	const text = "the database is dropped as %s. The next run starts from the last good copy, or the seed."
	j.warn(DroppedDatabase, text, reason)
	return Kept{Outcome: Dropped}, j.writeNote(note{Dropped: reason})
}
