package database

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/identity"
	"github.com/efgit/efgit/internal/job/published"
	"github.com/efgit/efgit/internal/tool/sqlconn"
	"github.com/efgit/efgit/produce"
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

// sourceDigest names all that etherfold's cursor records of the source, or is "" without one.
func (in Input) sourceDigest() string {
	if in.Source == nil {
		return ""
	}
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, in.Source.Hashes)))
}

// Trim makes ready for the fold what the cache or [Job.Fetch] has left at the job's path. It needs no token.
// If that is nothing sound, the fold starts from the seed at seedURL or from nothing. Without a URL it must not run.
func (j Job) Trim(ctx context.Context, in Input, seedURL string) (p Prepared, err error) {
	last := j.note()
	p.From = cmp.Or(last.Fetched, Cache)
	if p.From != Seed && p.From != Nothing {
		err = j.trim(ctx, in, last)
	}
	if isUseless(err) {
		err = j.discard(last, format.Explain(err).Problem)
		if err != nil || seedURL == "" {
			return Prepared{}, err
		}
		last = note{}
		p, err = j.seedOrNothing(ctx, in, published.Location{URL: seedURL, Branch: j.Site})
	}
	if err != nil {
		return p, err
	}
	n := note{Started: last.Started, Refolded: last.Refolded, Stream: in.stream(), Source: in.sourceDigest()}
	return p, j.writeNote(n)
}

// discard leaves only a note that the fold has no database, and why, if the cache did give something.
func (j Job) discard(last note, problem string) error {
	missing := note{Missing: true}
	if j.exists() || last != (note{}) {
		missing.Dropped = cmp.Or(last.Dropped, problem)
		j.warn(DroppedDatabase, "the cache's database is dropped: %s", missing.Dropped)
	}
	return errors.Join(j.remove(), j.writeNote(missing))
}

// trim checks the database for damage, and replaces it with one that has only the generations in use.
// etherfold refuses a fifth generation or a third stream, and never drops one.
func (j Job) trim(ctx context.Context, in Input, last note) error {
	db, err := j.open(ctx)
	if err != nil {
		return err
	}
	// A source can change within its stream, as when an ABI gains a function.
	// etherfold would then fold again over the old rows, so only the logs may stay.
	needsNewState := last.Stream != "" && last.Stream == in.stream() && last.Source != in.sourceDigest()
	trimmed := j.Path + ".trimmed"
	_, err = db.Rebuild(ctx, trimmed, produce.RebuildOptions{Indexer: in.Indexer, StreamOnly: needsNewState})
	db.Close()
	if format.Reason(err) != "" && !isUseless(err) {
		j.warn(NotTrimmed, "the database keeps its old generations: %s", format.Explain(err).Problem)
		return nil
	}
	if err != nil {
		return err
	}
	if err := j.remove(); err != nil {
		return err
	}
	return os.Rename(trimmed, j.Path)
}

// open first rolls back a transaction that a stopped fold has left half written.
func (j Job) open(ctx context.Context) (*produce.Database, error) {
	if !j.exists() {
		return nil, unreadable("there is no " + filepath.Base(j.Path))
	}
	if err := sqlconn.Recover(ctx, j.Path); err != nil {
		return nil, unreadable(err.Error())
	}
	return produce.Open(ctx, j.Path)
}

func unreadable(cause string) error {
	return format.Refuse(produce.InconsistentDatabase, "it is unreadable: %s", cause)
}

// isUseless reports whether err says that a database is damaged, or holds nothing to fold on.
func isUseless(err error) bool {
	reason := format.Reason(err)
	return reason == produce.InconsistentDatabase || reason == produce.NoCanonicalGeneration
}
