// Package database looks after the indexer's database in the workflows that init writes.
//
// A run has two sides. The job that runs the project's code may write nothing: it gets the database from the Actions
// cache, [Job.Trim] makes that ready, and [Fold] watches the fold. The job that may write gets the result as an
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
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/tool/forge"
	"github.com/efgit/efgit/internal/tool/sqlconn"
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

	Site     gitlayout.Options // the publication
	Forge    *forge.Client     // for the repository that has the copies
	Storage  Storage           // what the run keeps at GitHub
	PartSize int64             // the most that one asset of a copy holds
	Now      func() time.Time
	Warn     func(format.Warning)
}

// FilePath returns the file that a database's path or URL names, and refuses a server.
func FilePath(db string) (string, error) {
	at, err := sqlconn.Parse(db)
	if err != nil || at.Path == "" {
		return "", format.Refuse(format.Usage, "--db is neither a path nor a file: URL")
	}
	return at.Path, nil
}

// OpenForge returns a client for the repository of a publication, which also has the copies.
func OpenForge(ctx context.Context, site gitlayout.Options) (*forge.Client, error) {
	repo, err := forge.ParseRepository(site.Repo)
	if err != nil {
		return nil, format.Refuse(format.Usage, "--repo is %v", err)
	}
	access := forge.CurrentJob().Access(repo)
	access.Token = cmp.Or(site.Token, access.Token)
	access.RetryFor, access.Warn = site.RetryFor, site.Warn
	return forge.Open(ctx, repo, access)
}

func (j Job) warn(reason, text string, args ...any) {
	j.Warn(format.Warning{Reason: reason, Message: fmt.Sprintf(text, args...)})
}

// A failure is an error with a stable reason, and advice.
type failure struct{ reason, problem, fix string }

func (f failure) Error() string                 { return f.problem }
func (f failure) Explain() (reason, fix string) { return f.reason, f.fix }

// The database's files are its path with these endings.
const (
	journalEnding = "-journal"
	noteEnding    = "-efgit.json"
)

var endings = []string{"", journalEnding, "-wal", "-shm", noteEnding}

func (j Job) exists() bool {
	info, err := os.Stat(j.Path)
	return err == nil && info.Size() > 0
}

// remove deletes the database, with SQLite's files and the note.
func (j Job) remove() error {
	for _, ending := range endings {
		if err := os.Remove(j.Path + ending); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
