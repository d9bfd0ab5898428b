// Package database looks after the indexer's database in the workflows that init writes.
//
// A run has two sides. The job that runs the project's code may write nothing: it gets the database from the Actions
// cache, [Job.Trim] makes that ready, and [Job.Fold] watches the fold. The job that may write gets the result as an
// artifact: [Job.Receive] says what has come, and [Job.Keep] acts on what publish made of it.
//
// Good copies are assets of a draft release, which only a writer sees. So when the cache has no database, a writer
// runs first, and [Job.Fetch] gets one. No copy is deleted before a newer good one is complete.
//
// [Job.Prepare] is Fetch and Trim in one, for a workflow that folds and publishes in one job.
package database

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/tool/forge"
)

// The reasons of the warnings that the job gives.
const (
	// DroppedDatabase means that the workflow's database is damaged or wrong, so the next fold starts without it.
	DroppedDatabase = "dropped-database"
	// DamagedCopy means that a stored copy of the database is damaged, so an older one is tried.
	DamagedCopy = "damaged-copy"
	// FromNothing means that no database, copy or seed was found, so the fold starts at the first block.
	FromNothing = "from-nothing"
	// NotTrimmed means that the database could not be rebuilt without its old generations, and is used as it is.
	NotTrimmed = "not-trimmed"
	// NotCopied means that the daily copy was not made, since the database is not known to agree with the entry.
	NotCopied = "not-copied"
)

// A Job is about the database of one ref.
type Job struct {
	Path  string // of the database
	Label string // the ref
	// Audit marks the database that checks the others. It has a release of its own, and never comes from the seed.
	Audit bool

	Site     gitlayout.Options // the publication; its clock and its Warn are the job's too
	PartSize int64             // the most that one asset of a copy holds
	CacheKey string            // the start of its keys in the Actions cache; may be ""
	Artifact string            // the name under which this run's jobs pass it on; may be ""

	releases *forge.Client // for the publication's repository, which has the copies
	storage  *forge.Client // for the code's repository, which has the caches and the artifact
	run      forge.Job
}

// OpenStorage connects to the repository of the run that this process is part of, if the job names a cache or an artifact.
func (j *Job) OpenStorage(ctx context.Context) (err error) {
	if j.CacheKey == "" && j.Artifact == "" {
		return nil
	}
	j.run = forge.CurrentJob()
	if j.run.Repository == "" || j.run.Ref == "" {
		return format.Refuse(format.Usage, "--cache-key and --artifact work only in a job of GitHub Actions")
	}
	code := forge.Repository{Server: j.run.Server, Name: j.run.Repository}
	access := j.run.Access(code)
	access.RetryFor, access.Warn = time.Minute, j.Site.Warn
	access.Advice = "To list and delete caches and artifacts, the job needs `actions: write`."
	j.storage, err = forge.Open(ctx, code, access)
	return err
}

// OpenReleases connects to the publication's repository, which has the copies.
func (j *Job) OpenReleases(ctx context.Context) error {
	data, err := forge.ParseRepository(j.Site.Repo)
	if err != nil {
		return format.Refuse(format.Usage, "--repo is %v", err)
	}
	access := forge.CurrentJob().Access(data)
	access.Token = cmp.Or(j.Site.Token, access.Token)
	access.RetryFor, access.Warn = j.Site.RetryFor, j.Site.Warn
	access.Advice = "The copies are in a draft release. The job needs `contents: write`, or a token that has it for --repo."
	j.releases, err = forge.Open(ctx, data, access)
	return err
}

func (j Job) warn(reason, text string, args ...any) {
	j.Site.Warn(reason + ": " + fmt.Sprintf(text, args...))
}
