package gitlayout_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/efgit/efgit/gitlayout"
)

// mergedByHand makes a branch as two hourly jobs that each ran etherfold and git, where one's merge took its own side.
func mergedByHand(w *world) {
	w.foreign(func(c checkout) {
		c.etherfold(1, 100)
		c.commit()
		c.git("checkout", "-qb", "other")
		c.etherfold(1, 300)
		c.etherfold(2, 310)
		c.commit()
		c.git("checkout", "-q", "gh-pages")
		c.etherfold(1, 200)
		c.commit()
		c.now = c.now.Add(time.Minute)
		c.git("merge", "-q", "-X", "ours", "--no-commit", "other")
		c.git("checkout", "HEAD", "--", "publication.json")
	})
}

func TestTheLogReadsCommitsThatEfgitDidNotMake(t *testing.T) {
	w := newWorld(t)
	mergedByHand(w)
	w.foreign(func(c checkout) { c.write("app.js", nil) })
	w.publish(1, 400)
	w.equal("the log", w.log(), []string{
		"publish 400",
		"publish 200 foreign rollback", "remove 310 foreign entry-lost",
		"publish 200 foreign", "publish 300 foreign", "publish 310 foreign", "publish 100 foreign",
	})
}

func TestTheLogIsTheSameHoweverManyRecordsAreExpected(t *testing.T) {
	w := newWorld(t)
	mergedByHand(w)
	for cut := range int64(6) {
		w.publish(3, cut+1)
	}
	count := 0
	for _, err := range w.tip().Log(ctx, 1) {
		w.ok(err)
		count++
	}
	w.equal("records", count, len(w.log()))
}

func TestStandingIsTheIndexAsItWas(t *testing.T) {
	w := newWorld(t)
	start := w.now
	w.publish(1, 100)
	w.publish(2, 110)
	w.preview("pr-1", 3, 120)
	w.publish(1, 200)
	w.now = w.now.Add(time.Hour)
	w.dropPreview(gitlayout.ActionSweep, "pr-1")
	w.foreign(checkout.deploy)
	for hour, want := range []string{"[]", "[100]", "[110 100]", "[120 110 100]", "[200 120 110]", "[200 110]", "[]"} {
		var cuts []int64
		for r, err := range w.tip().Standing(ctx, start.Add(time.Duration(hour)*time.Hour)) {
			w.ok(err)
			cuts = append(cuts, r.Cut)
		}
		w.equal(fmt.Sprint("hour ", hour), cuts, want)
	}
}

func TestStatusWeighsEveryBodyAndFindsTheGrowth(t *testing.T) {
	w := newWorld(t)
	w.foreign(func(c checkout) { c.etherfold(1, 100) })
	size := func(version int, cut int64) int { _, body, _ := snapshotOf(version, cut); return len(body) }
	w.now = w.now.Add(10 * time.Hour)
	w.publish(1, 200)
	w.preview("pr-1", 2, 200)
	s := must(w.tip().Status(ctx))
	w.equal("bodies", s.Bodies, 3)
	w.equal("stored", s.Stored, size(1, 100)+size(1, 200)+size(2, 200))
	w.equal("superseded", s.Superseded, size(1, 100))
	w.equal("bytes a day, after half a day", s.Growth, 2*(size(1, 200)+size(2, 200)))
	w.equal("the generation's size", s.Generations[0].Size, size(1, 200))

	end := w.now.Add(12 * time.Hour)
	w.foreign(checkout.deploy)
	must(w.Restore(ctx, nil))
	w.dropPreview(gitlayout.ActionPreviewRemove, "pr-1")
	w.now = end
	w.equal("bytes a day, after a restore and a preview's removal", must(w.tip().Status(ctx)).Growth, size(1, 200))
}
