// Package gittree reads the files and the history of a repository's commits with no clone, and builds new commits on them.
// It fetches what is asked of it, and no more. It knows nothing of publications.
package gittree

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/efgit/efgit/internal/tool/gitpath"
	"github.com/efgit/efgit/internal/tool/gitwire"
)

// A Repo is a repository whose trees are read through a cache.
type Repo struct {
	*gitwire.Repo
	trees Cache[[]object.TreeEntry]
}

// A Commit is the files of one commit. One with a zero ID has none, as a branch that does not exist.
// Paths are slash-separated and start at the root, which is "".
type Commit struct {
	ID   plumbing.Hash
	tree plumbing.Hash
	repo *Repo
	made map[plumbing.Hash][]object.TreeEntry // of a Pack: each of its objects, with a tree's entries
}

// At reads a commit. The id may be zero.
func (r *Repo) At(ctx context.Context, id plumbing.Hash) (Commit, error) {
	if id.IsZero() {
		return r.Empty(), nil
	}
	c, err := r.Commit(ctx, id)
	if err != nil {
		return Commit{}, err
	}
	return r.Of(c), nil
}

// Of returns the files of a commit that has been read.
func (r *Repo) Of(c *object.Commit) Commit { return Commit{ID: c.Hash, tree: c.TreeHash, repo: r} }

// Empty returns what precedes a first commit.
func (r *Repo) Empty() Commit { return Commit{repo: r} }

// Text returns an id in hex, and "" for zero.
func Text(id plumbing.Hash) string {
	if id.IsZero() {
		return ""
	}
	return id.String()
}

// Blob returns the id of a regular file; zero if there is none.
func (c Commit) Blob(ctx context.Context, file string) (plumbing.Hash, error) {
	found, err := c.lookup(ctx, file)
	if err != nil || !isFile(found) {
		return plumbing.ZeroHash, err
	}
	return found.Hash, nil
}

// Has reports whether a regular file is there.
func (c Commit) Has(ctx context.Context, file string) (bool, error) {
	blob, err := c.Blob(ctx, file)
	return !blob.IsZero(), err
}

// Names lists a folder. The name of a folder in it ends in a slash.
func (c Commit) Names(ctx context.Context, dir string) ([]string, error) {
	children, err := c.children(ctx, dir)
	names := make([]string, len(children))
	for i, child := range children {
		names[i] = sortName(child)
	}
	return names, err
}

func isFile(e object.TreeEntry) bool { return e.Mode.IsFile() && e.Mode != filemode.Symlink }

// lookup returns what is at a path; the zero entry if nothing is.
func (c Commit) lookup(ctx context.Context, file string) (object.TreeEntry, error) {
	if file == "" {
		return object.TreeEntry{Mode: filemode.Dir, Hash: c.tree}, nil
	}
	dir, name := gitpath.Split(file)
	siblings, err := c.children(ctx, dir)
	byName := func(e object.TreeEntry, name string) int { return strings.Compare(sortName(e), name) }
	for _, sorted := range []string{name, name + "/"} {
		if at, found := slices.BinarySearchFunc(siblings, sorted, byName); found {
			return siblings[at], nil
		}
	}
	return object.TreeEntry{}, err
}

func (c Commit) children(ctx context.Context, dir string) ([]object.TreeEntry, error) {
	found, err := c.lookup(ctx, dir)
	if err != nil || found.Mode != filemode.Dir {
		return nil, err
	}
	return c.entries(ctx, found.Hash)
}

// entries returns those of a tree in git's order, which the caller must not change. The zero id is the empty tree.
func (c Commit) entries(ctx context.Context, id plumbing.Hash) ([]object.TreeEntry, error) {
	if entries, ok := c.made[id]; ok || id.IsZero() {
		return entries, nil
	}
	return c.repo.trees.Get(id, func() ([]object.TreeEntry, int, error) {
		entries, err := c.repo.Tree(ctx, id)
		if !slices.IsSortedFunc(entries, inGitsOrder) { // a host need not check that another writer sorted them
			slices.SortStableFunc(entries, inGitsOrder)
		}
		return entries, len(entries), err
	})
}

func inGitsOrder(a, b object.TreeEntry) int { return strings.Compare(sortName(a), sortName(b)) }

func sortName(e object.TreeEntry) string {
	if e.Mode == filemode.Dir {
		return e.Name + "/"
	}
	return e.Name
}

// A Cache holds the objects that were decoded last. A walk through history reads
// each of them a few times in a row, and must not hold on to them all.
type Cache[V any] struct {
	mu     sync.Mutex
	values map[plumbing.Hash]V
	weight int
}

// CacheWeight is how many entries of trees or indexes a cache holds: about 10 MB.
const CacheWeight = 50_000

// Get returns the value for id, from load if need be, which also gives its weight.
func (c *Cache[V]) Get(id plumbing.Hash, load func() (V, int, error)) (V, error) {
	c.mu.Lock()
	value, ok := c.values[id]
	c.mu.Unlock()
	if ok {
		return value, nil
	}
	value, weight, err := load()
	if err != nil {
		return value, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.values == nil || c.weight > CacheWeight {
		c.values, c.weight = map[plumbing.Hash]V{}, 0
	}
	c.values[id] = value
	c.weight += weight + 1
	return value, nil
}
