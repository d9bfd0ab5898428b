package gittree

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/efgit/efgit/internal/tool/gitpath"
	"github.com/efgit/efgit/internal/tool/gitwire"
	"github.com/efgit/efgit/internal/tool/refusal"
)

// An Edit sets a path to a blob that the repository has, or to a new one. With neither it removes the file or folder.
type Edit struct {
	Path   string
	Blob   plumbing.Hash
	Object *gitwire.Object
}

// A Pack turns edits into commits, and those into the objects of one push.
type Pack struct {
	Head    plumbing.Hash // the last commit
	Objects []gitwire.Object

	files     Commit // after the edits so far
	committer *gitwire.Committer
}

// NewPack starts a push that builds on the commit.
func (c Commit) NewPack() *Pack {
	c.made = map[plumbing.Hash][]object.TreeEntry{}
	return &Pack{Head: c.ID, files: c}
}

// Edit changes the files of the next commit.
func (p *Pack) Edit(ctx context.Context, edits []Edit) (err error) {
	p.files.tree, err = p.edit(ctx, "", p.files.tree, edits)
	return err
}

// Committer returns git's own settings for identity and signing, under which the pack commits.
func (p *Pack) Committer(ctx context.Context) (_ *gitwire.Committer, err error) {
	if p.committer == nil {
		p.committer, err = gitwire.LoadCommitter(ctx)
	}
	return p.committer, err
}

// Commit commits the edits so far.
func (p *Pack) Commit(ctx context.Context, parents []plumbing.Hash, message string, when time.Time) error {
	committer, err := p.Committer(ctx)
	if err != nil {
		return err
	}
	made, err := committer.Commit(ctx, p.files.tree, parents, message, when)
	if err != nil {
		return err
	}
	p.Head = p.add(made, nil)
	return nil
}

// add takes each object once, since a strict server refuses a pack with repeats.
func (p *Pack) add(o gitwire.Object, entries []object.TreeEntry) plumbing.Hash {
	if _, ok := p.files.made[o.ID]; !ok {
		p.files.made[o.ID] = entries
		p.Objects = append(p.Objects, o)
	}
	return o.ID
}

// Find returns the blob at a path of the newest tree; zero if there is none.
func (p *Pack) Find(ctx context.Context, file string) (plumbing.Hash, error) {
	found, err := p.files.lookup(ctx, file)
	return found.Hash, err
}

// edit returns the tree of dir after edits that are all below it; zero if a folder is left empty.
func (p *Pack) edit(ctx context.Context, dir string, tree plumbing.Hash, edits []Edit) (plumbing.Hash, error) {
	entries, err := p.files.entries(ctx, tree)
	if err != nil {
		return tree, err
	}
	children := make(map[string]object.TreeEntry, len(entries))
	for _, e := range entries {
		children[e.Name] = e
	}
	deeper := map[string][]Edit{}
	for _, e := range edits {
		rest := strings.TrimPrefix(e.Path[len(dir):], "/")
		name, _, nested := strings.Cut(rest, "/")
		old, exists := children[name]
		switch {
		case !gitpath.IsPlainName(name), exists && nested && old.Mode != filemode.Dir:
			return tree, pathTaken(path.Join(dir, name))
		case nested:
			deeper[name] = append(deeper[name], e)
		case e.Object == nil && e.Blob.IsZero():
			delete(children, name)
		case exists && !isFile(old):
			return tree, pathTaken(e.Path)
		default:
			blob := e.Blob
			if e.Object != nil {
				blob = p.add(*e.Object, nil)
			}
			children[name] = object.TreeEntry{Name: name, Mode: filemode.Regular, Hash: blob}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(deeper)) {
		folder, err := p.edit(ctx, path.Join(dir, name), children[name].Hash, deeper[name])
		if err != nil {
			return tree, err
		}
		delete(children, name)
		if !folder.IsZero() {
			children[name] = object.TreeEntry{Name: name, Mode: filemode.Dir, Hash: folder}
		}
	}
	if len(children) == 0 && dir != "" {
		return plumbing.ZeroHash, nil
	}
	entries = slices.SortedFunc(maps.Values(children), inGitsOrder)
	return p.add(gitwire.NewTree(entries), entries), nil
}

// PathTaken means that another tool's file, folder or link is where efgit would write. Use another --prefix.
const PathTaken = "path-taken"

func pathTaken(file string) error {
	const problem = "efgit needs the path %s, and cannot write it without replacing something of another kind"
	return refusal.New(PathTaken, problem, file).
		Suggest("Publish under another --prefix.").
		With("path", file)
}
