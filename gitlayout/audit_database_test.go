package gitlayout_test

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/verify"
)

// withDigest makes a snapshot as a database does, with its digest.
func withDigest(version int, cut int64) func(context.Context) (index.File, error) {
	return func(ctx context.Context) (file index.File, err error) {
		name, body, _ := snapshotOf(version, cut)
		file = index.FileOf(name, body)
		open := func(context.Context) (io.ReadCloser, error) { return file.Open() }
		file.Digest, err = verify.SnapshotDigest(ctx, verify.Body{Open: open}, format.Limits{})
		return file, err
	}
}

func (w *world) publishDigested(cut int64) string {
	o := offer(1, cut)
	o.Snapshots[0].Make = withDigest(1, cut)
	return w.publishWith(o, gitlayout.PublishOptions{})
}

// wrongFrom is a database that differs from every snapshot from some cut on.
type wrongFrom struct {
	index.Witness[index.Snapshot]
	cut    int64
	passes *int
}

func (db wrongFrom) Judge(_ context.Context, claims []index.Claim[index.Snapshot]) ([]index.Verdict, error) {
	*db.passes++
	verdicts := make([]index.Verdict, len(claims))
	for i, claim := range claims {
		switch {
		case claim.Digest == "":
		case claim.Entry.Cut < db.cut:
			verdicts[i] = index.Agrees
		default:
			verdicts[i] = index.Differs
		}
	}
	return verdicts, nil
}

func (w *world) compareHistory(wrongCut int64, readBodies bool) *gitlayout.Comparison {
	w.Helper()
	db := wrongFrom{cut: wrongCut, passes: new(int)}
	o := gitlayout.CompareOptions{Generation: generation(1), Stream: stream, Snapshots: db, ReadBodies: readBodies}
	c := must(must(w.open(gitlayout.Options{}).Tip(ctx)).CompareHistory(ctx, o))
	w.equal("passes over the database", *db.passes, 1)
	return c
}

func courseText(c gitlayout.Course) string {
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
	w := newWorld(t)
	w.publishDigested(100)
	good := w.publishDigested(200)
	w.preview("pr-1", 1, 250)
	wrong := w.publishDigested(300)
	wrongAt := w.now
	w.publish(2, 310)
	w.publishDigested(400)

	c := w.compareHistory(300, false)
	const course = "2 agree, 2 differ, 0 not compared, 0 withdrawn, good to 200, wrong from 300"
	w.equal("the course", courseText(c.Snapshots), course)
	w.equal("the first wrong", *c.Snapshots.FirstWrong, gitlayout.Mark{Commit: wrong, Time: wrongAt, Cut: 300})
	w.equal("the faults", []any{len(c.Mismatches), c.Mismatches[0].Reason, c.Mismatches[0].Path},
		[]any{2, gitlayout.FaultDatabaseMismatch, pathOf(1, 300)})
	rollback := fmt.Sprintf("efgit rollback %s --to %s --repo %s", generation(1), good[:12], w.repo)
	w.equal("the way back", c.Rollback, rollback)

	w.rollBackTo(good)
	c = w.compareHistory(300, false)
	w.equal("once withdrawn", courseText(c.Snapshots), "2 agree, 0 differ, 0 not compared, 2 withdrawn, good to 200")
	w.equal("faults and advice", []any{len(c.Mismatches), c.Rollback}, "[0 ]")
}

func TestAComparisonNeedsNoBodyAndReachesThroughACompaction(t *testing.T) {
	w := newWorld(t)
	for _, cut := range []int64{100, 200, 300} {
		w.publishDigested(cut)
	}
	must(w.Compact(ctx, newWorld(t).Branch))
	w.publishDigested(400)
	for _, cut := range []int64{100, 200, 300, 400} {
		blob := w.git("rev-parse", "gh-pages:"+pathOf(1, cut))
		w.ok(os.Remove(filepath.Join(w.repo, "objects", blob[:2], blob[2:])))
	}
	c := w.compareHistory(300, false)
	const course = "2 agree, 2 differ, 0 not compared, 0 withdrawn, good to 200, wrong from 300"
	w.equal("the course", courseText(c.Snapshots), course)
	w.equal("a rollback to an archived commit", c.Rollback, "")
}

func TestAPublicationWithNoDigestIsComparedOnlyByItsBody(t *testing.T) {
	w := newWorld(t)
	w.foreign(func(c checkout) { c.etherfold(1, 100) })
	w.publish(1, 200)
	w.publishDigested(300)
	w.now = w.now.Add(day)
	w.prune(0, 0)
	c := w.compareHistory(200, false)
	w.equal("by trailers", courseText(c.Snapshots), "0 agree, 1 differ, 2 not compared, 0 withdrawn, wrong from 300")
	w.equal("the warning", c.NotCompared[0].Reason, index.NotCompared)
	c = w.compareHistory(200, true)
	const byBodies = "1 agree, 2 differ, 0 not compared, 0 withdrawn, good to 100, wrong from 200"
	w.equal("by bodies", courseText(c.Snapshots), byBodies)
}

func TestReadingBodiesChecksTheirDigests(t *testing.T) {
	w := newWorld(t)
	w.publishDigested(100)
	w.sound()
	w.foreign(func(c checkout) {
		message := strings.Replace(c.git("log", "-1", "--format=%B"), "Digest: ", "Digest: 1", 1)
		c.git("commit", "-q", "--amend", "-m", message)
	})
	open, _ := w.faults()
	w.equal("faults", open, "[false-trailer]")
}

func TestASnapshotIsFoundByItsTime(t *testing.T) {
	w := newWorld(t)
	start, main := w.now, gitlayout.PublishOptions{Labels: []string{"main"}}
	w.publishWith(offer(1, 100), main)
	w.publishWith(offer(1, 200), main)
	w.publishWith(offer(2, 300), main)
	w.now = w.now.Add(day)
	w.prune(0, 0)
	at := func(name string, minutes time.Duration) (*gitlayout.PastSnapshot, error) {
		return w.tip().SnapshotAt(ctx, "", name, start.Add(minutes*time.Minute))
	}
	for _, c := range []struct {
		name         string
		minutes, cut int64
	}{
		{generation(1)[:6], 60, 100}, {generation(1), 119, 100}, {generation(1), 999, 200},
		{"main", 130, 200}, {"main", 180, 300}, {"", 999, 300},
	} {
		found := must(at(c.name, time.Duration(c.minutes)))
		w.equal(fmt.Sprint(c.name, " at minute ", c.minutes), found.Entry.Cut, c.cut)
		w.ok(verify.CheckSnapshot(ctx, found.Site, found.Generation, found.Entry, format.Limits{}))
	}
	w.refused(gitlayout.UnknownGeneration, func() error { return second(at(generation(2), 179)) })

	must(w.Compact(ctx, newWorld(t).Branch))
	w.equal("archived, with its body", must(at("main", 130)).Entry.ContentHash, hashOf(1, 200))
	w.refused(gitlayout.UnknownBody, func() error { return second(at("main", 60)) })
}
