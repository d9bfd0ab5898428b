package database

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/identity"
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

// An Input is what the fold will be given.
type Input struct {
	Source  *identity.Source // nil if only the fold knows it
	Config  identity.Config
	Indexer string
}

// stream returns the digest of the stream, or "" without a source.
func (in Input) stream() string {
	if in.Source == nil {
		return ""
	}
	return identity.Stream(in.Source.Hashes, in.Config)
}

// Prepared says where the database came from.
type Prepared struct {
	From Start  `json:"from,omitempty"` // "" if there is none to fold on
	Copy string `json:"copy,omitempty"` // the copy's name
}

// Prepare leaves at the job's path the best database that there is, or none.
// It is undamaged, and has room for another generation and another stream.
// If refold is not empty, the database comes from there and nowhere else.
func (j Job) Prepare(ctx context.Context, in Input, refold Start) (Prepared, error) {
	if refold == "" {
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

// Fetch gets the database that a fold is to start from, unless the Actions cache has one and refold is empty.
// It needs a token that sees the copies, and so it cannot know the source, which the project's code may compute.
func (j Job) Fetch(ctx context.Context, indexer string, refold Start) (Prepared, error) {
	if refold == "" {
		caches, err := j.Storage.caches(ctx)
		if err != nil || len(caches) > 0 {
			return Prepared{From: Cache}, err
		}
	}
	return j.fetch(ctx, Input{Indexer: indexer}, refold)
}

func (j Job) fetch(ctx context.Context, in Input, refold Start) (p Prepared, err error) {
	if err := os.MkdirAll(filepath.Dir(j.Path), 0o777); err != nil {
		return p, err
	}
	if refold == "" {
		p, err = j.best(ctx, in)
	} else {
		p, err = j.refold(ctx, in, refold)
	}
	if err != nil {
		return p, aboutRelease(err)
	}
	ofCopy := j.note()
	n := note{Fetched: p.From, Started: j.Now(), Refolded: refold != "", Stream: ofCopy.Stream, Source: ofCopy.Source}
	return p, j.writeNote(n)
}

func (j Job) best(ctx context.Context, in Input) (Prepared, error) {
	name, err := j.fromCopy(ctx)
	if err != nil || name != "" {
		return Prepared{From: Copy, Copy: name}, err
	}
	if j.Audit {
		return Prepared{From: Nothing}, nil
	}
	return j.seedOrNothing(ctx, in, published.Location{Branch: j.Site})
}

func (j Job) seedOrNothing(ctx context.Context, in Input, at published.Location) (Prepared, error) {
	err := j.fromSeed(ctx, in, at)
	if refusal, ok := errors.AsType[*format.Refusal](err); ok {
		j.warn(FromNothing, "There is no database to start from, and %s. Folding from nothing.", refusal.Problem)
		return Prepared{From: Nothing}, nil
	}
	return Prepared{From: Seed}, err
}

// NoCopy means that `refold: copy` found no sound copy of the database.
const NoCopy = "no-copy"

func (j Job) refold(ctx context.Context, in Input, from Start) (p Prepared, err error) {
	p.From = from
	if err := j.remove(); err != nil {
		return p, err
	}
	switch from {
	case Seed:
		err = j.fromSeed(ctx, in, published.Location{Branch: j.Site})
	case Copy:
		p.Copy, err = j.fromCopy(ctx)
		if err == nil && p.Copy == "" {
			err = format.Refuse(NoCopy, "the release %s has no sound copy of the database", j.releaseName()).
				Suggest("Refold from the seed, or from nothing.")
		}
	}
	return p, err
}

// fromCopy restores the best copy that is sound, and returns its name. With none it returns "", and leaves no database.
func (j Job) fromCopy(ctx context.Context) (string, error) {
	copies, err := j.copies(ctx)
	if err != nil {
		return "", err
	}
	for _, c := range copies {
		if !c.complete() {
			continue
		}
		if err := j.remove(); err != nil {
			return "", err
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
	return "", j.remove()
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
