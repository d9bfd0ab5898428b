package produce

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/verify"
)

// allBodies includes those that the index names, since a cached index or a pinned seed's URL has their old paths too.
func (s source) allBodies(ctx context.Context, ix *index.Index) (bodies []index.File, err error) {
	if s.dir == "" {
		return s.namedBodies(ctx, ix)
	}
	files, verified := os.DirFS(s.dir), slices.Sorted(slices.Values(ix.Bodies()))
	err = fs.WalkDir(files, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() && path != "." {
			// A folder with an index of its own is another publication.
			if _, err := fs.Stat(files, path+"/"+index.FileName); err == nil || strings.HasPrefix(entry.Name(), ".") {
				return fs.SkipDir
			}
		}
		if _, _, isBody := index.ParseName(path); !isBody {
			return nil
		}
		if _, isVerified := slices.BinarySearch(verified, path); !isVerified {
			if err := s.checkName(ctx, path); err != nil {
				return err
			}
		}
		body, err := s.file(ctx, path, path)
		bodies = append(bodies, body)
		return err
	})
	return bodies, err
}

func (s source) checkName(ctx context.Context, path string) error {
	err := verify.CheckName(ctx, s.site, path, s.Limits)
	if refusal, ok := errors.AsType[*format.Refusal](err); ok {
		return s.unsound(verify.Fault{Reason: refusal.Reason, Path: path, Message: refusal.Problem}).
			Suggest("No entry names that file: remove it, or leave out --all-bodies.")
	}
	return err
}

// namedBodies returns the bodies that the index names inside its own folder.
func (s source) namedBodies(ctx context.Context, ix *index.Index) (bodies []index.File, err error) {
	for _, named := range ix.Bodies() {
		path, inside := index.Resolve(".", named)
		if _, _, isBody := index.ParseName(path); !inside || !isBody {
			continue
		}
		body, err := s.file(ctx, named, path)
		if err != nil {
			return nil, err
		}
		bodies = append(bodies, body)
	}
	return bodies, nil
}
