package history_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/job/history"
	"github.com/efgit/efgit/internal/testkit/world"
	"github.com/efgit/efgit/verify"
)

func TestMain(m *testing.M) { world.Main(m) }

func TestStatusWeighsEveryBodyAndFindsTheGrowth(t *testing.T) {
	w := world.New(t)
	w.Foreign(func(c world.Checkout) { c.Etherfold(1, 100) })
	size := world.SizeOf
	w.Now = w.Now.Add(10 * time.Hour)
	w.Publish(1, 200)
	w.Preview("pr-1", 2, 200)
	s := world.Must(history.StatusOf(w.Context(), w.Tip()))
	w.Equal("bodies", s.Bodies, 3)
	w.Equal("stored", s.Stored, size(1, 100)+size(1, 200)+size(2, 200))
	w.Equal("superseded", s.Superseded, size(1, 100))
	w.Equal("bytes a day, after half a day", s.Growth, 2*(size(1, 200)+size(2, 200)))
	w.Equal("the generation's size", s.Generations[0].Size, size(1, 200))

	end := w.Now.Add(12 * time.Hour)
	w.Foreign(world.Checkout.Deploy)
	w.Restore(nil)
	w.RemovePreview("pr-1")
	w.Now = end
	w.Equal(
		"bytes a day, after a restore and a preview's removal",
		world.Must(history.StatusOf(w.Context(), w.Tip())).Growth,
		size(1, 200),
	)
}

func TestASnapshotIsFoundByItsTime(t *testing.T) {
	w := world.New(t)
	start, main := w.Now, gitlayout.PublishOptions{Labels: []string{"main"}}
	w.PublishWith(world.Offer(1, 100), main)
	w.PublishWith(world.Offer(1, 200), main)
	w.PublishWith(world.Offer(2, 300), main)
	w.Now = w.Now.Add(world.Day)
	w.Prune(0, 0)
	at := func(name string, minutes time.Duration) (index.Revision, index.Source, error) {
		return history.SnapshotAt(w.Context(), w.Tip(), "", name, start.Add(minutes*time.Minute))
	}
	for _, c := range []struct {
		name         string
		minutes, cut int64
	}{
		{world.Generation(1)[:6], 60, 100}, {world.Generation(1), 119, 100}, {world.Generation(1), 999, 200},
		{"main", 130, 200}, {"main", 180, 300}, {"", 999, 300},
	} {
		found, site, err := at(c.name, time.Duration(c.minutes))
		w.OK(err)
		w.Equal(fmt.Sprint(c.name, " at minute ", c.minutes), found.Cut, c.cut)
		w.OK(verify.CheckName(w.Context(), site, found.Body, format.Limits{}))
	}
	_, _, err := at(world.Generation(2), 179)
	w.Equal("before its first publication", format.Reason(err), gitlayout.UnknownGeneration)

	w.Compact()
	found, _, err := at("main", 130)
	w.OK(err)
	w.Equal("archived, with its body", found.ContentHash, world.HashOf(1, 200))
	_, _, err = at("main", 60)
	w.Equal("archived and pruned", format.Reason(err), gitlayout.UnknownBody)
}
