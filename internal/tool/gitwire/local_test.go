package gitwire

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/efgit/efgit/format"
)

// withoutGit runs act with nothing on PATH.
func withoutGit(t *testing.T, act func()) {
	path := os.Getenv("PATH")
	t.Setenv("PATH", t.TempDir())
	defer os.Setenv("PATH", path)
	act()
}

func openWithoutGit(t *testing.T, dir string, o Options) (r *Repo) {
	withoutGit(t, func() { r = open(t, dir, o) })
	return r
}

func wantRefusal(t *testing.T, err error, reason string) {
	t.Helper()
	if refusal, ok := errors.AsType[*format.Refusal](err); !ok || refusal.Reason != reason {
		t.Errorf("got %v, want the refusal %s", err, reason)
	}
}

func TestALocalPushRunsTheHooks(t *testing.T) {
	dir, warnings := newBare(t), ""
	script(t, filepath.Join(dir, "hooks", "post-receive"), "cat >deployed; echo the deployment failed")
	r, h := open(t, dir, Options{Warn: func(text string) { warnings += text }}), &history{}
	check(h.push(t, r, []byte("one")))
	if got := readText(filepath.Join(dir, "deployed")); !strings.HasSuffix(got, h.tip.String()+" "+branch) {
		t.Errorf("the hook read %q", got)
	}
	if !strings.Contains(warnings, "the deployment failed") {
		t.Errorf("the warnings are %q", warnings)
	}
	script(t, filepath.Join(dir, "hooks", "pre-receive"), "echo not today; exit 1")
	wantFailure(t, h.push(t, r, []byte("two")), reasonPolicy, "not today")
}

func TestWithoutGitNothingIsWrittenPastAHook(t *testing.T) {
	dir := newBare(t)
	script(t, filepath.Join(dir, "hooks", "update.sample"), "exit 1")
	h := &history{}
	check(h.push(t, openWithoutGit(t, dir, Options{}), []byte("one")))
	tip := h.tip

	script(t, filepath.Join(dir, "elsewhere", "post-receive"), "")
	git(t, dir, "config", "core.hooksPath", "elsewhere")
	r := openWithoutGit(t, dir, Options{})
	wantFailure(t, r.CheckWritable(t.Context(), branch), reasonNeedsGit, "post-receive")
	wantFailure(t, h.push(t, r, []byte("two")), reasonNeedsGit, "post-receive")
	if now := must(r.Ref(t.Context(), branch)); now != tip {
		t.Errorf("the branch moved to %s", now)
	}
}

func TestWithoutGitNothingIsWrittenPastASettingThatOnlyGitApplies(t *testing.T) {
	for key, c := range map[string]struct{ value, named string }{
		"hook.deploy.event":        {"post-receive", "post-receive"},
		"receive.updateServerInfo": {"true", "receive.updateServerInfo"},
		"transfer.hideRefs":        {"refs/heads", "transfer.hideRefs"},
		"extensions.future":        {"true", "extensions.future"},
	} {
		dir := newBare(t)
		git(t, dir, "config", key, c.value)
		wantFailure(t, new(history).push(t, openWithoutGit(t, dir, Options{}), []byte("one")), reasonNeedsGit, c.named)
	}
	hook := script(t, filepath.Join(t.TempDir(), "update"), "exit 1")
	t.Setenv("GIT_CONFIG_GLOBAL", hook+".config")
	git(t, ".", "config", "--global", "core.hooksPath", filepath.Dir(hook))
	r := openWithoutGit(t, newBare(t), Options{})
	wantFailure(t, new(history).push(t, r, []byte("one")), reasonNeedsGit, "update")
}

func TestWithoutGitASharedRepositoryStaysShared(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs modes")
	}
	dir := t.TempDir()
	git(t, dir, "init", "--quiet", "--bare", "--shared=group")
	check(new(history).push(t, openWithoutGit(t, dir, Options{}), []byte("one")))
	for _, name := range []string{branch, "efgit", "efgit/turn"} {
		if mode := must(os.Stat(filepath.Join(dir, name))).Mode(); mode&0o060 != 0o060 {
			t.Errorf("%s has the mode %s", name, mode)
		}
	}
}

// withAndWithoutGit runs a test for each way of writing to a local repository.
func withAndWithoutGit(t *testing.T, test func(t *testing.T, open func(*testing.T, string, Options) *Repo)) {
	t.Run("with git", func(t *testing.T) { test(t, open) })
	t.Run("without git", func(t *testing.T) { test(t, openWithoutGit) })
}

func TestALocalRepositoryKeepsItsRules(t *testing.T) {
	withAndWithoutGit(t, func(t *testing.T, open func(*testing.T, string, Options) *Repo) {
		dir, h := newBare(t), &history{}
		git(t, dir, "config", "receive.denyNonFastForwards", "true")
		r := open(t, dir, Options{})
		check(h.push(t, r, []byte("one")))
		check(h.push(t, r, []byte("two"), []byte("three")))
		u, objects := new(history).add(t, []byte("unrelated"))
		u.Old = h.tip
		wantFailure(t, r.Push(t.Context(), u, objects), reasonPolicy, "non-fast-forward")

		u.Ref, u.Old = branch+"/inner", plumbing.ZeroHash
		wantFailure(t, r.Push(t.Context(), u, objects), reasonRefConflict)
		git(t, dir, "pack-refs", "--all")
		wantFailure(t, r.Push(t.Context(), u, objects), reasonRefConflict)
		if err := new(history).push(t, r, []byte("late")); !errors.Is(err, ErrLostRace) {
			t.Errorf("a stale update gave %v", err)
		}
		git(t, dir, "fsck", "--strict")
		h.readBack(t, r)
	})
}

func TestOnlyADeadEfgitsLockIsRemoved(t *testing.T) {
	withAndWithoutGit(t, func(t *testing.T, open func(*testing.T, string, Options) *Repo) {
		dir := newBare(t)
		r := open(t, dir, Options{RetryFor: time.Millisecond})
		l := r.reads.(*local)
		check(os.WriteFile(l.lockPath(branch), nil, 0o666))
		wantFailure(t, new(history).push(t, r, []byte("one")), reasonLocked)

		check(os.MkdirAll(filepath.Dir(l.claimPath(branch)), 0o777))
		check(os.Link(l.lockPath(branch), l.claimPath(branch)))
		check(new(history).push(t, r, []byte("one")))
	})
}

func TestABranchThatIsCheckedOutMovesOnlyIfGitIsToldSo(t *testing.T) {
	dir, h := t.TempDir(), &history{}
	git(t, dir, "init", "--quiet", "--initial-branch", "gh-pages")
	git(t, dir, "config", "receive.autogc", "false")
	r := open(t, dir, Options{})
	wantRefusal(t, r.CheckWritable(t.Context(), branch), reasonCheckedOut)
	wantRefusal(t, new(history).push(t, r, []byte("one")), reasonCheckedOut)

	git(t, dir, "config", "receive.denyCurrentBranch", "updateInstead")
	check(r.CheckWritable(t.Context(), branch))
	check(h.push(t, r, []byte("one")))
	if got := readText(filepath.Join(dir, "bodies", h.files[0].Name)); got != "one" {
		t.Errorf("the work tree has %q", got)
	}
}

func TestAReftableIsReachedThroughGit(t *testing.T) {
	dir := t.TempDir()
	if exec.Command("git", "init", "--bare", "--ref-format=reftable", dir).Run() != nil {
		t.Skip("reftables need git 2.45")
	}
	git(t, dir, "config", "receive.autogc", "false")
	r, h := open(t, dir, Options{}), &history{}
	check(h.push(t, r, []byte("one")))
	check(h.push(t, r, []byte("two")))
	h.readBack(t, r)
	withoutGit(t, func() {
		_, err := Open(t.Context(), dir, Options{})
		wantFailure(t, err, reasonUnsupported, "reftable")
	})
	git(t, dir, "worktree", "add", "--quiet", t.TempDir(), "gh-pages")
	wantRefusal(t, r.CheckWritable(t.Context(), branch), reasonCheckedOut)
	check(r.CheckWritable(t.Context(), "refs/heads/other"))
}

func TestObjectsAreFoundWhereverGitKeepsThem(t *testing.T) {
	lender, h := newBare(t), &history{}
	check(h.push(t, open(t, lender, Options{}), []byte("one")))
	git(t, lender, "maintenance", "run", "--task=loose-objects") // its packs have other names than those of gc
	git(t, lender, "prune-packed")
	borrower := filepath.Join(filepath.Dir(lender), "borrower.git")
	git(t, lender, "clone", "--quiet", "--bare", "--shared", ".", borrower)
	alternates := filepath.Join(borrower, "objects", "info", "alternates")
	check(os.WriteFile(alternates, []byte("../../site.git/objects\n"), 0o666))
	h.readBack(t, openWithoutGit(t, borrower, Options{}))

	check(h.push(t, open(t, borrower, Options{}), similar(40)...))
	git(t, borrower, "-c", "pack.indexVersion=1", "repack", "-adlq")
	check(os.WriteFile(alternates, []byte("# quoted\n\"../../sit\\145.git/objects\"\n"), 0o666))
	git(t, borrower, "fsck")
	h.readBack(t, openWithoutGit(t, borrower, Options{}))
}

func TestAConfigurationFileIsReadAsGitReadsIt(t *testing.T) {
	dir := t.TempDir()
	file := filepath.Join(dir, "config")
	text := "\ufeff[core] bare\r\n\thooksPath = \"my ;hooks\" # why\r\n[Old.Style]\nkey=a\\\n b\n" +
		"[remote \"A \\\"b\\\"\"]\n url = C:\\\\x ; why\n[alias]\n x = \"!f() { echo \\\"a\\tb\\\"; }\"\n empty =\n" +
		"[include]\n path = other\n"
	check(os.WriteFile(file, []byte(text), 0o666))
	check(os.WriteFile(filepath.Join(dir, "other"), []byte("[receive]\ndenyDeletes\n"), 0o666))
	var want gitConfig
	for line := range strings.SplitSeq(git(t, dir, "config", "--file", file, "--includes", "--list"), "\n") {
		key, value, hasValue := strings.Cut(line, "=")
		if !hasValue {
			value = "true"
		}
		want = append(want, setting{key, value})
	}
	if got := readConfigFile(file); !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestAWriterWaitsInTheQueueUntilTheOneBeforeLeaves(t *testing.T) {
	dir := newBare(t)
	leave, queued := open(t, dir, Options{}).queue(t.Context())
	if _, jumped := open(t, dir, Options{RetryFor: time.Millisecond}).queue(t.Context()); !queued || jumped {
		t.Fatalf("the first writer has its turn: %t; the second too: %t", queued, jumped)
	}
	time.AfterFunc(10*time.Millisecond, leave)
	leave, queued = open(t, dir, Options{}).queue(t.Context())
	if !queued {
		t.Fatal("the next writer got no turn")
	}
	leave()
}
