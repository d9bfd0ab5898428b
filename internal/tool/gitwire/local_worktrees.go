package gitwire

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/efgit/efgit/internal/tool/refusal"
)

// refuseCheckedOut refuses a branch that a work tree is on, whose next commit would undo the push.
func (l *local) refuseCheckedOut(ctx context.Context, ref string) error {
	tree := l.workTreeOn(ctx, ref)
	if tree == "" || l.allowsCheckedOut(ctx) {
		return nil
	}
	return checkedOut(ref, tree)
}

// workTreeOn returns the work tree that has a ref checked out or is rebasing it, or "".
func (l *local) workTreeOn(ctx context.Context, ref string) string {
	dirs := l.workTreeGitDirs()
	if len(dirs) > 0 && !l.refsInFiles() {
		return l.listedWorkTreeOn(ctx, ref)
	}
	for _, dir := range dirs {
		for _, file := range []string{"HEAD", "rebase-merge/head-name", "rebase-apply/head-name"} {
			if strings.TrimPrefix(readText(filepath.Join(dir, file)), "ref: ") == ref {
				return filepath.Dir(resolvePath(dir, readText(filepath.Join(dir, "gitdir"))))
			}
		}
	}
	return ""
}

// listedWorkTreeOn asks git, since a reftable holds the HEADs too.
func (l *local) listedWorkTreeOn(ctx context.Context, ref string) string {
	listing, _ := l.git(ctx, "worktree", "list", "--porcelain") // receive-pack has the last word
	for entry := range strings.SplitSeq(listing, "\n\n") {
		lines := strings.Split(entry, "\n")
		if slices.Contains(lines, "branch "+ref) {
			return strings.TrimPrefix(lines[0], "worktree ")
		}
	}
	return ""
}

// workTreeGitDirs returns the git directory of each work tree.
func (l *local) workTreeGitDirs() (dirs []string) {
	bare := filepath.Base(l.dir) != ".git"
	if value := l.config.get("core.bare"); value != "" {
		bare = isTrue(value)
	}
	if !bare {
		dirs = append(dirs, l.dir)
	}
	linked, _ := os.ReadDir(filepath.Join(l.dir, "worktrees")) // most repositories have none
	for _, entry := range linked {
		dirs = append(dirs, filepath.Join(l.dir, "worktrees", entry.Name()))
	}
	return dirs
}

// allowsCheckedOut reports whether git has been told to take a push to a branch that is checked out.
func (l *local) allowsCheckedOut(ctx context.Context) bool {
	value, err := l.git(ctx, "config", "receive.denyCurrentBranch")
	return err == nil && !isTrue(value) && !strings.EqualFold(value, "refuse")
}

func checkedOut(ref, tree string) error {
	branch := plumbing.ReferenceName(ref).Short()
	return refusal.New(reasonCheckedOut, "branch %s is checked out in %s", branch, tree).
		Suggest("Switch that work tree to another branch, or publish to a bare repository or to its remote.").
		With("branch", branch).
		With("workTree", tree)
}
