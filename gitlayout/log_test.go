package gitlayout_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/efgit/efgit/internal/testkit/world"
)

func TestTheLogReadsCommitsThatEfgitDidNotMake(t *testing.T) {
	w := world.New(t)
	w.Foreign(world.Checkout.MergeByHand)
	w.Foreign(func(c world.Checkout) { c.Write("app.js", nil) })
	w.Publish(1, 400)
	w.Equal("the log", w.Lines(), []string{
		"publish 400",
		"publish 200 foreign rollback", "remove 310 foreign entry-lost",
		"publish 200 foreign", "publish 300 foreign", "publish 310 foreign", "publish 100 foreign",
	})
}

func TestTheLogIsTheSameHoweverManyRecordsAreExpected(t *testing.T) {
	w := world.New(t)
	w.Foreign(world.Checkout.MergeByHand)
	for cut := range int64(6) {
		w.Publish(3, cut+1)
	}
	count := 0
	for _, err := range w.Tip().Log(w.Context(), 1) {
		w.OK(err)
		count++
	}
	w.Equal("records", count, len(w.Lines()))
}

func TestStandingIsTheIndexAsItWas(t *testing.T) {
	w := world.New(t)
	start := w.Now
	w.Publish(1, 100)
	w.Publish(2, 110)
	w.Preview("pr-1", 3, 120)
	w.Publish(1, 200)
	w.Now = w.Now.Add(time.Hour)
	w.RemovePreview("pr-1")
	w.Foreign(world.Checkout.Deploy)
	for hour, want := range []string{"[]", "[100]", "[110 100]", "[120 110 100]", "[200 120 110]", "[200 110]", "[]"} {
		var cuts []int64
		then, err := w.Tip().EventsUntil(w.Context(), start.Add(time.Duration(hour)*time.Hour))
		w.OK(err)
		for r, err := range w.Tip().Standing(w.Context(), then) {
			w.OK(err)
			cuts = append(cuts, r.Cut)
		}
		w.Equal(fmt.Sprint("hour ", hour), cuts, want)
	}
}
