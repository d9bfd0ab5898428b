package upkeep_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/efgit/efgit/internal/job/history"
	"github.com/efgit/efgit/internal/job/operate"
	"github.com/efgit/efgit/internal/publication"
	"github.com/efgit/efgit/internal/testkit/world"
	"github.com/efgit/efgit/internal/upkeep"

	"github.com/efgit/efgit/format/identity"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/testrepos/githost"
)

func TestAgeCountsFromWhenABodyWasSuperseded(t *testing.T) {
	w := world.New(t)
	w.Publish(1, 100)
	w.Now = w.Now.Add(30 * world.Day)
	w.Publish(1, 200)
	w.Equal("at once, under the floor", w.Prune(0, 0), "[]")
	w.Now = w.Now.Add(7*world.Day - time.Second)
	w.Equal("a second early", w.Prune(7*world.Day, 0), "[]")
	w.Now = w.Now.Add(time.Second)
	w.Equal("after a week", w.Prune(7*world.Day, 0), []string{world.PathOf(1, 100)})

	w.Equal("the ledger", world.Must(w.Tip().Ledger(w.Context(), "")).Bytes, world.SizeOf(1, 200))
	w.Equal("history has the body", w.Git("cat-file", "-t", "gh-pages~:"+world.PathOf(1, 100)), "blob")
	w.Sound()
}

func TestARestoredBodyKeepsItsAge(t *testing.T) {
	w := world.New(t)
	w.Publish(1, 100)
	w.Publish(1, 200)
	w.Now = w.Now.Add(30 * world.Day)
	w.Publish(1, 300)
	mirror := w.Copy()
	w.Foreign(world.Checkout.Deploy)
	w.Restore(nil)
	w.Equal("restored from history", w.Prune(7*world.Day, 0), []string{world.PathOf(1, 100)})

	fresh := world.New(t)
	fresh.Now = w.Now
	fresh.Restore(mirror.Branch)
	fresh.Compact()
	fresh.Equal("restored from a mirror, keeping two", fresh.Prune(7*world.Day, 2), "[]")
	fresh.Equal("restored from a mirror", fresh.Prune(7*world.Day, 0), []string{world.PathOf(1, 100)})
	fresh.Sound()
}

func TestFitRemovesTheOldestAndNoMore(t *testing.T) {
	w := world.New(t)
	w.Publish(1, 100)
	w.Preview("pr-1", 2, 110)
	w.Preview("pr-1", 2, 120)
	for _, cut := range []int64{200, 300, 400, 500} {
		w.Publish(1, cut)
	}
	w.Pin(200)
	fit := func(less int64) []any {
		stored := world.Must(history.StatusOf(w.Context(), w.Tip())).Stored
		pruned, _, err := upkeep.Prune(w.Context(), w.Branch, upkeep.Retention{Fit: stored - less})
		w.OK(err)
		w.Equal("bytes left", pruned.Stored, world.Must(history.StatusOf(w.Context(), w.Tip())).Stored)
		var removed []string
		for _, body := range pruned.Removed {
			removed = append(removed, body.Path)
		}
		return []any{removed, pruned.Stored <= stored-less}
	}
	w.Equal("fitting exactly", fit(0), "[[] true]")
	w.Equal("a byte too large", fit(1), []any{[]string{"previews/pr-1/" + world.PathOf(2, 110)}, true})
	w.Equal(
		"sparing the pin and the last hour",
		fit(1200),
		[]any{[]string{world.PathOf(1, 300), world.PathOf(1, 100)}, false},
	)
	w.Sound()
}

func TestPruneKeepsWhatIsNamedPinnedOrNotABody(t *testing.T) {
	w := world.New(t)
	w.Foreign(func(c world.Checkout) { c.Write("bodies/state-notes.txt", nil) })
	w.PublishWith(world.WithBundle(1, world.Offer(1, 100)), gitlayout.PublishOptions{})
	w.Preview("pr-1", 1, 100)
	w.Preview("pr-2", 2, 100)
	w.Preview("pr-2", 2, 200)
	for _, cut := range []int64{200, 300, 400, 500, 600} {
		w.Publish(1, cut)
	}
	w.Pin(200)
	w.Now = w.Now.Add(world.Day)
	w.Equal("keeping one", w.Prune(time.Hour, 1), []string{world.PathOf(1, 400), world.PathOf(1, 300)})
	w.Equal(
		"keeping none",
		w.Prune(time.Hour, 0),
		[]string{world.PathOf(1, 500), "previews/pr-2/" + world.PathOf(2, 100)},
	)
	w.Equal("the bundle stays", slices.ContainsFunc(w.Files(), func(f string) bool {
		return strings.HasSuffix(f, index.BundleBody.Name(identity.Processor(world.Bundle(1))))
	}), true)

	_, _, err := upkeep.Unpin(w.Context(), w.Branch, world.PathOf(1, 200), "")
	w.OK(err)
	w.RemovePreview("pr-1")
	w.Equal("what the preview named is only now superseded", w.Prune(time.Hour, 0), []string{world.PathOf(1, 200)})
	w.Now = w.Now.Add(time.Hour)
	w.Equal("an hour later", w.Prune(time.Hour, 0), []string{world.PathOf(1, 100)})
	w.Equal("the other tool's file", w.Has("bodies/state-notes.txt"), true)
	w.Sound()
}

func TestPruneDatesFlatBodiesOfOtherTools(t *testing.T) {
	w := world.New(t)
	superseded, _, _ := world.Snapshot(1, 100)
	stray, body, _ := world.Snapshot(1, 50)
	w.Foreign(func(c world.Checkout) { c.Etherfold(1, 100); c.Commit(); c.Etherfold(1, 200); c.Write(stray, body) })
	w.Now = w.Now.Add(world.Day)
	w.Foreign(func(c world.Checkout) { name, body, _ := world.Snapshot(1, 300); c.Write(name, body) })
	w.Equal("removed", w.Prune(time.Hour, 0), []string{superseded, stray})
}

func TestAPublisherPutsBackWhatAPruneTookUnderIt(t *testing.T) {
	w := world.New(t)
	w.Publish(1, 100)
	w.Publish(1, 200)
	w.PublishWith(
		world.Racing(world.Offer(1, 100), func() { w.Equal("removed", w.Prune(0, 0), []string{world.PathOf(1, 100)}) }),
		gitlayout.PublishOptions{Rules: index.Rules{AllowOlder: true}},
	)
	w.Equal("the body is there", w.Has(world.PathOf(1, 100)), true)
	w.Sound()
}

func restoreBody(w *world.World, cut int64, from *gitlayout.Branch) error {
	_, _, err := upkeep.RestoreBody(w.Context(), w.Branch, from, world.HashOf(1, cut))
	return err
}

func TestAPrunedBodyComesBack(t *testing.T) {
	w := world.New(t)
	for _, cut := range []int64{100, 200, 300} {
		w.Publish(1, cut)
	}
	w.Now = w.Now.Add(world.Day)
	w.Prune(0, 0)
	w.Refused(
		gitlayout.UnknownBody,
		func() error { _, _, err := upkeep.Pin(w.Context(), w.Branch, world.HashOf(1, 100), ""); return err },
	)
	w.OK(restoreBody(w, 100, nil))
	w.Equal("restored, and not pruned again at once", []any{w.Prune(0, 0), w.Has(world.PathOf(1, 100))}, "[[] true]")

	archive := w.Compact()
	w.Refused(gitlayout.UnknownBody, func() error { return restoreBody(w, 200, nil) })
	w.OK(restoreBody(w, 200, archive.Branch))
	w.Equal("restored from the archive", w.Has(world.PathOf(1, 200)), true)
	w.Sound()
}

func TestABodyThatNoIndexNamedComesBackSoundOverHTTP(t *testing.T) {
	w := world.New(t)
	name, body, _ := world.Snapshot(1, 50)
	w.Foreign(func(c world.Checkout) { c.Write(name, body) })
	w.Foreign(func(c world.Checkout) { c.Write(name, []byte("garbage")) })
	w.Publish(1, 100)
	w.Equal("pruned", w.Prune(0, 0), []string{name})

	server := (&githost.Server{Root: filepath.Dir(w.Repo)}).Start()
	defer server.Close()
	w.Branch = w.Open(gitlayout.Options{Repo: server.URL + "/" + filepath.Base(w.Repo)})
	w.OK(restoreBody(w, 50, nil))
	first := w.Git("rev-list", "--max-parents=0", "gh-pages")
	w.Equal("the blob", w.Git("rev-parse", "gh-pages:"+name), w.Git("rev-parse", first+":"+name))
}

func TestARollbackHoldsUntilItIsReleased(t *testing.T) {
	w := world.New(t)
	good := w.Publish(1, 100)
	w.Publish(2, 150)
	w.Publish(1, 200)
	w.Preview("pr-1", 1, 250)
	w.Now = w.Now.Add(world.Day)
	w.Prune(0, 0)
	rollBack := func(generation, commit string) error {
		_, _, err := operate.Rollback{Generation: generation, Commit: commit}.On(w.Context(), w.Branch)
		return err
	}
	w.Refused(gitlayout.UnknownGeneration, func() error { return rollBack(world.Generation(2), good) })
	w.Refused(gitlayout.UnknownCommit, func() error { return rollBack(world.Generation(1), "00000000") })

	w.OK(rollBack(world.Generation(1)[:8], good[:8]))
	w.Equal("cuts, and the pruned body", []any{w.Cuts(2), w.Has(world.PathOf(1, 100))}, "[[100 150] true]")
	w.Equal("the log", w.Lines()[0], "rollback 100 rollback")
	w.RefusesPublishing(publication.Held, 1, 300)
	w.Equal("a restore changes something", w.Restore(nil).Changed, false)
	w.Publish(2, 300)

	w.Release()
	w.Publish(1, 300)
	w.Sound()
}

func TestDatingAnotherToolsBodyFetchesFewTrees(t *testing.T) {
	w := world.New(t)
	for cut := range int64(16) {
		w.Publish(1, 100+cut)
	}
	downloadOfAPrune := func() int64 {
		host := &githost.Server{Root: filepath.Dir(w.Repo)}
		server := host.Start()
		defer server.Close()
		b := w.Open(gitlayout.Options{Repo: server.URL + "/" + filepath.Base(w.Repo), DryRun: true})
		_, _, err := upkeep.Prune(w.Context(), b, upkeep.Retention{OlderThan: 7 * world.Day})
		w.OK(err)
		return host.Down.Load()
	}
	without := downloadOfAPrune()
	name, body, _ := world.Snapshot(1, 50)
	w.Foreign(func(c world.Checkout) { c.Write(name, body) })
	with := downloadOfAPrune()
	if with > without*3/2 {
		t.Errorf("one body made a download of %d bytes grow to %d", without, with)
	}
}
