package database

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/internal/job/published"
	"github.com/efgit/efgit/internal/tool/sqlconn"
	"github.com/efgit/efgit/produce"
)

var errUnreadable = errors.New("it is unreadable")

// isUseless reports whether err says that a database is damaged, or holds nothing to fold on.
func isUseless(err error) bool {
	reason := format.Reason(err)
	return reason == produce.InconsistentDatabase || reason == produce.NoCanonicalGeneration ||
		errors.Is(err, errUnreadable)
}

// Trim makes ready for the fold what the cache or [Job.Fetch] has left at the job's path. It needs no token.
// If that is nothing sound, the fold starts from the seed at seedURL or from nothing. Without a URL it must not run.
func (j Job) Trim(ctx context.Context, in Input, seedURL string) (Prepared, error) {
	last := j.note()
	if last.Fetched == Seed || last.Fetched == Nothing {
		return Prepared{From: last.Fetched}, j.handToFold(in)
	}
	restored := j.exists() || last != note{}
	err := j.trim(ctx, in)
	if err == nil {
		return Prepared{From: cmp.Or(last.Fetched, Cache)}, j.handToFold(in)
	}
	if !isUseless(err) {
		return Prepared{}, err
	}
	missing := note{Missing: true}
	if restored {
		missing.Dropped = cmp.Or(last.Dropped, format.Explain(err).Problem)
		j.warn(DroppedDatabase, "the cache's database is dropped: %s", missing.Dropped)
	}
	if err := j.remove(); err != nil {
		return Prepared{}, err
	}
	if err := j.writeNote(missing); err != nil || seedURL == "" {
		return Prepared{}, err
	}
	p, err := j.seedOrNothing(ctx, in, published.Location{URL: seedURL, Branch: j.Site})
	if err != nil {
		return p, err
	}
	return p, j.handToFold(in)
}

// handToFold notes what the fold is given.
func (j Job) handToFold(in Input) error {
	last := j.note()
	n := note{Started: last.Started, Refolded: last.Refolded, Stream: in.stream(), Source: in.sourceDigest()}
	return j.writeNote(n)
}

// trim checks the database for damage, and replaces it with one that has only the generations in use.
// etherfold refuses a fifth generation or a third stream, and never drops one.
func (j Job) trim(ctx context.Context, in Input) error {
	if err := j.recover(ctx); err != nil {
		return err
	}
	last := j.note()
	trimmed := j.Path + ".trimmed"
	options := produce.RebuildOptions{Indexer: in.Indexer, StreamOnly: in.needsNewState(last)}
	err := rebuild(ctx, j.Path, trimmed, options)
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
	return errors.Join(os.Rename(trimmed, j.Path), j.writeNote(last))
}

// recover rolls back a transaction that a stopped fold has left half written.
func (j Job) recover(ctx context.Context) error {
	if !j.exists() {
		return fmt.Errorf("%w: there is no %s", errUnreadable, filepath.Base(j.Path))
	}
	if err := sqlconn.Recover(ctx, j.Path); err != nil {
		return fmt.Errorf("%w: %w", errUnreadable, err)
	}
	return nil
}

// check is the part of trim that only reads. A job that can write stops there, as a rebuild runs the database's own SQL.
func (j Job) check(ctx context.Context) error {
	if err := j.recover(ctx); err != nil {
		return err
	}
	db, err := produce.Open(ctx, j.Path)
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
		return fmt.Errorf("%w: no fold has begun in it", errUnreadable)
	}
	return err
}

func rebuild(ctx context.Context, from, to string, o produce.RebuildOptions) error {
	db, err := produce.Open(ctx, from)
	if err != nil {
		return err
	}
	defer db.Close()
	_, err = db.Rebuild(ctx, to, o)
	return err
}

// sourceDigest names all that etherfold's cursor records of the source, or is "" without one.
func (in Input) sourceDigest() string {
	if in.Source == nil {
		return ""
	}
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, in.Source.Hashes)))
}

// needsNewState reports whether the source has changed and its stream has not, as when an ABI gains a function.
// etherfold would then fold again over the old rows, so only the logs may stay.
func (in Input) needsNewState(last note) bool {
	return last.Stream != "" && last.Stream == in.stream() && last.Source != in.sourceDigest()
}
