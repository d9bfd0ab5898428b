package gitwire

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/efgit/efgit/internal/testkit/needs"
	"github.com/efgit/efgit/internal/tool/failure"
)

// newClone clones a repository that has the branches main and gh-pages.
func newClone(t *testing.T, flags ...string) (clone, origin string, h *history) {
	origin, h = newBare(t), &history{}
	check(h.push(t, openWithoutGit(t, origin, Options{}), []byte("one"), []byte("two")))
	git(t, origin, "branch", "main", "gh-pages~1")
	git(t, origin, "config", "uploadpack.allowFilter", "true")
	clone = t.TempDir()
	git(t, clone, append([]string{"clone", "--quiet", "file://" + filepath.ToSlash(origin), "."}, flags...)...)
	return clone, origin, h
}

func TestACloneDoesNotStartABranchThatItsRemoteHas(t *testing.T) {
	for _, flag := range []string{"--no-single-branch", "--single-branch", "--depth=1"} {
		t.Run(flag, func(t *testing.T) {
			clone, _, _ := newClone(t, "--branch=main", flag)
			r := open(t, clone, Options{})
			wantRefusal(t, r.CheckWritable(t.Context(), branch), reasonOnRemote)
			check(r.CheckWritable(t.Context(), "refs/heads/new"))
			git(t, clone, "fetch", "--quiet", "origin", "gh-pages:gh-pages")
			check(r.CheckWritable(t.Context(), branch))
		})
	}
}

func TestAShallowCloneSaysSoAndTakesAPush(t *testing.T) {
	for _, name := range needs.Size([]string{"path", "http", "http version 0"}, slices.Sorted(maps.Keys(routes))) {
		t.Run(name, func(t *testing.T) {
			clone, _, h := newClone(t, "--bare", "--depth=1")
			r := open(t, routes[name](t, clone), Options{})
			tip := must(r.Commit(t.Context(), must(r.Ref(t.Context(), branch))))
			_, err := r.Commit(t.Context(), tip.ParentHashes[0])
			wantFailure(t, err, reasonIncomplete, "shallow", "--unshallow")
			if errors.Is(err, ErrNotFound) {
				t.Error("the commit counts as lost")
			}
			check(h.push(t, r, []byte("three")))
		})
	}
}

func TestAPartialCloneFetchesWhatItLacksOrSaysSo(t *testing.T) {
	clone, _, h := newClone(t, "--bare", "--filter=tree:0")
	withoutGit(t, func() {
		_, _, err := open(t, clone, Options{}).Blob(t.Context(), h.files[0].Hash)
		wantFailure(t, err, reasonIncomplete, "partial clone")
	})
	t.Setenv("GIT_CONFIG_GLOBAL", filepath.Join(t.TempDir(), "config"))
	git(t, ".", "config", "--global", "safe.bareRepository", "explicit")
	h.readBack(t, open(t, clone, Options{}))
}

func TestARemoteThatGitHidesIsNeverTakenForAFolder(t *testing.T) {
	clone, _, _ := newClone(t)
	git(t, clone, "init", "--quiet", "--bare", "origin")
	git(t, clone, "init", "--quiet", "--bare", "site.git")
	t.Chdir(clone)
	withoutGit(t, func() {
		_, err := Open(t.Context(), "origin", Options{})
		wantFailure(t, err, reasonNeedsGit, "remote")
	})
	t.Setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
	_, err := Open(t.Context(), "origin", Options{})
	wantFailure(t, err, reasonUnsafe, "safe.directory")
	must(open(t, "site.git", Options{}).Ref(t.Context(), branch))
}

func TestNobodyIsAdvisedToMakeARepositoryOfARemotesName(t *testing.T) {
	t.Chdir(t.TempDir())
	for location, advised := range map[string]bool{"origin": false, "site.git": true, "../site": true} {
		_, err := Open(t.Context(), location, Options{})
		wantFailure(t, err, reasonNoRepository)
		if f, _ := errors.AsType[*failure.Failure](err); strings.Contains(f.Fix, "git init") != advised {
			t.Errorf("for %s the fix is: %s", location, f.Fix)
		}
	}
}

func TestARemoteMayBeAFileInTheGitDirectory(t *testing.T) {
	clone, origin, h := newClone(t)
	check(os.MkdirAll(filepath.Join(clone, ".git", "remotes"), 0o777))
	check(os.WriteFile(filepath.Join(clone, ".git", "remotes", "old"), []byte("URL: "+origin+"\n"), 0o666))
	t.Chdir(clone)
	h.readBack(t, open(t, "old", Options{}))
}
