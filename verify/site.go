// Package verify is the reader's side of a publication. It reads a URL, a
// directory or a branch through one small interface, [Site].
//
// [Publication] checks every entry and reports all faults. [App.Boot] does what an
// app's tab would, and [App.Admit] decides whether that app would take a seed. [Load]
// and [Open] give a snapshot's rows at a block, and [Diff] compares two snapshots.
// [Waiter] polls a site until it has a publication.
//
// A publication is someone else's data: every reader here streams, and is capped by
// [format.Limits]. What is wrong with the data is a [format.Refusal] or a [Fault].
// Any other error is a failure to read it.
package verify

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
)

// A Site holds an index and its bodies. Its one method opens [index.FileName], or an entry's "body".
type Site = index.Source

// Dir returns the site whose index is in a folder of root: "" for root itself, or
// one such as previews/pr-1. No path or link leads out of root.
func Dir(root, folder string) Site { return directory{root, folder} }

type directory struct{ root, folder string }

func (d directory) Open(_ context.Context, path string) (io.ReadCloser, error) {
	root, err := os.OpenRoot(d.root)
	if err != nil {
		//nolint:errorlint // it must not pass for a missing body
		return nil, fmt.Errorf("cannot read the directory %s: %v", d.root, errors.Unwrap(err))
	}
	defer root.Close()
	file, inside := index.Resolve(d.folder, path)
	if !inside {
		return nil, fmt.Errorf("%s: %w: it leads out of %s", path, fs.ErrNotExist, d.root)
	}
	// Opening a named pipe would block, and a link that leads out of the root fails here.
	info, err := root.Stat(file)
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EIO) {
		return nil, err
	}
	if err != nil || !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s: %w in %s", file, fs.ErrNotExist, d.root)
	}
	return root.Open(file)
}

// ReadIndex reads a site's index.
func ReadIndex(ctx context.Context, site Site, limits format.Limits) (*index.Index, error) {
	r, err := site.Open(ctx, index.FileName)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return index.Read(r, limits)
}

// ReadManifest reads the manifest of a generation or a stream.
func ReadManifest(ctx context.Context, site Site, key string, limits format.Limits) (*index.Manifest, error) {
	r, err := site.Open(ctx, index.ManifestPath(key))
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return index.ReadManifest(r, key, limits)
}
