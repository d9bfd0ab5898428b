package database

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/internal/tool/failure"
	"github.com/efgit/efgit/internal/tool/forge"
)

// The reasons that Receive gives.
const (
	// DatabaseLost means that the Actions cache has no database, so a second run is started to fetch a copy.
	DatabaseLost = "database-lost"
	// CacheFailed means that the Actions cache has the database, and did not hand it over. After six hours it counts
	// as damaged.
	CacheFailed = "cache-failed"
	// NotFolded means that a workflow's fold handed over no finished database.
	NotFolded = "not-folded"
	// NotTidied means that old caches or the artifact could not be deleted, and stay until GitHub removes them.
	NotTidied = "not-tidied"
)

// A fold that ends well leaves these files beside the database.
const (
	bundleFile = "processor.js"
	commitFile = "commit"
)

// cachePatience is how long a cache that does not come is waited for. Past that, it is taken to be damaged.
const cachePatience = 6 * time.Hour

// Receive looks at the files that the fold's job has handed over, and returns the commit that the bundle was built from.
// The project's code may have written any of them.
func (j Job) Receive(ctx context.Context) (commit string, err error) {
	err = j.deleteCaches(ctx, 2) // a preview may be downloading the one before the newest
	if j.Artifact != "" {        // a private repository pays for it by the hour
		err = errors.Join(err, j.storage.DeleteArtifact(ctx, j.run.Run, j.Artifact))
	}
	if err != nil {
		j.warn(NotTidied, "%v", err)
	}
	// A journal can name any file, which SQLite then deletes.
	if err := os.Remove(j.Path + journalEnding); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	if n := j.note(); n.Missing {
		return "", j.explainMissing(ctx, n)
	}
	dir := filepath.Dir(j.Path)
	if _, err := os.Stat(filepath.Join(dir, bundleFile)); err != nil {
		return "", failure.New(NotFolded, "no finished fold of %s has come to this job", j.Label).
			Suggest("Look at the log of the job that folds. To try again, re-run all jobs, and not this one alone.")
	}
	commit = strings.TrimSpace(string(readSmall(filepath.Join(dir, commitFile))))
	return regexp.MustCompile(`^[0-9a-f]{40,64}$`).FindString(commit), nil
}

// explainMissing tells a cache that failed from one that is empty. To the job that restores it, both look the same.
func (j Job) explainMissing(ctx context.Context, n note) error {
	caches, err := j.caches(ctx)
	if err != nil {
		return err
	}
	if n.Dropped == "" && len(caches) > 0 && j.Site.Now().Sub(caches[0].CreatedAt) < cachePatience {
		const problem = "the Actions cache has the database of %s, and did not give it to the fold"
		return failure.New(CacheFailed, problem, j.Label).
			Suggest("The next run tries again. Once that entry is six hours old, the database comes from a copy.")
	}
	if err := j.deleteCaches(ctx, 0); err != nil {
		return err
	}
	return format.Refuse(DatabaseLost, "the Actions cache has no sound database of %s, so nothing was folded", j.Label).
		Suggest("A run from the Actions tab fetches it from a copy or the seed. A scheduled run starts such a run itself.")
}

// caches lists the database's entries in the Actions cache, newest first.
func (j Job) caches(ctx context.Context) ([]forge.Cache, error) {
	if j.CacheKey == "" {
		return nil, nil
	}
	return j.storage.Caches(ctx, j.run.Ref, j.CacheKey)
}

// deleteCaches deletes the database's entries, except for that many of the newest.
func (j Job) deleteCaches(ctx context.Context, spared int) error {
	caches, err := j.caches(ctx)
	if err != nil || len(caches) <= spared {
		return err
	}
	return j.storage.DeleteCaches(ctx, caches[spared:])
}
