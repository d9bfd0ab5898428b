package gitlayout_test

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/audit"
	"github.com/efgit/efgit/internal/publication"
	"github.com/efgit/efgit/internal/testkit/world"
	"github.com/efgit/efgit/internal/upkeep"
	"github.com/efgit/efgit/testrepos/githost"
)

// serve makes a world's efgit reach its repository over HTTP.
func serve(w *world.World) *githost.Server {
	server := &githost.Server{Root: filepath.Dir(w.Repo)}
	running := server.Start()
	w.Cleanup(running.Close)
	w.Branch = w.Open(gitlayout.Options{Repo: running.URL + "/site.git"})
	return server
}

func withoutAtomicPushes(w *world.World) { w.Git("config", "receive.advertiseAtomic", "false") }

func hook(w *world.World, name, script string) {
	w.OK(os.MkdirAll(filepath.Join(w.Repo, "hooks"), 0o777))
	w.OK(os.WriteFile(filepath.Join(w.Repo, "hooks", name), []byte("#!/bin/sh\n"+script+"\n"), 0o777))
}

func isKept(w *world.World, when string) {
	w.Helper()
	w.Equal("the keeper "+when, w.Keeper(), w.Head())
}

// isUndone expects that a change to the branch stops a run, and that a restore alone brings every file back.
func isUndone(w *world.World, change func()) {
	w.Helper()
	whole := w.Head()
	change()
	w.Git("prune", "--expire=now") // a host forgets what no ref holds
	w.RefusesPublishing(gitlayout.Damaged, 3, 100)
	w.Equal("the restore joined the histories", w.Restore(nil).Joined, true)
	w.Equal("what differs", w.Git("diff", "--name-only", whole, "gh-pages", "--", ":!index.html", ":!.nojekyll"), "")
	w.Git("merge-base", "--is-ancestor", whole, "gh-pages")
	isKept(w, "after a restore")
}

// efgit waits a second before it calls a branch forced, so all the hosts run at once, whatever -parallel says.
func TestTheKeeperOnEachKindOfHost(t *testing.T) {
	t.Parallel()
	var hosts sync.WaitGroup
	for name, setUp := range map[string]func(*world.World){
		"local":             func(*world.World) {},
		"local, not atomic": withoutAtomicPushes,
		"http":              func(w *world.World) { serve(w) },
		"http, not atomic":  func(w *world.World) { withoutAtomicPushes(w); serve(w) },
	} {
		hosts.Go(func() {
			t.Run(name, func(t *testing.T) {
				w := world.New(t)
				setUp(w)
				keepsEverything(w)
			})
		})
	}
	hosts.Wait()
}

func keepsEverything(w *world.World) {
	first := w.Publish(1, 100)
	isKept(w, "of a new branch")
	w.Publish(1, 200)
	isKept(w, "after a publication")

	isUndone(w, func() { w.Git("update-ref", "-d", "refs/heads/gh-pages") })
	isUndone(w, func() { w.Git("update-ref", "refs/heads/gh-pages", first) })
	isUndone(w, func() { w.Foreign(world.Checkout.DeployAfresh) })
	w.Equal("the deployer's file is there", w.Has("index.html"), true)
	w.Sound()

	w.Compact()
	isKept(w, "after a compaction")
	w.Equal("the commits that any ref holds", w.Git("rev-list", "--count", "--all"), 1)
	w.Publish(1, 300)
	w.Sound()
}

func TestAKeeperThatIsBehindIsSound(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	first := w.Publish(1, 100)
	w.Publish(1, 200)
	w.Git("update-ref", "refs/efgit/gh-pages", first)
	w.Foreign(func(c world.Checkout) { c.Write("app.js", nil) })
	w.Sound()
	w.Equal("a restore changes something", w.Restore(nil).Changed, false)
	w.Publish(1, 300)
	isKept(w, "after the next publication")
}

func TestTheWriterOfTheTipLeavesTheKeeperThere(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	withoutAtomicPushes(w)
	first := w.Publish(1, 100)
	second := w.Publish(1, 200)
	// The second run is slow to move the keeper, and does so after the third has read it.
	w.Git("update-ref", "refs/efgit/gh-pages", first)
	late := func() { w.Git("update-ref", "refs/efgit/gh-pages", second) }
	w.PublishWith(world.Racing(world.Offer(1, 300), late), gitlayout.PublishOptions{})
	isKept(w, "after the third run")
}

func TestOneRestoreUndoesAForcedPushForEveryPrefix(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	a, b := w.Open(gitlayout.Options{Prefix: "a"}), w.Open(gitlayout.Options{Prefix: "deep/b"})
	w.Branch = b
	good := w.Publish(1, 100)
	w.Publish(1, 200)
	w.RollBackTo(good)
	w.Preview("pr-1", 2, 300)
	w.Branch = a
	w.Publish(1, 400)
	w.Pin(400)

	whole := w.Head()
	w.Foreign(world.Checkout.DeployAfresh)
	for _, w.Branch = range []*gitlayout.Branch{b, a} {
		w.RefusesPublishing(gitlayout.Damaged, 3, 100)
	}
	w.Restore(nil)
	differing := strings.Fields(w.Git("diff", "--name-only", whole, "gh-pages", "--", ":!index.html", ":!.nojekyll"))
	withdrawnBodyAndItsBytes := []string{"deep/b/" + world.PathOf(1, 200), "deep/b/efgit.json"}
	w.Equal("what differs", differing, withdrawnBodyAndItsBytes)
	w.Branch = b
	w.RefusesPublishing(publication.Held, 1, 500)
	for _, w.Branch = range []*gitlayout.Branch{a, b} {
		w.Sound()
		w.Publish(3, 100)
	}
}

func TestDeletingTheKeeperTooStartsAfresh(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	w.Publish(1, 200)
	w.Git("symbolic-ref", "HEAD", "refs/heads/main") // git deletes no default branch
	w.Git("push", "-q", w.Repo, ":gh-pages", ":refs/efgit/gh-pages")
	w.Publish(1, 100)
	w.Equal("the log", w.Lines(), "[publish 100]")
	w.Equal("the commits that any ref holds", w.Git("rev-list", "--count", "--all"), 2)
	isKept(w, "of the new branch")
}

func TestAHostThatRefusesAKeeperGetsEachBodyOnce(t *testing.T) {
	for name, refuse := range map[string]func(*world.World){
		"an update hook":     func(w *world.World) { hook(w, "update", `case $1 in refs/heads/*) ;; *) exit 1 ;; esac`) },
		"a pre-receive hook": func(w *world.World) { hook(w, "pre-receive", `! grep -qv ' refs/heads/'`) },
		"a hidden ref":       func(w *world.World) { w.Git("config", "transfer.hideRefs", "refs/efgit") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := world.New(t)
			refuse(w)
			server := serve(w)
			for cut := int64(100); cut <= 200; cut += 100 {
				w.Equal("how often the body was sent", uploads(w, server, cut), 1)
			}
			w.Equal("the keeper", []any{w.Keeper(), w.Tip().HasKeeper()}, []any{"", false})
			w.Compact()
			w.Publish(1, 300)
			w.Sound()
		})
	}
}

// uploads publishes with a large file, and returns how many times its size the host received.
func uploads(w *world.World, server *githost.Server, cut int64) int64 {
	noise := make([]byte, 100_000)
	world.Must(rand.Read(noise))
	offer := world.Offer(1, cut)
	offer.Bundles = []index.File{world.BundleFile(noise)}
	before := server.Up.Load()
	w.PublishWith(offer, gitlayout.PublishOptions{})
	return (server.Up.Load() - before) / int64(len(noise))
}

func TestAHostThatStopsTakingItsKeeperStillTakesPublications(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	first := w.Publish(1, 100)
	hook(w, "pre-receive", `! grep -qv ' refs/heads/'`)
	w.Publish(1, 200)
	w.Equal("the cuts and the keeper", []any{w.Cuts(1), w.Keeper()}, []any{"[200]", first})
	w.Sound()

	// A compaction would leave the old history with the keeper, and the branch would look forced.
	before := w.Head()
	_, _, err := upkeep.Compact(w.Context(), w.Branch, world.New(t).Branch, audit.Losses)
	w.Equal("the compaction failed, and the tip", []any{err != nil, w.Head()}, []any{true, before})
}

func TestWithoutGitTheKeeperIsNoBranch(t *testing.T) {
	w := world.New(t)
	openWithoutGit := func() {
		path := os.Getenv("PATH")
		t.Setenv("PATH", "")
		w.Branch = w.Open(gitlayout.Options{})
		t.Setenv("PATH", path)
	}
	w.Git("config", "receive.denyNonFastForwards", "true") // as "git init --shared" sets it
	openWithoutGit()
	w.Publish(1, 100)
	w.Publish(1, 200)
	isKept(w, "after two publications")

	w.Git("config", "--unset", "receive.denyNonFastForwards")
	w.Git("config", "receive.denyDeletes", "true")
	w.Git("pack-refs", "--all")
	openWithoutGit()
	w.Compact()
	isKept(w, "after a compaction")
}
