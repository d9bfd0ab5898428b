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
	copied, err := other.writes.ref(ctx, ref)
	if err != nil || copied == tip {
		return err
	}
	if err := r.reads.prefetch(ctx, []plumbing.Hash{tip}, scope{reach: plumbing.BlobObject}); err != nil {
		return err
	}
	line, err := r.firstParents(ctx, tip)
	if err != nil {
		return err
	}
	w := &walker{repo: r, seen: map[plumbing.Hash]bool{}}
	if !copied.IsZero() {
		done := slices.Index(line, copied)
		if done < 0 {
			return fail(
				reasonDiverged,
				"%s of %s holds another history",
				ref,
				other,
			).suggest("Copy to a branch that does not exist yet.")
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
			if err := other.Push(ctx, Update{ref, copied, commit}, w.found); err != nil {
				return err
			}
			copied, w.found, w.bytes = commit, nil, 0
		}
	}
	return nil
}

// firstParents returns tip and its first parents, newest first.
func (r *Repo) firstParents(ctx context.Context, tip plumbing.Hash) ([]plumbing.Hash, error) {
	line := []plumbing.Hash{tip}
	for {
		commit, err := r.Commit(ctx, line[len(line)-1])
		if err != nil || len(commit.ParentHashes) == 0 {
			return line, err
		}
		line = append(line, commit.ParentHashes[0])
	}
}

// A walker collects the objects that commits reach, each once.
type walker struct {
	repo  *Repo
	seen  map[plumbing.Hash]bool
	found []Object
	bytes int64
}

func (w *walker) walk(ctx context.Context, commit plumbing.Hash) error {
	var pending []Object
	visit := func(id plumbing.Hash, kind plumbing.ObjectType) {
		if !w.seen[id] {
			w.seen[id] = true
			pending = append(pending, Object{ID: id, Type: kind})
		}
	}
	for visit(commit, plumbing.CommitObject); len(pending) > 0; {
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
	content, err := openObject(ctx, w.repo.reads, o.ID, o.Type)
	if err != nil {
		return err
	}
	o.Size = content.Size
	o.Open = func() (io.ReadCloser, error) { return openObject(ctx, w.repo.reads, o.ID, o.Type) }
	w.found, w.bytes = append(w.found, o), w.bytes+o.Size
	return content.Close()
}

func (w *walker) links(ctx context.Context, o Object, visit func(plumbing.Hash, plumbing.ObjectType)) error {
	switch o.Type {
	case plumbing.CommitObject:
		commit, err := w.repo.Commit(ctx, o.ID)
		if err != nil {
			return err
		}
		for _, parent := range commit.ParentHashes {
			visit(parent, plumbing.CommitObject)
		}
		visit(commit.TreeHash, plumbing.TreeObject)
	case plumbing.TreeObject:
		entries, err := w.repo.Tree(ctx, o.ID)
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
