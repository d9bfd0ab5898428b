package gitwire

import (
	"context"
	"io"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"

	"github.com/efgit/efgit/internal/tool/failure"
)

// copyBatch is the content of one push of a copy. GitHub refuses a push of 2 GB.
const copyBatch = 512 << 20

// CopyTo gives other the whole history of tip, and points ref at it. If ref
// exists there it must be in that history, and the copy goes on from it.
func (r *Repo) CopyTo(ctx context.Context, other *Repo, tip plumbing.Hash, ref string) error {
	if err := other.CheckWritable(ctx, ref); err != nil {
		return err
	}
	for _, target := range other.writes {
		if err := copyHistory(ctx, r.source(), target, tip, ref); err != nil {
			return err
		}
	}
	return nil
}

func copyHistory(ctx context.Context, source, target store, tip plumbing.Hash, ref string) error {
	copied, err := readRef(ctx, target, ref)
	if err != nil || copied == tip {
		return err
	}
	if err := prefetch(ctx, source, fetch{wants: []plumbing.Hash{tip}, reach: plumbing.BlobObject}); err != nil {
		return err
	}
	line, err := lineTo(ctx, source, tip, copied)
	if err != nil {
		return err
	}
	if !slices.Contains(line, copied) {
		return failure.New(reasonDiverged, "%s of %s holds another history", ref, target).
			Suggest("Copy to a branch that does not exist yet.")
	}
	w := &walker{source: source, seen: map[plumbing.Hash]bool{plumbing.ZeroHash: true}}
	for _, commit := range slices.Backward(line) {
		if err := w.walk(ctx, commit, plumbing.CommitObject); err != nil {
			return err
		}
		if commit != copied && (w.bytes >= copyBatch || commit == tip) {
			if err := target.push(ctx, Update{Ref: ref, Old: copied, New: commit}, w.found); err != nil {
				return err
			}
			copied = commit
		}
		if commit == copied { // the target has all that was found
			w.found, w.bytes = nil, 0
		}
	}
	return nil
}

// A walker collects the objects that commits reach, each once.
type walker struct {
	source store
	seen   map[plumbing.Hash]bool
	found  []Object
	bytes  int64
}

func (w *walker) walk(ctx context.Context, id plumbing.Hash, kind plumbing.ObjectType) error {
	if w.seen[id] {
		return nil
	}
	w.seen[id] = true
	content, err := openObject(ctx, w.source, id, kind, 0)
	if err != nil {
		return err
	}
	content.Close()
	open := func() (io.ReadCloser, error) { return openObject(ctx, w.source, id, kind, 0) }
	w.found = append(w.found, Object{ID: id, Type: kind, Size: content.Size, Open: open})
	w.bytes += content.Size

	switch kind {
	case plumbing.CommitObject:
		return w.walkCommit(ctx, id)
	case plumbing.TreeObject:
		return w.walkTree(ctx, id)
	}
	return nil
}

func (w *walker) walkCommit(ctx context.Context, id plumbing.Hash) error {
	commit, err := readCommit(ctx, w.source, id, 0)
	if err != nil {
		return err
	}
	for _, parent := range commit.ParentHashes {
		if err := w.walk(ctx, parent, plumbing.CommitObject); err != nil {
			return err
		}
	}
	return w.walk(ctx, commit.TreeHash, plumbing.TreeObject)
}

func (w *walker) walkTree(ctx context.Context, id plumbing.Hash) error {
	entries, err := readTree(ctx, w.source, id)
	for _, entry := range entries {
		if entry.Mode == filemode.Dir {
			err = w.walk(ctx, entry.Hash, plumbing.TreeObject)
		} else if entry.Mode != filemode.Submodule {
			err = w.walk(ctx, entry.Hash, plumbing.BlobObject)
		}
		if err != nil {
			break
		}
	}
	return err
}
