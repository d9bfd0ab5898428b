package audit_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/efgit/efgit/internal/audit"
	"github.com/efgit/efgit/internal/testkit/world"
)

func TestTheAuditTrustsNoTrailer(t *testing.T) {
	reword := func(old, lie string) func(world.Checkout) {
		return func(c world.Checkout) {
			c.Git("commit", "-q", "--amend", "-m", strings.Replace(c.Git("log", "-1", "--format=%B"), old, lie, 1))
		}
	}
	amend := func(meddle func(world.Checkout)) func(world.Checkout) {
		return func(c world.Checkout) { meddle(c); c.Git("add", "-A"); c.Git("commit", "-q", "--amend", "--no-edit") }
	}
	onBodies := func(meddle func(world.Checkout)) func(world.Checkout) {
		return func(c world.Checkout) { c.Git("reset", "-q", "--hard", "HEAD~"); meddle(c) }
	}
	settled, _ := world.Settled(t)
	settled.Publish(1, 300)
	for name, c := range map[string]struct {
		meddle func(world.Checkout)
		faults string
	}{
		"a cut":                  {reword("Efgit-Cut: 300", "Efgit-Cut: 301"), "[false-trailer]"},
		"a generation":           {reword("Generation: "+world.Generation(1), "Generation: "+world.Generation(2)), "[false-trailer]"},
		"the index's blob":       {reword("Efgit-Index: ", "Efgit-Index: 0"), "[false-trailer]"},
		"a size":                 {reword("Efgit-Size: ", "Efgit-Size: 1"), "[false-trailer]"},
		"an added body":          {onBodies(reword("Efgit-Added: ", "Efgit-Other: ")), "[false-trailer]"},
		"a file beside an index": {amend(func(c world.Checkout) { c.Write("efgit-page/x", nil) }), "[false-trailer]"},
		"another tool's file":    {onBodies(amend(func(c world.Checkout) { c.Write("app.js", nil) })), "[false-trailer]"},
		"a hidden removal": {
			onBodies(amend(func(c world.Checkout) { c.Remove(world.PathOf(1, 100)) })),
			"[body-removed false-trailer]",
		},
		"a block's hash": {reword("Efgit-Block-Hash: 0x", "Efgit-Block-Hash: 0x1"), "[false-trailer]"},
		"a publication that drops a pin": {func(c world.Checkout) {
			final := c.Git("rev-parse", "HEAD")
			onBodies(amend(func(c world.Checkout) { c.Write("efgit.json", []byte(`{"layout":1}`)) }))(c)
			c.Git("cherry-pick", final)
		}, "[false-trailer file-changed]"},
		"a prune of a pin": {func(c world.Checkout) {
			c.Remove(world.PathOf(1, 100))
			_, body, _ := world.Snapshot(1, 100)
			const message = "Prune\n\nEfgit-Action: prune\nEfgit-Removed: %d %s\nEfgit-Index: %s"
			c.Git("commit", "-qm", fmt.Sprintf(message, len(body), world.PathOf(1, 100), c.Git("rev-parse", "HEAD:publication.json")))
		}, "[body-removed false-trailer]"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := settled.Fork(t)
			w.Foreign(c.meddle)
			w.DropKeeper()
			open, _ := w.Faults()
			w.Equal("faults", open, c.faults)
		})
	}
}

func TestSinceChecksOnlyWhatIsNew(t *testing.T) {
	w, first := world.Settled(t)
	broken := w.Foreign(func(c world.Checkout) { c.Remove("previews/pr-1/bodies") })
	w.Publish(1, 300)
	for since, want := range map[string]string{first: "10 2", broken[:8]: "2 0", w.Head(): "0 0"} {
		report := world.Must(audit.Run(w.Context(), w.Tip(), audit.Options{Since: since}))
		w.Equal("commits and findings", fmt.Sprint(report.Commits, len(report.Findings)), want)
	}
}
