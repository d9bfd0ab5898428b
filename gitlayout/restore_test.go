package gitlayout_test

import (
	"strings"
	"testing"
	"time"

	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
)

// settled returns a world with two generations, a pin and a preview, and its first publication's commit.
func settled(t *testing.T) (w *world, first string) {
	w = newWorld(t)
	first = w.publishWith(withBundle(1, offer(1, 100)), gitlayout.PublishOptions{})
	w.publish(1, 200)
	w.publish(2, 210)
	w.pin(100)
	w.preview("pr-1", 3, 220)
	return w, first
}

func TestDamageIsRefusedFoundAndRestored(t *testing.T) {
	for name, c := range map[string]struct {
		meddle func(c checkout, first string)
		faults string
	}{
		"a wipe": {func(c checkout, _ string) { c.deploy() }, "[body-removed entry-lost file-changed]"},
		"an old index": {func(c checkout, first string) {
			c.git("checkout", first, "--", "publication.json")
		}, "[entry-lost entry-lowered]"},
		"a broken index":  {func(c checkout, _ string) { c.write("publication.json", []byte("<<<<<<<")) }, "[entry-lost]"},
		"a removed body":  {func(c checkout, _ string) { c.remove(pathOf(2, 210)) }, "[body-missing body-removed]"},
		"a removed pin":   {func(c checkout, _ string) { c.remove(pathOf(1, 100)) }, "[body-removed]"},
		"a corrupt body":  {func(c checkout, _ string) { c.write(pathOf(1, 200), []byte("garbage")) }, "[body-changed body-corrupt]"},
		"a blank ledger":  {func(c checkout, _ string) { c.write("efgit.json", []byte(`{"layout":1}`)) }, "[file-changed]"},
		"a broken ledger": {func(c checkout, _ string) { c.write("efgit.json", nil) }, "[file-changed]"},
		"an edited entry": {func(c checkout, _ string) {
			c.editIndex(func(ix *index.Index) {
				e, _ := ix.Snapshot(generation(1))
				e.Cut = 999
				ix.SetSnapshot(generation(1), e)
			})
		}, "[entry-altered]"},
		"a later entry with no body": {func(c checkout, _ string) {
			c.etherfold(1, 300)
			c.git("clean", "-qf")
		}, "[body-missing entry-altered]"},
		"the bodies and then the index": {func(c checkout, _ string) { c.remove("bodies"); c.commit(); c.remove("publication.json") },
			"[body-missing body-removed entry-lost]"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w, first := settled(t)
			whole := w.head()
			w.foreign(func(co checkout) { c.meddle(co, first); co.write("app.js", []byte("theirs")) })

			reason := gitlayout.Damaged
			if name == "a broken index" {
				reason = index.Unreadable
			}
			w.refused(reason, func() error { return second(w.Publish(ctx, offer(1, 300), gitlayout.PublishOptions{})) })
			w.refused(gitlayout.Damaged, func() error { return second(w.Prune(ctx, 0, 0)) })
			w.refused(gitlayout.Damaged, func() error { return second(w.Compact(ctx, newWorld(t).Branch)) })
			open, _ := w.faults()
			w.equal("faults", open, c.faults)

			must(w.Restore(ctx, nil))
			differing := w.git("diff", "--name-only", whole, "gh-pages", "--", ":!index.html", ":!.nojekyll")
			w.equal("what differs from before", differing, "app.js")
			w.sound()
			_, repaired := w.faults()
			w.equal("warnings", repaired, c.faults)
			w.equal("a second restore changes something", must(w.Restore(ctx, nil)).Changed, false)
			w.publish(1, 300)
		})
	}
}

func TestWhatTakesNothingAwayIsNoDamage(t *testing.T) {
	w, _ := settled(t)
	w.foreign(func(c checkout) {
		c.write("index.html", []byte("the app"))
		c.etherfold(1, 300)
		c.write("efgit.json", []byte(strings.ReplaceAll(c.git("show", "HEAD:efgit.json"), "\n", "\r\n")))
	})
	w.publish(1, 400)
	w.sound()
}

func TestAPreviewDoesNotHideDamage(t *testing.T) {
	w, _ := settled(t)
	w.foreign(checkout.deploy)
	w.preview("pr-1", 4, 230)
	w.refused(gitlayout.Damaged, func() error {
		return second(w.Publish(ctx, offer(1, 300), gitlayout.PublishOptions{}))
	})
	must(w.Restore(ctx, nil))
	w.equal("generations of the preview", len(must(w.tip().Previews(ctx))[0].Generations), 2)
	w.sound()
}

func TestAnAmendedCommitIsNotTrusted(t *testing.T) {
	w := newWorld(t)
	w.publish(1, 100)
	w.publish(2, 100)
	w.foreign(func(c checkout) {
		c.write("publication.json", index.New().Bytes())
		c.git("commit", "-qa", "--amend", "--no-edit")
	})
	w.refused(gitlayout.Damaged, func() error {
		return second(w.Publish(ctx, offer(3, 100), gitlayout.PublishOptions{}))
	})
	must(w.Restore(ctx, nil))
	w.equal("cuts", w.cuts(1), "[100]")
}

func TestRestoreTakesWhatAMergeLost(t *testing.T) {
	w := newWorld(t)
	mergedByHand(w)
	must(w.Restore(ctx, nil))
	w.equal("cuts", w.cuts(2), "[300 310]")
	w.sound()
}

func TestAnOldCopyOfTheSiteUndoesNeitherAHoldNorARelease(t *testing.T) {
	w, first := settled(t)
	redeploy := func(commit string) {
		w.foreign(func(c checkout) { c.remove("."); c.git("checkout", commit, "--", ".") })
		w.refused(gitlayout.Damaged, func() error { return second(w.Prune(ctx, 0, 0)) })
		must(w.Restore(ctx, nil))
		w.sound()
	}
	wrong := w.head()
	held := must(w.Rollback(ctx, generation(1), first, "")).Commit
	redeploy(wrong)
	w.equal("cuts while held", w.cuts(2), "[100 210]")

	must(w.Release(ctx, generation(1), ""))
	w.publish(1, 300)
	redeploy(held)
	w.equal("cuts once released", w.cuts(2), "[300 210]")
	w.publish(1, 400)
}

func TestAfterAForcedPushAMirrorRestores(t *testing.T) {
	w, first := settled(t)
	mirror := newWorld(t)
	w.git("push", "-q", mirror.repo, "gh-pages")
	mirror.foreign(func(c checkout) {
		c.etherfold(4, 100)
		name, _, _ := snapshotOf(4, 100)
		c.write(name, []byte("garbage"))
	})
	w.foreign(func(c checkout) {
		c.git("checkout", "-q", "--orphan", "fresh")
		c.git("rm", "-rqf", ".")
		c.write("index.html", nil)
	})

	audit := must(w.tip().Audit(ctx, gitlayout.AuditOptions{Since: first}))
	w.equal("the finding", audit.Findings[0].Reason, gitlayout.FaultRewritten)
	w.refused(gitlayout.NothingToRestore, func() error { return second(w.Restore(ctx, nil)) })
	w.publish(2, 500)
	must(w.Restore(ctx, mirror.Branch))
	w.equal("cuts", w.cuts(4), "[200 500 0 0]")
	s := must(w.tip().Status(ctx))
	w.equal("pins, previews and the app", []any{len(s.Pins), len(s.Previews), w.has("index.html")}, "[1 1 true]")
	w.sound()
}

func TestCompactKeepsTheLogAndArchivesEverything(t *testing.T) {
	w, _ := settled(t)
	archive := newWorld(t)
	w.foreign(func(c checkout) { c.etherfold(2, 300) })
	records := func() (all []gitlayout.Record) {
		for r, err := range w.tip().Log(ctx, 0) {
			w.ok(err)
			all = append(all, r)
		}
		return all
	}
	for _, cut := range []int64{400, 500} {
		w.publish(1, cut)
		before, old := records(), w.head()
		done := must(w.Compact(ctx, archive.Branch))
		w.equal("the log", records(), before)
		w.equal("commits", w.git("rev-list", "--count", "gh-pages"), 1)
		w.equal("the archived tip", archive.git("rev-parse", done.Archive.Branch), old)
		w.equal("what differs", w.git("diff", "--name-only", old, "gh-pages"), "efgit-log.ndjson.gz")
		archive.git("fsck", "--strict")
		w.sound()
	}
	w.equal("compacting again changes something", must(w.Compact(ctx, archive.Branch)).Changed, false)
	w.equal("a prune still knows the ages", w.prune(time.Hour, 0), []string{pathOf(1, 200), pathOf(2, 210)})
}

func TestCompactKeepsAPublicationThatLandsMeanwhile(t *testing.T) {
	w, _ := settled(t)
	raced := false
	compacting := w.open(gitlayout.Options{Now: func() time.Time {
		if !raced {
			raced = true
			w.publish(4, 100)
		}
		return w.now
	}})
	archive := newWorld(t)
	done := must(compacting.Compact(ctx, archive.Branch))
	w.equal("cuts", w.cuts(4), "[200 210 0 100]")
	w.equal("the newest record", w.log()[0], "publish 100")
	archived := archive.git("show", done.Archive.Branch+":publication.json")
	w.equal("the archive has it", strings.Contains(archived, generation(4)), true)
}
