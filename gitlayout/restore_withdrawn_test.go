package gitlayout_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
)

// wentWrong publishes cuts 100, 200 and 300 of one generation, and returns the first one's commit.
func (w *world) wentWrong() (good string) {
	good = w.publish(1, 100)
	w.publish(1, 200)
	w.publish(1, 300)
	return good
}

// rollBackTo withdraws what followed a commit, an hour after the last act.
func (w *world) rollBackTo(commit string) {
	w.Helper()
	w.now = w.now.Add(time.Hour)
	w.ok(second(w.Rollback(ctx, generation(1), commit, "")))
}

// withdrawnCuts returns the cuts of the records that the log flags, and the count in the status.
func (w *world) withdrawnCuts() []any {
	var cuts []int64
	for r, err := range w.tip().Log(ctx, 0) {
		w.ok(err)
		if slices.Contains(r.Flags, gitlayout.FlagWithdrawn) && !slices.Contains(cuts, r.Cut) {
			cuts = append(cuts, r.Cut)
		}
	}
	slices.Sort(cuts)
	return []any{cuts, must(w.tip().Status(ctx)).Withdrawn}
}

// copied returns another repository with the same branch and clock.
func (w *world) copied(t *testing.T) *world {
	other := newWorld(t)
	other.now = w.now
	w.git("push", "-q", other.repo, "gh-pages")
	return other
}

func TestAWithdrawalOutlivesWhatAnotherToolDoes(t *testing.T) {
	for name, c := range map[string]struct {
		meddle func(c checkout, wrong string)
		faults string
	}{
		"a wipe":         {func(c checkout, _ string) { c.deploy() }, "[body-removed entry-lost file-changed]"},
		"a removed list": {func(c checkout, _ string) { c.remove("efgit-withdrawn.json") }, "[file-changed]"},
		"an emptied list": {func(c checkout, _ string) {
			c.write("efgit-withdrawn.json", []byte(`{"contentHashes":[]}`))
		}, "[file-changed]"},
		"an old ledger": {func(c checkout, wrong string) { c.git("checkout", wrong, "--", "efgit.json") }, "[file-changed]"},
		"an old index":  {func(c checkout, wrong string) { c.git("checkout", wrong, "--", index.FileName) }, "[entry-withdrawn]"},
		"an old site": {func(c checkout, wrong string) {
			c.remove(".")
			c.git("checkout", wrong, "--", ".")
		}, "[entry-withdrawn file-changed]"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			good := w.wentWrong()
			wrong := w.head()
			w.rollBackTo(good)
			must(w.Release(ctx, generation(1), ""))
			w.foreign(func(co checkout) { c.meddle(co, wrong) })
			hadBody := w.has(pathOf(1, 300))

			w.refused(gitlayout.Damaged, func() error {
				return second(w.Publish(ctx, offer(2, 400), gitlayout.PublishOptions{}))
			})
			open, _ := w.faults()
			w.equal("faults", open, c.faults)
			must(w.Restore(ctx, nil))
			w.equal("cuts", w.cuts(1), "[100]")
			w.equal("withdrawn", w.withdrawnCuts(), "[[200 300] 2]")
			w.equal("a withdrawn body is there", w.has(pathOf(1, 300)), hadBody)
			w.sound()
			w.equal("a second restore changes something", must(w.Restore(ctx, nil)).Changed, false)
		})
	}
}

func TestAWithdrawalOutlivesPruneAndCompact(t *testing.T) {
	w, archive := newWorld(t), newWorld(t)
	w.publish(1, 50)
	w.rollBackTo(w.wentWrong())
	w.now = w.now.Add(day)
	w.equal("--keep-last keeps a good body", w.prune(0, 1), []string{pathOf(1, 300), pathOf(1, 200)})
	w.refused(index.Withdrawn, func() error { return second(w.RestoreBody(ctx, hashOf(1, 200), nil)) })

	archived := archive.open(gitlayout.Options{Branch: must(w.Compact(ctx, archive.Branch)).Archive.Branch})
	w.equal("withdrawn", w.withdrawnCuts(), "[[200 300] 2]")
	w.refused(index.Withdrawn, func() error { return second(w.RestoreBody(ctx, hashOf(1, 200), archived)) })
	w.sound()
}

func TestAMirrorThatMissedARollbackBringsNothingBack(t *testing.T) {
	w := newWorld(t)
	good := w.wentWrong()
	stale := w.copied(t)
	w.rollBackTo(good)
	must(w.Release(ctx, generation(1), ""))
	w.now = w.now.Add(day)
	w.prune(0, 0)
	w.equal("the restore changes something", must(w.Restore(ctx, stale.Branch)).Changed, false)

	// The other way round, the mirror catches up with the rollback.
	w.equal("withdrawals adopted", must(stale.Restore(ctx, w.Branch)).Withdrawn, 2)
	stale.equal("the mirror", []any{stale.cuts(1), stale.withdrawnCuts()}, "[[100] [[200 300] 2]]")
	stale.sound()
	stale.equal("a second restore changes something", must(stale.Restore(ctx, w.Branch)).Changed, false)
}

func TestWithdrawalsOfTwoRepositoriesAddUp(t *testing.T) {
	w := newWorld(t)
	good := w.wentWrong()
	mirror := w.copied(t)
	w.publish(1, 400)
	mirror.publish(1, 350)
	w.rollBackTo(good)
	mirror.rollBackTo(good)
	must(w.Restore(ctx, mirror.Branch))
	w.equal("withdrawn here, and the count with the mirror's", w.withdrawnCuts(), "[[200 300 400] 4]")
	w.equal("the mirror's withdrawn body is there", w.has(pathOf(1, 350)), false)
	w.sound()
}

func TestAMirrorUndoesNeitherALaterRollbackNorARelease(t *testing.T) {
	w := newWorld(t)
	good := w.wentWrong()
	rightAfterAll := w.head()
	w.rollBackTo(good)
	stale := w.copied(t)
	w.rollBackTo(rightAfterAll)
	must(w.Release(ctx, generation(1), ""))
	before := w.withdrawnCuts()
	must(w.Restore(ctx, stale.Branch))
	w.equal("cuts", w.cuts(1), "[300]")
	w.equal("withdrawn", w.withdrawnCuts(), before)
	w.publish(1, 400)
}

func TestRestoreKeepsTheWholeLedger(t *testing.T) {
	w := newWorld(t)
	digested := offer(1, 100)
	digested.Snapshots[0].Make = withDigest(1, 100)
	w.publishWith(digested, gitlayout.PublishOptions{Labels: []string{"main"}})
	w.foreign(func(c checkout) {
		c.write("efgit.json", []byte(strings.Replace(c.git("show", "HEAD:efgit.json"), "{", `{"later":[1],`, 1)))
	})
	w.pin(100)
	whole, mirror := w.git("show", "gh-pages:efgit.json"), w.copied(t)
	for _, member := range []string{`"later"`, `"digest"`, `"main"`, `"layout": 2`} {
		w.equal(member, strings.Contains(whole, member), true)
	}

	w.foreign(checkout.deploy)
	must(w.Restore(ctx, nil))
	w.equal("from history", w.git("show", "gh-pages:efgit.json"), whole)
	fresh := newWorld(t)
	must(fresh.Restore(ctx, mirror.Branch))
	w.equal("from a mirror", fresh.git("show", "gh-pages:efgit.json"), whole)
}

func TestAMergeThatIsBehindOnOneSideKeepsTheWithdrawals(t *testing.T) {
	w := newWorld(t)
	good := w.wentWrong()
	behind := w.head()
	w.rollBackTo(good)
	w.foreign(func(c checkout) {
		c.git("checkout", "-qb", "deployer", behind)
		c.write("app.js", nil)
		c.commit()
		c.git("merge", "-q", "--no-edit", "gh-pages")
	})
	w.sound()
	w.equal("a restore changes something", must(w.Restore(ctx, nil)).Changed, false)
}
