package upkeep_test

import (
	"strings"
	"testing"
	"time"

	"github.com/efgit/efgit/internal/audit"
	"github.com/efgit/efgit/internal/job/history"
	"github.com/efgit/efgit/internal/preview"
	"github.com/efgit/efgit/internal/testkit/world"
	"github.com/efgit/efgit/internal/upkeep"

	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
)

// refusesUpkeep expects that neither prune nor compact acts on a damaged branch.
func refusesUpkeep(w *world.World) {
	w.Helper()
	w.Refused(gitlayout.Damaged, func() error {
		_, _, err := upkeep.Prune(w.Context(), w.Branch, upkeep.Retention{OlderThan: time.Hour})
		return err
	})
	w.Refused(gitlayout.Damaged, func() error {
		_, _, err := upkeep.Compact(w.Context(), w.Branch, world.New(w.TB).Branch, audit.Losses)
		return err
	})
}

func TestDamageIsRefusedFoundAndRestored(t *testing.T) {
	settled, first := world.Settled(t)
	whole := settled.Head()
	for name, c := range map[string]struct {
		meddle func(c world.Checkout, first string)
		faults string
	}{
		"a wipe": {func(c world.Checkout, _ string) { c.Deploy() }, "[body-removed entry-lost file-changed]"},
		"an old index": {func(c world.Checkout, first string) {
			c.Git("checkout", first, "--", "publication.json")
		}, "[entry-lost entry-lowered]"},
		"a broken index": {func(c world.Checkout, _ string) { c.Write("publication.json", []byte("<<<<<<<")) }, "[entry-lost]"},
		"a removed body": {func(c world.Checkout, _ string) { c.Remove(world.PathOf(2, 210)) }, "[body-missing body-removed]"},
		"a removed pin":  {func(c world.Checkout, _ string) { c.Remove(world.PathOf(1, 100)) }, "[body-removed]"},
		"a corrupt body": {func(c world.Checkout, _ string) {
			c.Write(world.PathOf(1, 200), []byte("garbage"))
		}, "[body-changed body-corrupt]"},
		"a blank ledger":  {func(c world.Checkout, _ string) { c.Write("efgit.json", []byte(`{"layout":1}`)) }, "[file-changed]"},
		"a broken ledger": {func(c world.Checkout, _ string) { c.Write("efgit.json", nil) }, "[file-changed]"},
		"an edited entry": {func(c world.Checkout, _ string) {
			c.EditIndex(func(ix *index.Index) {
				e, _ := ix.Snapshot(world.Generation(1))
				e.Cut = 999
				ix.SetSnapshot(world.Generation(1), e)
			})
		}, "[entry-altered]"},
		"a later entry with no body": {func(c world.Checkout, _ string) {
			c.Etherfold(1, 300)
			c.Git("clean", "-qf")
		}, "[body-missing entry-altered]"},
		"the bodies and then the index": {func(c world.Checkout, _ string) { c.Remove("bodies"); c.Commit(); c.Remove("publication.json") },
			"[body-missing body-removed entry-lost]"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := settled.Fork(t)
			w.Foreign(func(co world.Checkout) { c.meddle(co, first); co.Write("app.js", []byte("theirs")) })

			w.RefusesPublishing(gitlayout.Damaged, 1, 300)
			refusesUpkeep(w)
			open, _ := w.Faults()
			w.Equal("faults", open, c.faults)

			w.Restore(nil)
			differing := w.Git("diff", "--name-only", whole, "gh-pages", "--", ":!index.html", ":!.nojekyll")
			w.Equal("what differs from before", differing, "app.js")
			w.Sound()
			_, repaired := w.Faults()
			w.Equal("warnings", repaired, c.faults)
			w.Equal("a second restore changes something", w.Restore(nil).Changed, false)
			w.Publish(1, 300)
		})
	}
}

func TestWhatTakesNothingAwayIsNoDamage(t *testing.T) {
	w, _ := world.Settled(t)
	w.Foreign(func(c world.Checkout) {
		c.Write("index.html", []byte("the app"))
		c.Etherfold(1, 300)
		c.Write("efgit.json", []byte(strings.ReplaceAll(c.Git("show", "HEAD:efgit.json"), "\n", "\r\n")))
	})
	w.Publish(1, 400)
	w.Sound()
}

func TestAPreviewDoesNotHideDamage(t *testing.T) {
	w, _ := world.Settled(t)
	w.Foreign(world.Checkout.Deploy)
	w.Preview("pr-1", 4, 230)
	w.RefusesPublishing(gitlayout.Damaged, 1, 300)
	w.Restore(nil)
	w.Equal("generations of the preview", len(world.Must(preview.List(w.Context(), w.Tip()))[0].Generations), 2)
	w.Sound()
}

func TestWithNoKeeperAnAmendedCommitIsNotTrusted(t *testing.T) {
	w := world.New(t)
	w.Publish(1, 100)
	w.Publish(2, 100)
	w.Foreign(func(c world.Checkout) {
		c.Write("publication.json", index.New().Bytes())
		c.Git("commit", "-qa", "--amend", "--no-edit")
	})
	w.DropKeeper()
	w.RefusesPublishing(gitlayout.Damaged, 3, 100)
	w.Restore(nil)
	w.Equal("cuts", w.Cuts(1), "[100]")
}

func TestRestoreTakesWhatAMergeLost(t *testing.T) {
	w := world.New(t)
	w.Foreign(world.Checkout.MergeByHand)
	w.Restore(nil)
	w.Equal("cuts", w.Cuts(2), "[300 310]")
	w.Sound()
}

func TestAnOldCopyOfTheSiteUndoesNeitherAHoldNorARelease(t *testing.T) {
	w, first := world.Settled(t)
	redeploy := func(commit string) {
		w.Foreign(func(c world.Checkout) { c.Remove("."); c.Git("checkout", commit, "--", ".") })
		refusesUpkeep(w)
		w.Restore(nil)
		w.Sound()
	}
	wrong := w.Head()
	held := w.RollBackTo(first)
	redeploy(wrong)
	w.Equal("cuts while held", w.Cuts(2), "[100 210]")

	w.Release()
	w.Publish(1, 300)
	redeploy(held)
	w.Equal("cuts once released", w.Cuts(2), "[300 210]")
	w.Publish(1, 400)
}

func TestWithNoKeeperAMirrorRestoresAfterAForcedPush(t *testing.T) {
	w, first := world.Settled(t)
	mirror := world.New(t)
	w.Git("push", "-q", mirror.Repo, "gh-pages")
	mirror.Foreign(func(c world.Checkout) {
		c.Etherfold(4, 100)
		name, _, _ := world.Snapshot(4, 100)
		c.Write(name, []byte("garbage"))
	})
	w.Foreign(world.Checkout.DeployAfresh)
	w.DropKeeper()

	report := world.Must(audit.Run(w.Context(), w.Tip(), audit.Options{Since: first}))
	w.Equal("the finding", report.Findings[0].Reason, audit.FaultRewritten)
	w.Refused(upkeep.NothingToRestore, func() error {
		_, _, err := upkeep.Restore(w.Context(), w.Branch, nil, audit.Losses)
		return err
	})
	w.Publish(2, 500)
	w.Restore(mirror.Branch)
	w.Equal("cuts", w.Cuts(4), "[200 500 0 0]")
	s := world.Must(history.StatusOf(w.Context(), w.Tip()))
	w.Equal("pins, previews and the app", []any{len(s.Pins), len(s.Previews), w.Has("index.html")}, "[1 1 true]")
	w.Sound()
}
