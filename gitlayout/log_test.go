package gitlayout_test

import (
	"testing"

	"github.com/efgit/efgit/internal/testkit/world"
)

func TestTheLogReadsCommitsThatEfgitDidNotMake(t *testing.T) {
	t.Parallel()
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
	t.Parallel()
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
