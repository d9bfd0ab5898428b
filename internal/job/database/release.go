package database

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/efgit/efgit/internal/tool/forge"
	"github.com/efgit/efgit/internal/tool/scratch"
)

const releaseNotes = "Copies of the indexer's database, which the efgit workflows keep. Leave this release a draft."

func (j Job) releaseName() string {
	if j.Audit {
		return "efgit-audit-" + j.Label
	}
	return "efgit-db-" + j.Label
}

// copies lists the copies. There are none only if the host says so: a host that fails is an error.
func (j Job) copies(ctx context.Context) ([]storedCopy, error) {
	release, err := j.releases.FindRelease(ctx, j.releaseName())
	if err != nil || release == nil {
		return nil, err
	}
	assets, err := j.releases.Assets(ctx, release)
	return copiesOf(assets), err
}

// upload adds a copy of the database, and only then deletes the copies that it outdates.
func (j Job) upload(ctx context.Context, name string, days int) error {
	archive, err := scratch.New()
	if err != nil {
		return err
	}
	defer archive.Close()
	if err := j.pack(archive); err != nil {
		return err
	}
	size, err := archive.Seek(0, io.SeekCurrent)
	if err != nil {
		return err
	}
	release, err := j.releases.KeepDraft(ctx, j.releaseName(), releaseNotes)
	if err != nil {
		return err
	}
	parts := (size + j.PartSize - 1) / j.PartSize
	for i := range parts {
		start := i * j.PartSize
		part := io.NewSectionReader(archive, start, min(j.PartSize, size-start))
		if err := j.releases.Upload(ctx, release, partName(name, i+1, parts), part); err != nil {
			return err
		}
	}
	return j.deleteOutdated(ctx, release, name, days)
}

func (j Job) deleteOutdated(ctx context.Context, release *forge.Release, newest string, days int) error {
	assets, err := j.releases.Assets(ctx, release)
	if err != nil {
		return err
	}
	for _, old := range outdated(copiesOf(assets), newest, days) {
		for _, asset := range old.assets {
			if err := j.releases.DeleteAsset(ctx, asset); err != nil {
				return err
			}
		}
	}
	return nil
}

// download puts a copy in the database's place.
func (j Job) download(ctx context.Context, c storedCopy) error {
	archive, err := scratch.New()
	if err != nil {
		return err
	}
	defer archive.Close()
	var size int64
	for _, asset := range c.assets {
		if err := j.releases.Download(ctx, asset, archive, size); err != nil {
			return fmt.Errorf("the copy %s cannot be downloaded: %w", c.name, err)
		}
		size += asset.Size
	}
	if err := j.remove(); err != nil {
		return err
	}
	err = j.unpack(archive)
	if _, isLocal := errors.AsType[*fs.PathError](err); err != nil && !isLocal {
		return unreadable(err.Error())
	}
	return err
}
