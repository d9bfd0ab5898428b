package gitwire

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/efgit/efgit/internal/tool/gitwire/pack"
	"github.com/efgit/efgit/internal/tool/refusal"
)

// open tells an object that a clone was made without from one that is lost.
func (l *local) open(ctx context.Context, id plumbing.Hash, kind plumbing.ObjectType) (pack.Content, error) {
	content, err := l.objectFiles.open(ctx, id, kind)
	switch {
	case !errors.Is(err, ErrNotFound):
		return content, err
	case kind == plumbing.CommitObject && l.isShallow():
		return content, shallowClone(l)
	case !l.isPartial():
		return content, err
	}
	l.warnPartial.Do(func() {
		l.env.Warn(l.path + " is a partial clone, so git must fetch what it lacks, one object at a time")
	})
	if _, err := l.git(ctx, "cat-file", "-t", id.String()); err != nil {
		const problem = "%s is a partial clone, and git could not fetch what it lacks: %w"
		return content, fail(reasonIncomplete, problem, l, err).
			suggest("Give --repo the remote that it was cloned from.")
	}
	return l.objectFiles.open(ctx, id, kind)
}

func (l *local) isShallow() bool { return exists(filepath.Join(l.dir, "shallow")) }

func (l *local) isPartial() bool {
	isPromisor := func(remote string) bool { return isTrue(l.config.get("remote." + remote + ".promisor")) }
	return l.config.get("extensions.partialclone") != "" || slices.ContainsFunc(l.config.remotes(), isPromisor)
}

// refuseFork refuses to start a branch that one of the clone's remotes has, since the two could never be joined.
func (l *local) refuseFork(ctx context.Context, ref string) error {
	remotes := l.config.remotes()
	if len(remotes) == 0 {
		return nil
	}
	tip, err := l.ref(ctx, ref)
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
	if tip, err := l.ref(ctx, "refs/remotes/"+remote+"/"+branch); err == nil && !tip.IsZero() {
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
