package gitlayout

import (
	"context"
	"path"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/internal/layout"
)

// A stored file is a path from the branch's root, and its blob.
type stored struct {
	path string
	blob plumbing.Hash
}

func blobsOf(files []stored) []plumbing.Hash {
	return mapped(files, func(f stored) plumbing.Hash { return f.blob })
}

// maxFiles bounds a listing: a few trees that repeat each other can spell billions of paths.
const maxFiles = 1_000_000

func tooManyFiles() error {
	return format.Refuse(format.TooLarge, "the branch has more than %d files and folders in one commit", maxFiles)
}

// files lists the regular files below dir, with one fetch for each level of folders.
func (t *Tip) files(ctx context.Context, dir string) ([]stored, error) {
	return t.filesNoting(ctx, dir, func(string) {})
}

// filesNoting also tells of each path that it leaves out.
func (t *Tip) filesNoting(ctx context.Context, dir string, leftOut func(path string)) ([]stored, error) {
	top, err := t.lookup(ctx, dir)
	if err != nil || top.Mode != filemode.Dir || top.Hash.IsZero() {
		return nil, err
	}
	var files []stored
	seen := 0
	for level := []stored{{dir, top.Hash}}; len(level) > 0; {
		if err := t.b.repo.FetchObjects(ctx, blobsOf(level)); err != nil {
			return nil, err
		}
		var next []stored
		for _, folder := range level {
			children, err := t.b.tree(ctx, folder.blob)
			if err != nil {
				return nil, err
			}
			if seen += len(children); seen > maxFiles {
				return nil, tooManyFiles()
			}
			for _, child := range children {
				switch found := (stored{path.Join(folder.path, child.Name), child.Hash}); {
				case child.Mode == filemode.Dir && layout.IsPlainName(child.Name):
					next = append(next, found)
				case isFile(child) && layout.IsPlainName(child.Name):
					files = append(files, found)
				default:
					leftOut(folder.path + "/" + child.Name)
				}
			}
		}
		level = next
	}
	return files, nil
}

// prefetch brings the files at the given paths of each tip, with one fetch for
// each level of folders instead of one for each object.
func (b *Branch) prefetch(ctx context.Context, tips []*Tip, files []string) error {
	for depth, deeper := 0, true; deeper; depth++ {
		deeper = false
		wanted := map[plumbing.Hash]bool{{}: true}
		var ids []plumbing.Hash
		for _, file := range files {
			parts := strings.Split(file, "/")
			if depth > len(parts) {
				continue
			}
			deeper = true
			for _, tip := range tips {
				found, err := tip.lookup(ctx, path.Join(parts[:depth]...))
				if err != nil {
					return err
				}
				if needed := isFile(found) == (depth == len(parts)) &&
					found.Mode != filemode.Submodule; needed &&
					!wanted[found.Hash] {
					wanted[found.Hash] = true
					ids = append(ids, found.Hash)
				}
			}
		}
		if err := b.repo.FetchObjects(ctx, ids); err != nil {
			return err
		}
	}
	return nil
}

// A difference is a file that two commits do not share. A zero id means that it is absent.
type difference struct {
	path     string
	old, new plumbing.Hash
}

// diff appends the files that differ between two trees. Links and submodules count as files.
func (b *Branch) diff(
	ctx context.Context,
	found []difference,
	dir string,
	oldTree, newTree plumbing.Hash,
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
			if found, err = b.diff(ctx, found, path.Join(dir, either.Name), before.Hash, after.Hash); err != nil {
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
