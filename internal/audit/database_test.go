package audit_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/efgit/efgit/internal/audit"
	"github.com/efgit/efgit/internal/testkit/world"

	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
)

func publishDigested(w *world.World, cut int64) string {
	return w.PublishWith(world.WithDigest(world.Offer(1, cut)), gitlayout.PublishOptions{})
}

// wrongFrom is a database that differs from every snapshot from some cut on.
type wrongFrom struct {
	index.Witness
	cut    int64
	passes *int
}

func (db wrongFrom) Judge(_ context.Context, revisions []index.Revision) ([]index.Verdict, error) {
	*db.passes++
	verdicts := make([]index.Verdict, len(revisions))
	for i, r := range revisions {
		switch {
		case r.Digest == "":
		case r.Cut < db.cut:
			verdicts[i] = index.Agrees
		default:
			verdicts[i] = index.Differs
		}
	}
	return verdicts, nil
}

func compareHistory(w *world.World, wrongCut int64, readBodies bool) *audit.Comparison {
	w.Helper()
	db := wrongFrom{cut: wrongCut, passes: new(int)}
	o := audit.CompareOptions{
		Generation: world.Generation(1),
		Stream:     world.Stream,
		Snapshots:  db,
		ReadBodies: readBodies,
	}
	c := world.Must(audit.Compare(w.Context(), world.Must(w.Open(gitlayout.Options{}).Tip(w.Context())), o))
	w.Equal("passes over the database", *db.passes, 1)
	return c
}

func courseText(c audit.Course) string {
	const counts = "%d agree, %d differ, %d not compared, %d withdrawn"
	text := fmt.Sprintf(counts, c.Agree, c.Differ, c.NotCompared, c.Withdrawn)
	if c.LastGood != nil {
		text += fmt.Sprint(", good to ", c.LastGood.Cut)
	}
	if c.FirstWrong != nil {
		text += fmt.Sprint(", wrong from ", c.FirstWrong.Cut)
	}
	return text
}

func TestAWrongPublicationIsAFaultUntilItIsWithdrawn(t *testing.T) {
	w := world.New(t)
	publishDigested(w, 100)
	good := publishDigested(w, 200)
	w.Preview("pr-1", 1, 250)
	wrong := publishDigested(w, 300)
	wrongAt := w.Now
	w.Publish(2, 310)
	publishDigested(w, 400)

	c := compareHistory(w, 300, false)
	const course = "2 agree, 2 differ, 0 not compared, 0 withdrawn, good to 200, wrong from 300"
	w.Equal("the course", courseText(c.Snapshots), course)
	first := c.Snapshots.FirstWrong
	w.Equal("the first wrong", []any{first.Commit, first.Time, first.Cut}, []any{wrong, wrongAt, 300})
	w.Equal("the faults", []any{len(c.Mismatches), c.Mismatches[0].Reason, c.Mismatches[0].Path},
		[]any{2, audit.FaultDatabaseMismatch, world.PathOf(1, 300)})
	rollback := fmt.Sprintf("efgit rollback %s --to %s --repo %s", world.Generation(1), good[:12], w.Repo)
	w.Equal("the way back", c.Rollback, rollback)

	w.RollBackTo(good)
	c = compareHistory(w, 300, false)
	w.Equal("once withdrawn", courseText(c.Snapshots), "2 agree, 0 differ, 0 not compared, 2 withdrawn, good to 200")
	w.Equal("faults and advice", []any{len(c.Mismatches), c.Rollback}, "[0 ]")
}

func TestAComparisonNeedsNoBodyAndReachesThroughACompaction(t *testing.T) {
	w := world.New(t)
	for _, cut := range []int64{100, 200, 300} {
		publishDigested(w, cut)
	}
	w.Compact()
	publishDigested(w, 400)
	for _, cut := range []int64{100, 200, 300, 400} {
		blob := w.Git("rev-parse", "gh-pages:"+world.PathOf(1, cut))
		w.OK(os.Remove(filepath.Join(w.Repo, "objects", blob[:2], blob[2:])))
	}
	c := compareHistory(w, 300, false)
	const course = "2 agree, 2 differ, 0 not compared, 0 withdrawn, good to 200, wrong from 300"
	w.Equal("the course", courseText(c.Snapshots), course)
	w.Equal("a rollback to an archived commit", c.Rollback, "")
}

func TestAPublicationWithNoDigestIsComparedOnlyByItsBody(t *testing.T) {
	w := world.New(t)
	w.Foreign(func(c world.Checkout) { c.Etherfold(1, 100) })
	w.Publish(1, 200)
	publishDigested(w, 300)
	w.Now = w.Now.Add(world.Day)
	w.Prune(0, 0)
	c := compareHistory(w, 200, false)
	w.Equal("by trailers", courseText(c.Snapshots), "0 agree, 1 differ, 2 not compared, 0 withdrawn, wrong from 300")
	w.Equal("the warning", c.NotCompared[0].Reason, index.NotCompared)
	c = compareHistory(w, 200, true)
	const byBodies = "1 agree, 2 differ, 0 not compared, 0 withdrawn, good to 100, wrong from 200"
	w.Equal("by bodies", courseText(c.Snapshots), byBodies)
}

func TestReadingBodiesChecksTheirDigests(t *testing.T) {
	w := world.New(t)
	publishDigested(w, 100)
	w.Sound()
	w.Foreign(func(c world.Checkout) {
		message := strings.Replace(c.Git("log", "-1", "--format=%B"), "Digest: ", "Digest: 1", 1)
		c.Git("commit", "-q", "--amend", "-m", message)
	})
	w.DropKeeper()
	open, _ := w.Faults()
	w.Equal("faults", open, "[false-trailer]")
}
