package gitlayout

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/layout"
)

// A Tip is the branch at one commit. It fetches what is asked of it, and no more.
type Tip struct {
	b    *Branch
	id   plumbing.Hash
	tree plumbing.Hash
}

// Commit returns the commit's id; "" if the branch does not exist.
func (t *Tip) Commit() string { return idText(t.id) }

func idText(id plumbing.Hash) string {
	if id.IsZero() {
		return ""
	}
	return id.String()
}

// Index reads a preview's index, or production's for "". If there is none the error is fs.ErrNotExist.
func (t *Tip) Index(ctx context.Context, preview string) (*index.Index, error) {
	r, err := t.open(ctx, t.b.layout.Index(preview))
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return index.Read(r, t.b.options.Limits)
}

func (t *Tip) indexOrNew(ctx context.Context, preview string) (*index.Index, error) {
	ix, err := t.Index(ctx, preview)
	if errors.Is(err, fs.ErrNotExist) {
		return index.New(), nil
	}
	return ix, err
}

// Open reads a file, by its path in the served folder. If there is none the error is fs.ErrNotExist.
func (t *Tip) Open(ctx context.Context, file string) (io.ReadCloser, error) {
	if !fs.ValidPath(file) {
		return nil, t.notThere(file)
	}
	return t.open(ctx, path.Join(t.b.layout.Root, file))
}

// List returns the names in a folder of the served folder, "" being that itself. A folder's name ends in a slash.
func (t *Tip) List(ctx context.Context, dir string) ([]string, error) {
	children, err := t.children(ctx, path.Join(t.b.layout.Root, dir))
	names := make([]string, len(children))
	for i, child := range children {
		names[i] = sortName(child)
	}
	return names, err
}

// Walk reads every regular file of the served folder. It leaves out, with a warning,
// links, submodules, and names that git itself would not check out.
func (t *Tip) Walk(ctx context.Context, visit func(path string, content io.Reader) error) error {
	files, err := t.filesNoting(ctx, t.b.layout.Root, func(file string) {
		const why = "it is a link, a submodule, or has a name that git would not check out"
		t.b.options.Warn(strings.TrimPrefix(file, "/") + " is left out: " + why)
	})
	if err != nil {
		return err
	}
	if err := t.b.repo.FetchObjects(ctx, blobsOf(files)); err != nil {
		return err
	}
	for _, f := range files {
		r, _, err := t.b.repo.Blob(ctx, f.blob)
		if err != nil {
			return err
		}
		served, _ := layout.Under(t.b.layout.Root, f.path)
		if err := errors.Join(visit(served, r), r.Close()); err != nil {
			return err
		}
	}
	return nil
}

func (t *Tip) open(ctx context.Context, file string) (io.ReadCloser, error) {
	blob, err := t.blob(ctx, file)
	if err != nil {
		return nil, err
	}
	if blob.IsZero() {
		return nil, t.notThere(file)
	}
	r, _, err := t.b.repo.Blob(ctx, blob)
	return r, err
}

func (t *Tip) notThere(file string) error {
	if t.id.IsZero() {
		return fmt.Errorf("%s: %w: there is no branch %s", file, fs.ErrNotExist, t.b)
	}
	return fmt.Errorf("%s: %w on %s", file, fs.ErrNotExist, t.b)
}

// blob returns the id of a regular file; zero if there is none.
func (t *Tip) blob(ctx context.Context, file string) (plumbing.Hash, error) {
	found, err := t.lookup(ctx, file)
	if err != nil || !isFile(found) {
		return plumbing.ZeroHash, err
	}
	return found.Hash, nil
}

func isFile(e object.TreeEntry) bool { return e.Mode.IsFile() && e.Mode != filemode.Symlink }

// lookup returns what is at a path from the branch's root; the zero entry if nothing is.
func (t *Tip) lookup(ctx context.Context, file string) (object.TreeEntry, error) {
	if file == "" {
		return object.TreeEntry{Mode: filemode.Dir, Hash: t.tree}, nil
	}
	dir, name := splitPath(file)
	siblings, err := t.children(ctx, dir)
	if at := slices.IndexFunc(siblings, func(e object.TreeEntry) bool { return e.Name == name }); at >= 0 {
		return siblings[at], nil
	}
	return object.TreeEntry{}, err
}

func (t *Tip) children(ctx context.Context, dir string) ([]object.TreeEntry, error) {
	found, err := t.lookup(ctx, dir)
	if err != nil || found.Mode != filemode.Dir {
		return nil, err
	}
	return t.b.tree(ctx, found.Hash)
}

// tree returns a tree's entries, which the caller must not change. The zero id is the empty tree.
func (b *Branch) tree(ctx context.Context, id plumbing.Hash) ([]object.TreeEntry, error) {
	if id.IsZero() {
		return nil, nil
	}
	return b.trees.get(id, func() ([]object.TreeEntry, int, error) {
		children, err := b.repo.Tree(ctx, id)
		return children, len(children), err
	})
}

func splitPath(file string) (dir, name string) {
	dir, name = path.Split(file)
	return strings.TrimSuffix(dir, "/"), name
}
