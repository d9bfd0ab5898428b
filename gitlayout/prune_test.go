package gitlayout_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/efgit/efgit/format/identity"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
)

const day = 24 * time.Hour

func (w *world) prune(olderThan time.Duration, keepLast int) []string {
	w.Helper()
	pruned, err := w.Prune(ctx, olderThan, keepLast)
	w.ok(err)
	var removed []string
	for _, body := range pruned.Removed {
		removed = append(removed, body.Path)
	}
	return removed
}

// pin pins a snapshot of the first version.
func (w *world) pin(cut int64) {
	w.Helper()
	_, _, err := w.Pin(ctx, hashOf(1, cut)[:20], "in an app")
	w.ok(err)
}

func (w *world) dropPreview(action, name string) {
	w.Helper()
	choose := func([]gitlayout.PreviewState) ([]string, error) { return []string{name}, nil }
	_, _, err := w.RemovePreviews(ctx, action, choose)
	w.ok(err)
}

func TestAgeCountsFromWhenABodyWasSuperseded(t *testing.T) {
	w := newWorld(t)
	w.publish(1, 100)
	w.now = w.now.Add(30 * day)
	w.publish(1, 200)
	w.equal("at once, under the floor", w.prune(0, 0), "[]")
	w.now = w.now.Add(7*day - time.Second)
	w.equal("a second early", w.prune(7*day, 0), "[]")
	w.now = w.now.Add(time.Second)
	w.equal("after a week", w.prune(7*day, 0), []string{pathOf(1, 100)})

	_, body, _ := snapshotOf(1, 200)
	w.equal("the ledger", strings.Fields(w.git("show", "gh-pages:efgit.json"))[4], len(body))
	w.equal("history has the body", w.git("cat-file", "-t", "gh-pages~:"+pathOf(1, 100)), "blob")
	w.sound()
}

func TestARestoredBodyKeepsItsAge(t *testing.T) {
	w := newWorld(t)
	w.publish(1, 100)
	w.publish(1, 200)
	w.now = w.now.Add(30 * day)
	w.publish(1, 300)
	mirror := w.copied(t)
	w.foreign(checkout.deploy)
	must(w.Restore(ctx, nil))
	w.equal("restored from history", w.prune(7*day, 0), []string{pathOf(1, 100)})

	fresh := newWorld(t)
	fresh.now = w.now
	must(fresh.Restore(ctx, mirror.Branch))
	must(fresh.Compact(ctx, newWorld(t).Branch))
	fresh.equal("restored from a mirror, keeping two", fresh.prune(7*day, 2), "[]")
	fresh.equal("restored from a mirror", fresh.prune(7*day, 0), []string{pathOf(1, 100)})
	fresh.sound()
}

func TestFitRemovesTheOldestAndNoMore(t *testing.T) {
	w := newWorld(t)
	w.publish(1, 100)
	w.preview("pr-1", 2, 110)
	w.preview("pr-1", 2, 120)
	for _, cut := range []int64{200, 300, 400, 500} {
		w.publish(1, cut)
	}
	w.pin(200)
	fit := func(less int64) []any {
		stored := must(w.tip().Status(ctx)).Stored
		pruned := must(w.PruneTo(ctx, gitlayout.Retention{Fit: stored - less}))
		w.equal("bytes left", pruned.Stored, must(w.tip().Status(ctx)).Stored)
		var removed []string
		for _, body := range pruned.Removed {
			removed = append(removed, body.Path)
		}
		return []any{removed, pruned.Stored <= stored-less}
	}
	w.equal("fitting exactly", fit(0), "[[] true]")
	w.equal("a byte too large", fit(1), []any{[]string{"previews/pr-1/" + pathOf(2, 110)}, true})
	w.equal("sparing the pin and the last hour", fit(1200), []any{[]string{pathOf(1, 300), pathOf(1, 100)}, false})
	w.sound()
}

func TestPruneKeepsWhatIsNamedPinnedOrNotABody(t *testing.T) {
	w := newWorld(t)
	w.foreign(func(c checkout) { c.write("bodies/state-notes.txt", nil) })
	w.publishWith(withBundle(1, offer(1, 100)), gitlayout.PublishOptions{})
	w.preview("pr-1", 1, 100)
	w.preview("pr-2", 2, 100)
	w.preview("pr-2", 2, 200)
	for _, cut := range []int64{200, 300, 400, 500, 600} {
		w.publish(1, cut)
	}
	w.pin(200)
	w.now = w.now.Add(day)
	w.equal("keeping one", w.prune(time.Hour, 1), []string{pathOf(1, 400), pathOf(1, 300)})
	w.equal("keeping none", w.prune(time.Hour, 0), []string{pathOf(1, 500), "previews/pr-2/" + pathOf(2, 100)})
	w.equal("the bundle stays", slices.ContainsFunc(w.files(), func(f string) bool {
		return strings.HasSuffix(f, index.BundleBody.Name(identity.Processor(bundle(1))))
	}), true)

	_, _, err := w.Unpin(ctx, pathOf(1, 200), "")
	w.ok(err)
	w.dropPreview(gitlayout.ActionPreviewRemove, "pr-1")
	w.equal("what the preview named is only now superseded", w.prune(time.Hour, 0), []string{pathOf(1, 200)})
	w.now = w.now.Add(time.Hour)
	w.equal("an hour later", w.prune(time.Hour, 0), []string{pathOf(1, 100)})
	w.equal("the other tool's file", w.has("bodies/state-notes.txt"), true)
	w.sound()
}

func TestPruneDatesFlatBodiesOfOtherTools(t *testing.T) {
	w := newWorld(t)
	superseded, _, _ := snapshotOf(1, 100)
	stray, body, _ := snapshotOf(1, 50)
	w.foreign(func(c checkout) { c.etherfold(1, 100); c.commit(); c.etherfold(1, 200); c.write(stray, body) })
	w.now = w.now.Add(day)
	w.foreign(func(c checkout) { name, body, _ := snapshotOf(1, 300); c.write(name, body) })
	w.equal("removed", w.prune(time.Hour, 0), []string{superseded, stray})
}

func TestAPublisherPutsBackWhatAPruneTookUnderIt(t *testing.T) {
	w := newWorld(t)
	w.publish(1, 100)
	w.publish(1, 200)
	w.publishWith(racing(offer(1, 100), func() { w.equal("removed", w.prune(0, 0), []string{pathOf(1, 100)}) }),
		gitlayout.PublishOptions{Rules: index.Rules{AllowOlder: true}})
	w.equal("the body is there", w.has(pathOf(1, 100)), true)
	w.sound()
}

func TestAPrunedBodyComesBack(t *testing.T) {
	w, archive := newWorld(t), newWorld(t)
	for _, cut := range []int64{100, 200, 300} {
		w.publish(1, cut)
	}
	w.now = w.now.Add(day)
	w.prune(0, 0)
	w.refused(gitlayout.UnknownBody, func() error { _, _, err := w.Pin(ctx, hashOf(1, 100), ""); return err })
	must(w.RestoreBody(ctx, hashOf(1, 100), nil))
	w.equal("restored, and not pruned again at once", []any{w.prune(0, 0), w.has(pathOf(1, 100))}, "[[] true]")

	compacted := must(w.Compact(ctx, archive.Branch))
	w.refused(gitlayout.UnknownBody, func() error { return second(w.RestoreBody(ctx, hashOf(1, 200), nil)) })
	must(w.RestoreBody(ctx, hashOf(1, 200), archive.open(gitlayout.Options{Branch: compacted.Archive.Branch})))
	w.equal("restored from the archive", w.has(pathOf(1, 200)), true)
	w.sound()
}

func TestARollbackHoldsUntilItIsReleased(t *testing.T) {
	w := newWorld(t)
	good := w.publish(1, 100)
	w.publish(2, 150)
	w.publish(1, 200)
	w.preview("pr-1", 1, 250)
	w.now = w.now.Add(day)
	w.prune(0, 0)
	w.refused(gitlayout.UnknownGeneration, func() error { return second(w.Rollback(ctx, generation(2), good, "")) })
	w.refused(gitlayout.UnknownCommit, func() error { return second(w.Rollback(ctx, generation(1), "00000000", "")) })

	must(w.Rollback(ctx, generation(1)[:8], good[:8], "wrong rows"))
	w.equal("cuts, and the pruned body", []any{w.cuts(2), w.has(pathOf(1, 100))}, "[[100 150] true]")
	w.equal("the log", w.log()[0], "rollback 100 rollback")
	w.refused(index.Held, func() error { return second(w.Publish(ctx, offer(1, 300), gitlayout.PublishOptions{})) })
	w.refused(index.Held, func() error {
		return second(w.Promote(ctx, "pr-1", bundle(1), nil, gitlayout.PublishOptions{}))
	})
	w.equal("a restore changes something", must(w.Restore(ctx, nil)).Changed, false)
	w.publish(2, 300)

	must(w.Release(ctx, generation(1), ""))
	w.publish(1, 300)
	w.sound()
}
