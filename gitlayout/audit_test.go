package gitlayout_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/efgit/efgit/gitlayout"
)

func TestTheAuditTrustsNoTrailer(t *testing.T) {
	reword := func(old, lie string) func(checkout) {
		return func(c checkout) {
			c.git("commit", "-q", "--amend", "-m", strings.Replace(c.git("log", "-1", "--format=%B"), old, lie, 1))
		}
	}
	amend := func(meddle func(checkout)) func(checkout) {
		return func(c checkout) { meddle(c); c.git("add", "-A"); c.git("commit", "-q", "--amend", "--no-edit") }
	}
	onBodies := func(meddle func(checkout)) func(checkout) {
		return func(c checkout) { c.git("reset", "-q", "--hard", "HEAD~"); meddle(c) }
	}
	for name, c := range map[string]struct {
		meddle func(checkout)
		faults string
	}{
		"a cut":                  {reword("Efgit-Cut: 300", "Efgit-Cut: 301"), "[false-trailer]"},
		"a generation":           {reword("Generation: "+generation(1), "Generation: "+generation(2)), "[false-trailer]"},
		"the index's blob":       {reword("Efgit-Index: ", "Efgit-Index: 0"), "[false-trailer]"},
		"a size":                 {reword("Efgit-Size: ", "Efgit-Size: 1"), "[false-trailer]"},
		"an added body":          {onBodies(reword("Efgit-Added: ", "Efgit-Other: ")), "[false-trailer]"},
		"a file beside an index": {amend(func(c checkout) { c.write("efgit-page/x", nil) }), "[false-trailer]"},
		"another tool's file":    {onBodies(amend(func(c checkout) { c.write("app.js", nil) })), "[false-trailer]"},
		"a hidden removal":       {onBodies(amend(func(c checkout) { c.remove(pathOf(1, 100)) })), "[body-removed false-trailer]"},
		"a block's hash":         {reword("Efgit-Block-Hash: 0x", "Efgit-Block-Hash: 0x1"), "[false-trailer]"},
		"a publication that drops a pin": {func(c checkout) {
			final := c.git("rev-parse", "HEAD")
			onBodies(amend(func(c checkout) { c.write("efgit.json", []byte(`{"layout":1}`)) }))(c)
			c.git("cherry-pick", final)
		}, "[false-trailer file-changed]"},
		"a prune of a pin": {func(c checkout) {
			c.remove(pathOf(1, 100))
			_, body, _ := snapshotOf(1, 100)
			const message = "Prune\n\nEfgit-Action: prune\nEfgit-Removed: %d %s\nEfgit-Index: %s"
			c.git("commit", "-qm", fmt.Sprintf(message, len(body), pathOf(1, 100), c.git("rev-parse", "HEAD:publication.json")))
		}, "[body-removed false-trailer]"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w, _ := settled(t)
			w.publish(1, 300)
			w.foreign(c.meddle)
			open, _ := w.faults()
			w.equal("faults", open, c.faults)
		})
	}
}

func TestSinceChecksOnlyWhatIsNew(t *testing.T) {
	w, first := settled(t)
	broken := w.foreign(func(c checkout) { c.remove("previews/pr-1/bodies") })
	w.publish(1, 300)
	for since, want := range map[string]string{first: "10 2", broken[:8]: "2 0", w.head(): "0 0"} {
		audit := must(w.tip().Audit(ctx, gitlayout.AuditOptions{Since: since}))
		w.equal("commits and findings", fmt.Sprint(audit.Commits, len(audit.Findings)), want)
	}
}
