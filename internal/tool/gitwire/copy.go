package gitwire

import (
	"context"
	"io"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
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
	copied, err := target.ref(ctx, ref)
	if err != nil || copied == tip {
		return err
	}
	if err := source.prefetch(ctx, []plumbing.Hash{tip}, scope{reach: plumbing.BlobObject}); err != nil {
		return err
	}
	line, err := firstParents(ctx, source, tip)
	if err != nil {
		return err
	}
	w := &walker{source: source, seen: map[plumbing.Hash]bool{}}
	if !copied.IsZero() {
		done := slices.Index(line, copied)
		if done < 0 {
			return fail(reasonDiverged, "%s of %s holds another history", ref, target).
				suggest("Copy to a branch that does not exist yet.")
		}
		if err := w.walk(ctx, copied); err != nil {
			return err
		}
		line, w.found, w.bytes = line[:done], nil, 0
	}
	for _, commit := range slices.Backward(line) {
		if err := w.walk(ctx, commit); err != nil {
			return err
		}
		if w.bytes >= copyBatch || commit == tip {
			if err := target.push(ctx, Update{Ref: ref, Old: copied, New: commit}, w.found); err != nil {
				return err
			}
			copied, w.found, w.bytes = commit, nil, 0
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

func (w *walker) walk(ctx context.Context, commit plumbing.Hash) error {
	var pending []Object
	visit := func(id plumbing.Hash, kind plumbing.ObjectType) {
		if !w.seen[id] {
			w.seen[id] = true
			pending = append(pending, Object{ID: id, Type: kind})
		}
	}
	visit(commit, plumbing.CommitObject)
	for len(pending) > 0 {
		o := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if err := w.add(ctx, o); err != nil {
			return err
		}
		if err := w.links(ctx, o, visit); err != nil {
			return err
		}
	}
	return nil
}

func (w *walker) add(ctx context.Context, o Object) error {
	if o.ID == emptyTree {
		w.found = append(w.found, NewTree(nil))
		return nil
	}
	content, err := openObject(ctx, w.source, o.ID, o.Type)
	if err != nil {
		return err
	}
	o.Size = content.Size
	o.Open = func() (io.ReadCloser, error) { return openObject(ctx, w.source, o.ID, o.Type) }
	w.found, w.bytes = append(w.found, o), w.bytes+o.Size
	return content.Close()
}

func (w *walker) links(ctx context.Context, o Object, visit func(plumbing.Hash, plumbing.ObjectType)) error {
	switch o.Type {
	case plumbing.CommitObject:
		commit, err := readCommit(ctx, w.source, o.ID)
		if err != nil {
			return err
		}
		for _, parent := range commit.ParentHashes {
			visit(parent, plumbing.CommitObject)
		}
		visit(commit.TreeHash, plumbing.TreeObject)
	case plumbing.TreeObject:
		entries, err := readTree(ctx, w.source, o.ID)
		if err != nil {
			return err
		}
		for _, entry := range entries {
			if entry.Mode == filemode.Dir {
				visit(entry.Hash, plumbing.TreeObject)
			} else if entry.Mode != filemode.Submodule {
				visit(entry.Hash, plumbing.BlobObject)
			}
		}
	}
	return nil
}
