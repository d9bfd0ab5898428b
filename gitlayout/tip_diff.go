package gitlayout

import (
	"context"
	"path"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
)

// A difference is a file that two commits do not share. A zero id means that it is absent.
type difference struct {
	path     string
	old, new plumbing.Hash
}

// diff appends the files that differ between two trees. Links and submodules count as files.
func (b *Branch) diff(
	ctx context.Context, found []difference, dir string, oldTree, newTree plumbing.Hash,
) ([]difference, error) {
	olds, err := b.tree(ctx, oldTree)
	if err != nil {
		return nil, err
	}
	news, err := b.tree(ctx, newTree)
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
			found, err = b.diff(ctx, found, path.Join(dir, either.Name), before.Hash, after.Hash)
			if err != nil {
				return nil, err
			}
		default:
			found = append(found, difference{path.Join(dir, either.Name), before.Hash, after.Hash})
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
	return strings.Compare(sortName(a[0]), sortName(b[0]))
}

func sortName(e object.TreeEntry) string {
	if e.Mode == filemode.Dir {
		return e.Name + "/"
	}
	return e.Name
}
