package database

import (
	"context"
	"errors"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/internal/tool/forge"
)

// Storage is what a workflow keeps of one database at GitHub, in the code's repository. The zero value has nothing.
type Storage struct {
	Forge    *forge.Client
	Ref      string // whose runs save the caches
	CacheKey string // the start of their keys
	Run      string
	Artifact string // the name under which this run's jobs pass the database on
}

// OpenStorage returns the storage of the run that this process is part of. Either name may be "".
func OpenStorage(ctx context.Context, cacheKey, artifact string, warn func(string)) (Storage, error) {
	if cacheKey == "" && artifact == "" {
		return Storage{}, nil
	}
	job := forge.CurrentJob()
	if job.Repository == "" || job.Ref == "" {
		return Storage{}, format.Refuse(format.Usage, "--cache-key and --artifact work only in a job of GitHub Actions")
	}
	repo := forge.Repository{Server: job.Server, Name: job.Repository}
	access := job.Access(repo)
	access.RetryFor, access.Warn = time.Minute, warn
	client, err := forge.Open(ctx, repo, access)
	return Storage{Forge: client, Ref: job.Ref, CacheKey: cacheKey, Run: job.Run, Artifact: artifact}, err
}

// caches lists the database's entries, newest first.
func (s Storage) caches(ctx context.Context) ([]forge.Cache, error) {
	if s.CacheKey == "" {
		return nil, nil
	}
	caches, err := s.Forge.Caches(ctx, s.Ref, s.CacheKey)
	return caches, aboutStorage(err)
}

// deleteCaches deletes the database's entries, except for that many of the newest.
func (s Storage) deleteCaches(ctx context.Context, spared int) error {
	caches, err := s.caches(ctx)
	if err != nil || len(caches) <= spared {
		return err
	}
	return aboutStorage(s.Forge.DeleteCaches(ctx, caches[spared:]))
}

// tidy deletes the artifact, which a private repository pays for by the hour, and the caches that no run will take.
func (s Storage) tidy(ctx context.Context) error {
	const spared = 2 // a preview may be downloading the one before the newest
	err := s.deleteCaches(ctx, spared)
	if s.Artifact == "" {
		return err
	}
	return errors.Join(err, aboutStorage(s.Forge.DeleteArtifact(ctx, s.Run, s.Artifact)))
}

func aboutStorage(err error) error {
	return withAdvice(err, "To list and delete caches and artifacts, the job needs `actions: write`.")
}
