package gittree

import (
	"context"
	"path"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"

	"github.com/efgit/efgit/internal/tool/gitpath"
	"github.com/efgit/efgit/internal/tool/refusal"
)

// A File is a path and its blob.
type File struct {
	Path string
	Blob plumbing.Hash
}

// Fetch makes later reads of these files local, in one request.
func (r *Repo) Fetch(ctx context.Context, files []File) error {
	ids := make([]plumbing.Hash, len(files))
	for i, f := range files {
		ids[i] = f.Blob
	}
	return r.FetchObjects(ctx, ids)
}

// FilesIn lists the regular files of one folder.
func (c Commit) FilesIn(ctx context.Context, dir string) ([]File, error) {
	children, err := c.children(ctx, dir)
	var files []File
	for _, child := range children {
		if isFile(child) {
			files = append(files, File{path.Join(dir, child.Name), child.Hash})
		}
	}
	return files, err
}

// maxFiles bounds a listing: a few trees that repeat each other can spell billions of paths.
const maxFiles = 1_000_000

func tooManyFiles() error {
	return refusal.New(refusal.TooLarge, "the branch has more than %d files and folders in one commit", maxFiles)
}

// Files lists the regular files below dir, with one fetch for each level of folders.
func (c Commit) Files(ctx context.Context, dir string) ([]File, error) {
	return c.FilesNoting(ctx, dir, func(string) {})
}

// FilesNoting also tells of each path that it leaves out.
func (c Commit) FilesNoting(ctx context.Context, dir string, leftOut func(path string)) ([]File, error) {
	top, err := c.lookup(ctx, dir)
	if err != nil || top.Mode != filemode.Dir || top.Hash.IsZero() {
		return nil, err
	}
	var files []File
	seen := 0
	for level := []File{{dir, top.Hash}}; len(level) > 0; {
		if err := c.repo.Fetch(ctx, level); err != nil {
			return nil, err
		}
		var next []File
		for _, folder := range level {
			children, err := c.entries(ctx, folder.Blob)
			if err != nil {
				return nil, err
			}
			seen += len(children)
			if seen > maxFiles {
				return nil, tooManyFiles()
			}
			for _, child := range children {
				found := File{path.Join(folder.Path, child.Name), child.Hash}
				switch {
				case child.Mode == filemode.Dir && gitpath.IsPlainName(child.Name):
					next = append(next, found)
				case isFile(child) && gitpath.IsPlainName(child.Name):
					files = append(files, found)
				default:
					leftOut(folder.Path + "/" + child.Name)
				}
			}
		}
		level = next
	}
	return files, nil
}

// Prefetch brings the files at the given paths of each commit, with one fetch for
// each level of folders instead of one for each object.
func (r *Repo) Prefetch(ctx context.Context, commits []Commit, files []string) error {
	for depth, deeper := 0, true; deeper; depth++ {
		deeper = false
		var ids []plumbing.Hash
		for _, file := range files {
			parts := strings.Split(file, "/")
			isEnd := depth >= len(parts)
			deeper = deeper || !isEnd
			for _, commit := range commits {
				found, err := commit.lookup(ctx, path.Join(parts[:min(depth, len(parts))]...))
				if err != nil {
					return err
				}
				if isEnd && isFile(found) || !isEnd && found.Mode == filemode.Dir {
					ids = append(ids, found.Hash)
				}
			}
		}
		if err := r.FetchObjects(ctx, ids); err != nil {
			return err
		}
	}
	return nil
}
