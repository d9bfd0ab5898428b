package gitlayout

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"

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
			seen += len(children)
			if seen > maxFiles {
				return nil, tooManyFiles()
			}
			for _, child := range children {
				found := stored{path.Join(folder.path, child.Name), child.Hash}
				switch {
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
	paths := mapped(files, func(file string) []string { return strings.Split(file, "/") })
	for depth := 0; len(paths) > 0; depth++ {
		ids, err := objectsAtDepth(ctx, tips, paths, depth)
		if err != nil {
			return err
		}
		if err := b.repo.FetchObjects(ctx, ids); err != nil {
			return err
		}
		paths = slices.DeleteFunc(paths, func(parts []string) bool { return len(parts) == depth })
	}
	return nil
}

// objectsAtDepth returns what each tip has at the first depth parts of each path: a folder, or at its end the file.
func objectsAtDepth(ctx context.Context, tips []*Tip, paths [][]string, depth int) ([]plumbing.Hash, error) {
	var ids []plumbing.Hash
	listed := map[plumbing.Hash]bool{}
	for _, parts := range paths {
		for _, tip := range tips {
			found, err := tip.lookup(ctx, path.Join(parts[:depth]...))
			if err != nil {
				return nil, err
			}
			wanted := found.Mode == filemode.Dir
			if depth == len(parts) {
				wanted = isFile(found)
			}
			if wanted && !found.Hash.IsZero() && !listed[found.Hash] {
				listed[found.Hash] = true
				ids = append(ids, found.Hash)
			}
		}
	}
	return ids, nil
}
