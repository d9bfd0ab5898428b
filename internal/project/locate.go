package project

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/efgit/efgit/internal/tool/gitwire"
)

var repositoryKeys = []string{"repo", "from-repo", "archive-to"}

// Locate returns a key's values with each relative path made to start at the current folder.
func (f File) Locate(ctx context.Context, key string, values []string) []string {
	dir := filepath.Dir(f.Path)
	if dir == "." {
		return values
	}
	located := slices.Clone(values)
	for i, value := range values {
		path, isFileURL := strings.CutPrefix(value, "file:")
		switch {
		case !gitwire.IsPath(path), filepath.IsAbs(path), strings.HasPrefix(path, "/"), strings.HasPrefix(path, "~/"):
		case isFileURL:
			located[i] = "file:" + filepath.ToSlash(dir) + "/" + path
		case !slices.Contains(repositoryKeys, key) || !gitwire.IsRemote(ctx, value):
			located[i] = filepath.Join(dir, path)
		}
	}
	return located
}

// MayHaveToken reports whether a repository that the file names may be sent EFGIT_TOKEN.
// A pull request can edit the file, so the clone's remotes or the CI job must name that host too.
func MayHaveToken(ctx context.Context, repo string) bool { return gitwire.IsFamiliar(ctx, repo) }
