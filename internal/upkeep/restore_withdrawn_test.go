package upkeep_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/efgit/efgit/internal/job/history"
	"github.com/efgit/efgit/internal/ledger"
	"github.com/efgit/efgit/internal/testkit/world"
	"github.com/efgit/efgit/internal/upkeep"

	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
)

// wentWrong publishes cuts 100, 200 and 300 of one generation, and returns the first one's commit.
func wentWrong(w *world.World) (good string) {
	good = w.Publish(1, 100)
	w.Publish(1, 200)
	w.Publish(1, 300)
	return good
}

// withdrawnCuts returns the cuts of the records that the log flags, and the count in the status.
func withdrawnCuts(w *world.World) []any {
	var cuts []int64
	for r, err := range w.Tip().Log(w.Context(), 0) {
		w.OK(err)
		if slices.Contains(r.Flags, gitlayout.FlagWithdrawn) && !slices.Contains(cuts, r.Cut) {
			cuts = append(cuts, r.Cut)
		}
	}
	slices.Sort(cuts)
	return []any{cuts, world.Must(history.StatusOf(w.Context(), w.Tip())).Withdrawn}
}

func TestAWithdrawalOutlivesWhatAnotherToolDoes(t *testing.T) {
	released := world.New(t)
	good := wentWrong(released)
	wrong := released.Head()
	released.RollBackTo(good)
	released.Release()
	for name, c := range map[string]struct {
		meddle func(c world.Checkout, wrong string)
		faults string
	}{
		"a wipe":         {func(c world.Checkout, _ string) { c.Deploy() }, "[body-removed entry-lost file-changed]"},
		"a removed list": {func(c world.Checkout, _ string) { c.Remove("efgit-withdrawn.json") }, "[file-changed]"},
		"an emptied list": {func(c world.Checkout, _ string) {
			c.Write("efgit-withdrawn.json", []byte(`{"contentHashes":[]}`))
		}, "[file-changed]"},
		"an old ledger": {func(c world.Checkout, wrong string) { c.Git("checkout", wrong, "--", "efgit.json") }, "[file-changed]"},
		"an old index":  {func(c world.Checkout, wrong string) { c.Git("checkout", wrong, "--", index.FileName) }, "[entry-withdrawn]"},
		"an old site": {func(c world.Checkout, wrong string) {
			c.Remove(".")
			c.Git("checkout", wrong, "--", ".")
		}, "[entry-withdrawn file-changed]"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := released.Fork(t)
			w.Foreign(func(co world.Checkout) { c.meddle(co, wrong) })
			hadBody := w.Has(world.PathOf(1, 300))

			w.RefusesPublishing(gitlayout.Damaged, 2, 400)
			open, _ := w.Faults()
			w.Equal("faults", open, c.faults)
			w.Restore(nil)
			w.Equal("cuts", w.Cuts(1), "[100]")
			w.Equal("withdrawn", withdrawnCuts(w), "[[200 300] 2]")
			w.Equal("a withdrawn body is there", w.Has(world.PathOf(1, 300)), hadBody)
			w.Sound()
			w.Equal("a second restore changes something", w.Restore(nil).Changed, false)
		})
	}
}

func TestAWithdrawalOutlivesPruneAndCompact(t *testing.T) {
	w := world.New(t)
	w.Publish(1, 50)
	w.RollBackTo(wentWrong(w))
	w.Now = w.Now.Add(world.Day)
	w.Equal("--keep-last keeps a good body", w.Prune(0, 1), []string{world.PathOf(1, 300), world.PathOf(1, 200)})
	w.Refused(index.Withdrawn, func() error { return restoreBody(w, 200, nil) })

	archive := w.Compact()
	w.Equal("withdrawn", withdrawnCuts(w), "[[200 300] 2]")
	w.Refused(index.Withdrawn, func() error { return restoreBody(w, 200, archive.Branch) })
	w.Sound()
}

func TestAMirrorThatMissedARollbackBringsNothingBack(t *testing.T) {
	w := world.New(t)
	good := wentWrong(w)
	stale := w.Copy()
	w.RollBackTo(good)
	w.Release()
	w.Now = w.Now.Add(world.Day)
	w.Prune(0, 0)
	w.Equal("the restore changes something", w.Restore(stale.Branch).Changed, false)

	// The other way round, the mirror catches up with the rollback.
	w.Equal("withdrawals adopted", stale.Restore(w.Branch).Withdrawn, 2)
	stale.Equal("the mirror", []any{stale.Cuts(1), withdrawnCuts(stale)}, "[[100] [[200 300] 2]]")
	stale.Sound()
	stale.Equal("a second restore changes something", stale.Restore(w.Branch).Changed, false)
}

func TestWithdrawalsOfTwoRepositoriesAddUp(t *testing.T) {
	w := world.New(t)
	good := wentWrong(w)
	mirror := w.Copy()
	w.Publish(1, 400)
	mirror.Publish(1, 350)
	w.RollBackTo(good)
	mirror.RollBackTo(good)
	w.Restore(mirror.Branch)
	w.Equal("withdrawn here, and the count with the mirror's", withdrawnCuts(w), "[[200 300 400] 4]")
	w.Equal("the mirror's withdrawn body is there", w.Has(world.PathOf(1, 350)), false)
	w.Sound()
}

func TestAMirrorUndoesNeitherALaterRollbackNorARelease(t *testing.T) {
	w := world.New(t)
	good := wentWrong(w)
	rightAfterAll := w.Head()
	w.RollBackTo(good)
	stale := w.Copy()
	w.RollBackTo(rightAfterAll)
	w.Release()
	before := withdrawnCuts(w)
	w.Restore(stale.Branch)
	w.Equal("cuts", w.Cuts(1), "[300]")
	w.Equal("withdrawn", withdrawnCuts(w), before)
	w.Publish(1, 400)
}

func TestRestoreKeepsTheWholeLedger(t *testing.T) {
	w := world.New(t)
	w.PublishWith(world.WithDigest(world.Offer(1, 100)), gitlayout.PublishOptions{Labels: []string{"main"}})
	w.Foreign(func(c world.Checkout) {
		c.Write("efgit.json", []byte(strings.Replace(c.Git("show", "HEAD:efgit.json"), "{", `{"later":[1],`, 1)))
	})
	w.Pin(100)
	whole, mirror := w.Git("show", "gh-pages:efgit.json"), w.Copy()
	for _, member := range []string{`"later"`, `"digest"`, `"main"`, `"layout": 3`} {
		w.Equal(member, strings.Contains(whole, member), true)
	}

	w.Foreign(world.Checkout.Deploy)
	w.Restore(nil)
	w.Equal("from history", w.Git("show", "gh-pages:efgit.json"), whole)
	fresh := world.New(t)
	fresh.Restore(mirror.Branch)
	var want, got map[string]any
	w.OK(json.Unmarshal([]byte(whole), &want))
	w.OK(json.Unmarshal([]byte(fresh.Git("show", "gh-pages:efgit.json")), &got))
	delete(want, "later") // only what efgit knows is adopted
	w.Equal("from a mirror", got, want)
}

func TestAMergeThatIsBehindOnOneSideKeepsTheWithdrawals(t *testing.T) {
	w := world.New(t)
	good := wentWrong(w)
	behind := w.Head()
	w.RollBackTo(good)
	w.Foreign(func(c world.Checkout) {
		c.Git("checkout", "-qb", "deployer", behind)
		c.Write("app.js", nil)
		c.Commit()
		c.Git("merge", "-q", "--no-edit", "gh-pages")
	})
	w.Sound()
	w.Equal("a restore changes something", w.Restore(nil).Changed, false)
}

// A site's files may have been copied to a new branch without the list, which no restore can then bring back.
func TestUpkeepGoesOnWithoutAListThatItDoesNotNeed(t *testing.T) {
	w := world.New(t)
	w.RollBackTo(wentWrong(w))
	w.Foreign(func(c world.Checkout) {
		c.Git("checkout", "-q", "--orphan", "copy")
		c.Remove("efgit-withdrawn.json")
	})
	w.DropKeeper()
	w.Now = w.Now.Add(world.Day)

	w.Equal("a restore changes something", w.Restore(nil).Changed, false)
	w.Refused(ledger.Unreadable, func() error {
		_, _, err := upkeep.Prune(w.Context(), w.Branch, upkeep.Retention{OlderThan: 1, KeepLast: 1})
		return err
	})
	w.Equal("pruned bodies", len(w.Prune(0, 0)), 2)
	w.Compact()
}
