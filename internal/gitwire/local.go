package gitwire

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/config"

	"github.com/efgit/efgit/format"
)

// A local is a repository on this machine, read and written without git. Its hooks do not run.
type local struct {
	*objectFiles
	path    string // as the user gave it
	dir     string // the git directory that all work trees share
	bare    bool
	options Options
}

func openLocal(path string, o Options) (*local, error) {
	dir, ok := findGitDir(path)
	if !ok {
		return nil, fail(reasonNoRepository, "%s is neither a git repository nor the name of a remote", path).
			suggest("Give a URL, or make the repository with: git init --bare %s", path)
	}
	text, err := os.ReadFile(filepath.Join(dir, "config"))
	if err != nil && !os.IsNotExist(err) {
		return nil, err
	}
	settings := config.New()
	if err := config.NewDecoder(bytes.NewReader(bytes.TrimPrefix(text, []byte("\ufeff")))).
		Decode(settings); err != nil {
		return nil, fail(reasonGitConfig, "reading the configuration of %s: %w", path, err)
	}
	extensions := settings.Section("extensions")
	if hash := extensions.Option("objectformat"); hash != "" && hash != "sha1" {
		return nil, unsupported(path, "SHA-256 object names")
	}
	if refs := extensions.Option("refstorage"); refs != "" && refs != "files" {
		return nil, unsupported(path, "the "+refs+" format for refs")
	}
	bare := filepath.Base(dir) != ".git"
	if core := settings.Section("core"); core.HasOption("bare") {
		bare = isTrue(core.Option("bare"))
	}
	objects, err := openObjectFiles(filepath.Join(dir, "objects"))
	if err != nil {
		return nil, err
	}
	return &local{objects, path, dir, bare, o}, nil
}

// findGitDir tries the suffixes that git tries, and follows the pointers of a linked work tree.
func findGitDir(path string) (string, bool) {
	for _, dir := range []string{filepath.Join(path, ".git"), path, path + ".git"} {
		if target, ok := strings.CutPrefix(readLine(dir), "gitdir: "); ok {
			dir = resolvePath(filepath.Dir(dir), target)
		}
		dir = resolvePath(dir, readLine(filepath.Join(dir, "commondir")))
		if path != "" && exists(filepath.Join(dir, "HEAD")) && exists(filepath.Join(dir, "objects")) {
			dir, err := filepath.Abs(dir)
			return dir, err == nil
		}
	}
	return "", false
}

func (l *local) String() string { return l.path }

func (l *local) prefetch(context.Context, []plumbing.Hash, scope) error { return nil }

// checkWritable refuses a branch that a work tree is on, whose next commit would undo the push.
func (l *local) checkWritable(ref string) error {
	var trees []string
	if !l.bare {
		trees = append(trees, l.dir)
	}
	linked, _ := os.ReadDir(filepath.Join(l.dir, "worktrees")) // most repositories have none
	for _, entry := range linked {
		trees = append(trees, filepath.Join(l.dir, "worktrees", entry.Name()))
	}
	for _, dir := range trees {
		isOnRef := func(file string) bool { return strings.TrimPrefix(readLine(filepath.Join(dir, file)), "ref: ") == ref }
		if slices.ContainsFunc([]string{"HEAD", "rebase-merge/head-name", "rebase-apply/head-name"}, isOnRef) {
			tree := filepath.Dir(resolvePath(dir, readLine(filepath.Join(dir, "gitdir"))))
			branch := plumbing.ReferenceName(ref).Short()
			return format.Refuse(reasonCheckedOut, "branch %s is checked out in %s", branch, tree).
				Suggest("Switch that work tree to another branch, or publish to a bare repository or to its remote.").
				With("branch", branch).With("workTree", tree)
		}
	}
	return nil
}

func (l *local) push(ctx context.Context, u Update, objects []Object) error {
	if err := l.expect(u); err != nil {
		return err
	}
	stored := false
	return l.options.retry(ctx, func() error {
		// Only "git gc --prune=now" takes away objects that were just written.
		if stored = stored && l.holds(objects); !stored {
			if err := l.store(objects); err != nil {
				return fmt.Errorf("writing to %s: %w", l, err)
			}
			stored = true
		}
		return l.swap(ctx, u)
	})
}

// readLine returns the content of a small file without its line end, or "" if it cannot be read.
func readLine(path string) string {
	text, _ := os.ReadFile(path)
	return strings.TrimSpace(string(text))
}

func resolvePath(base, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(base, path)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
