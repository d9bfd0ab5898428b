package gittree

import (
	"context"
	"path"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/efgit/efgit/internal/tool/gitpath"
)

// A Difference is a file that two commits do not share. A zero id means that it is absent.
type Difference struct {
	Path     string
	Old, New plumbing.Hash
}

// Diff returns the files below a folder that differ from an earlier commit's. It opens no folder that they share.
func (c Commit) Diff(ctx context.Context, earlier Commit, dir string) ([]Difference, error) {
	var trees [2]plumbing.Hash
	for i, side := range []Commit{earlier, c} {
		found, err := side.lookup(ctx, dir)
		if err != nil {
			return nil, err
		}
		if !found.Mode.IsFile() {
			trees[i] = found.Hash
		}
	}
	return c.diff(ctx, nil, dir, trees[0], trees[1])
}

// ChangedBlobs returns a file's blob in an earlier commit and in this one, or two zeros if they have the same.
func (c Commit) ChangedBlobs(ctx context.Context, earlier Commit, file string) (old, now plumbing.Hash, err error) {
	if same, err := c.HasSame(ctx, earlier, file); err != nil || same {
		return old, now, err
	}
	old, err = earlier.Blob(ctx, file)
	if err != nil {
		return old, now, err
	}
	now, err = c.Blob(ctx, file)
	if old == now {
		return plumbing.ZeroHash, plumbing.ZeroHash, err // only its mode differs
	}
	return old, now, err
}

// HasSame reports whether two commits have the same file or folder at a path. It opens no folder that they share.
// They may be of different repositories.
func (c Commit) HasSame(ctx context.Context, other Commit, file string) (bool, error) {
	if file != "" {
		dir, _ := gitpath.Split(file)
		if same, err := c.HasSame(ctx, other, dir); err != nil || same {
			return same, err
		}
	}
	ours, err := c.lookup(ctx, file)
	if err != nil {
		return false, err
	}
	theirs, err := other.lookup(ctx, file)
	return ours == theirs, err
}

// diff appends the files that differ between two trees. Links and submodules count as files.
func (c Commit) diff(
	ctx context.Context, found []Difference, dir string, oldTree, newTree plumbing.Hash,
) ([]Difference, error) {
	olds, err := c.entries(ctx, oldTree)
	if err != nil {
		return nil, err
	}
	news, err := c.entries(ctx, newTree)
	if err != nil {
		return nil, err
	}
	for len(olds)+len(news) > 0 {
		var before, after object.TreeEntry
		order := compareHeads(olds, news)
		if order <= 0 {
			before, olds = olds[0], olds[1:]
		}
		either := before
		if order >= 0 {
			after, news = news[0], news[1:]
			either = after
		}
		switch {
		case before.Hash == after.Hash:
		case len(found) > maxFiles:
			return nil, tooManyFiles()
		case either.Mode == filemode.Dir:
			found, err = c.diff(ctx, found, path.Join(dir, either.Name), before.Hash, after.Hash)
			if err != nil {
				return nil, err
			}
		default:
			found = append(found, Difference{path.Join(dir, either.Name), before.Hash, after.Hash})
		}
	}
	return found, nil
}

// compareHeads orders the first entries of two listings, of which one may be empty, as git sorts them.
func compareHeads(a, b []object.TreeEntry) int {
	switch {
	case len(a) == 0:
		return 1
	case len(b) == 0:
		return -1
	case a[0] == b[0]:
		return 0
	}
	return inGitsOrder(a[0], b[0])
}
