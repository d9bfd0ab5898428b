package gitwire

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/efgit/efgit/internal/tool/refusal"
)

func (l *local) checkWritable(ctx context.Context, ref string) error {
	if err := l.refuseCheckedOut(ctx, ref); err != nil {
		return err
	}
	if err := l.refuseFork(ctx, ref); err != nil {
		return err
	}
	if l.hasGit {
		return nil
	}
	return l.refuseRules()
}

// refuseCheckedOut refuses a branch that a work tree is on, whose next commit would undo the push.
func (l *local) refuseCheckedOut(ctx context.Context, ref string) error {
	tree := l.workTreeOn(ctx, ref)
	if tree == "" {
		return nil
	}
	// Git can be told to take such a push.
	deny, err := l.git(ctx, "config", "receive.denyCurrentBranch")
	if err != nil || isTrue(deny) || strings.EqualFold(deny, "refuse") {
		return checkedOut(ref, tree)
	}
	return nil
}

// workTreeOn returns the work tree that has a ref checked out or is rebasing it, or "".
func (l *local) workTreeOn(ctx context.Context, ref string) string {
	var dirs []string // the git directory of each work tree
	bare := cmp.Or(l.config.get("core.bare"), strconv.FormatBool(filepath.Base(l.dir) != ".git"))
	if !isTrue(bare) {
		dirs = append(dirs, l.dir)
	}
	linked, _ := os.ReadDir(filepath.Join(l.dir, "worktrees")) // most repositories have none
	for _, entry := range linked {
		dirs = append(dirs, filepath.Join(l.dir, "worktrees", entry.Name()))
	}
	for _, dir := range dirs {
		read := func(file string) string { return readText(filepath.Join(dir, file)) }
		head := strings.TrimPrefix(read("HEAD"), "ref: ")
		if !l.refsInFiles() { // a reftable holds the HEADs too
			head, _ = l.git(ctx, "--git-dir="+dir, "symbolic-ref", "HEAD") // receive-pack has the last word
		}
		if ref == head || ref == read("rebase-merge/head-name") || ref == read("rebase-apply/head-name") {
			return filepath.Dir(resolvePath(dir, read("gitdir")))
		}
	}
	return ""
}

func checkedOut(ref, tree string) error {
	branch := plumbing.ReferenceName(ref).Short()
	return refusal.New(reasonCheckedOut, "branch %s is checked out in %s", branch, tree).
		Suggest("Switch that work tree to another branch, or publish to a bare repository or to its remote.").
		With("branch", branch).
		With("workTree", tree)
}

// refuseFork refuses to start a branch that one of the clone's remotes has, since the two could never be joined.
func (l *local) refuseFork(ctx context.Context, ref string) error {
	remotes := l.config.remotes()
	if len(remotes) == 0 {
		return nil
	}
	tip, err := readRef(ctx, l, ref)
	if err != nil {
		return err
	}
	branch := plumbing.ReferenceName(ref).Short()
	for _, remote := range remotes {
		if !tip.IsZero() {
			l.warnIfBehind(ctx, remote, branch)
		} else if l.remoteHas(ctx, remote, branch) {
			const problem = "%s has no branch %s, and a new one would be unrelated to that of its remote %s"
			const fix = "Publish to the remote, with --repo %s. Or bring its branch first: git fetch %[1]s %s:%[2]s"
			return refusal.New(reasonOnRemote, problem, l, branch, remote).
				Suggest(fix, remote, branch).
				With("branch", branch).
				With("remote", remote)
		}
	}
	return nil
}

func (l *local) warnIfBehind(ctx context.Context, remote, branch string) {
	missing := "refs/heads/" + branch + "..refs/remotes/" + remote + "/" + branch
	if commit, err := l.git(ctx, "rev-list", "--max-count=1", missing, "--"); err == nil && commit != "" {
		const text = "%s/%s has commits that the branch of %s lacks, so git will not push what is written here"
		l.env.Warn(fmt.Sprintf(text, remote, branch, l))
	}
}

// remoteHas goes by what the clone has fetched. Only a clone that leaves out branches asks its remote.
func (l *local) remoteHas(ctx context.Context, remote, branch string) bool {
	if tip, err := readRef(ctx, l, "refs/remotes/"+remote+"/"+branch); err == nil && !tip.IsZero() {
		return true
	}
	refspecs := strings.Join(l.config.all("remote."+remote+".fetch"), " ")
	singleBranch := refspecs != "" && !strings.Contains(refspecs, "*")
	if !singleBranch && !l.isShallow() {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	listing, err := l.git(ctx, "ls-remote", "--", remote, "refs/heads/"+branch)
	if err != nil {
		const text = "cannot tell whether the remote %s of %s has a branch %s already: %v"
		l.env.Warn(fmt.Sprintf(text, remote, l, branch, err))
	}
	return listing != ""
}
