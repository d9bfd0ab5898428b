package database

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/internal/job/published"
	"github.com/efgit/efgit/produce"
)

// A Start is where a fold's database comes from.
type Start string

// The starts, in the order in which they are tried.
const (
	Cache   Start = "cache"
	Copy    Start = "copy"
	Seed    Start = "seed"
	Nothing Start = "nothing"
)

// NoRefold asks for the best start that there is.
const NoRefold Start = "no"

// Prepared says where the database came from.
type Prepared struct {
	From Start  `json:"from,omitempty"` // "" if there is none to fold on
	Copy string `json:"copy,omitempty"` // the copy's name
}

// Prepare leaves at the job's path the best database that there is, or none.
// It is undamaged, and has room for another generation and another stream.
// With a refold, the database comes from there and nowhere else.
func (j Job) Prepare(ctx context.Context, in Input, refold Start) (Prepared, error) {
	if refold == NoRefold {
		p, err := j.Trim(ctx, in, "")
		if err != nil || p.From != "" {
			return p, err
		}
	}
	p, err := j.fetch(ctx, in, refold)
	if err != nil {
		return p, err
	}
	_, err = j.Trim(ctx, in, "")
	return p, err
}

// Fetch gets the database that a fold is to start from, unless the Actions cache has one and there is no refold.
// It needs a token that sees the copies, and so it cannot know the source, which the project's code may compute.
func (j Job) Fetch(ctx context.Context, indexer string, refold Start) (Prepared, error) {
	if refold == NoRefold {
		caches, err := j.caches(ctx)
		if err != nil || len(caches) > 0 {
			return Prepared{From: Cache}, err
		}
	}
	return j.fetch(ctx, Input{Indexer: indexer}, refold)
}

func (j Job) fetch(ctx context.Context, in Input, refold Start) (Prepared, error) {
	if err := os.MkdirAll(filepath.Dir(j.Path), 0o777); err != nil {
		return Prepared{}, err
	}
	p, err := j.startFrom(ctx, in, refold)
	if err != nil {
		return p, err
	}
	ofCopy := j.note()
	n := note{Fetched: p.From, Started: j.Site.Now(), Refolded: refold != NoRefold}
	n.Stream, n.Source = ofCopy.Stream, ofCopy.Source
	return p, j.writeNote(n)
}

// NoCopy means that `refold: copy` found no sound copy of the database.
const NoCopy = "no-copy"

// startFrom replaces the database with the one that refold names, or else with the best.
func (j Job) startFrom(ctx context.Context, in Input, refold Start) (Prepared, error) {
	if refold == NoRefold || refold == Copy {
		name, err := j.fromCopy(ctx)
		if err != nil || name != "" {
			return Prepared{From: Copy, Copy: name}, err
		}
	}
	if err := j.remove(); err != nil {
		return Prepared{}, err
	}
	branch := published.Location{Branch: j.Site}
	switch {
	case refold == Copy:
		return Prepared{}, format.Refuse(NoCopy, "the release %s has no sound copy of the database", j.releaseName()).
			Suggest("Refold from the seed, or from nothing.")
	case refold == Seed:
		return Prepared{From: Seed}, j.fromSeed(ctx, in, branch)
	case refold == Nothing || j.Audit:
		return Prepared{From: Nothing}, nil
	}
	return j.seedOrNothing(ctx, in, branch)
}

// fromCopy restores the best copy that is sound, and returns its name, or "".
func (j Job) fromCopy(ctx context.Context) (string, error) {
	copies, err := j.copies(ctx)
	if err != nil {
		return "", err
	}
	for _, c := range copies {
		if !c.complete() {
			continue
		}
		err := j.download(ctx, c)
		if err == nil {
			err = j.check(ctx)
		}
		if !isUseless(err) {
			return c.name, err
		}
		j.warn(DamagedCopy, "the copy %s is passed over: %s", c.name, format.Explain(err).Problem)
	}
	return "", nil
}

// check only reads, since a job that can write runs it. A rebuild would run the database's own SQL.
func (j Job) check(ctx context.Context) error {
	db, err := j.open(ctx)
	if err != nil {
		return err
	}
	defer db.Close()
	if err := db.Check(ctx); err != nil {
		return err
	}
	generations, err := db.Generations(ctx)
	isCanonical := func(g produce.Generation) bool { return g.Slot == produce.Canonical }
	if err == nil && !slices.ContainsFunc(generations, isCanonical) {
		return unreadable("no fold has begun in it")
	}
	return err
}

func (j Job) seedOrNothing(ctx context.Context, in Input, at published.Location) (Prepared, error) {
	err := j.fromSeed(ctx, in, at)
	if refusal, ok := errors.AsType[*format.Refusal](err); ok {
		j.warn(FromNothing, "There is no database to start from, and %s. Folding from nothing.", refusal.Problem)
		return Prepared{From: Nothing}, nil
	}
	return Prepared{From: Seed}, err
}

// fromSeed rebuilds the database from the published seed of the fold's stream.
func (j Job) fromSeed(ctx context.Context, in Input, at published.Location) error {
	publication, err := at.Open(ctx)
	if err != nil {
		return err
	}
	defer publication.Close()
	site, err := publication.Site("")
	if err != nil {
		return err
	}
	o := produce.SeedRebuildOptions{
		Stream: in.stream(), Indexer: in.Indexer, Source: in.Source, Keys: j.Site.Keys, Limits: j.Site.Limits,
	}
	if o.Stream == "" {
		o.Stream = j.lastStream(ctx, publication)
	}
	_, err = produce.RebuildFromSeed(ctx, j.Path, site, o)
	return err
}

// lastStream returns the stream that the ref last published, or "", which takes the only seed.
func (j Job) lastStream(ctx context.Context, publication *published.Publication) string {
	catalog, err := publication.Catalog(ctx, "")
	if err != nil {
		return "" // the rebuild reads the same index, and reports it
	}
	entry, _ := catalog.Index.Snapshot(catalog.Ledger.Labels[j.Label])
	return entry.Stream
}
