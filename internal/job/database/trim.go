package database

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/efgit/efgit/format"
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

// trim checks the database for damage, and replaces it with one that has only the generations in use.
// etherfold refuses a fifth generation or a third stream, and never drops one.
func (j Job) trim(ctx context.Context, in Input) error {
	if !j.exists() {
		return fmt.Errorf("%w: there is no %s", errUnreadable, filepath.Base(j.Path))
	}
	// A fold that was stopped may have left a transaction half written.
	if err := sqlconn.Recover(ctx, j.Path); err != nil {
		return fmt.Errorf("%w: %w", errUnreadable, err)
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
