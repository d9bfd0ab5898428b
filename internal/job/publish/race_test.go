package publish_test

import (
	"sync"
	"testing"
	"time"

	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/job/publish"
	"github.com/efgit/efgit/internal/testkit/needs"
	"github.com/efgit/efgit/internal/testkit/world"
)

func TestRacingWritersAllLandWithAMirror(t *testing.T) {
	writers := 8
	if needs.IsLongRun() {
		writers = 256
	}
	first, mirror := world.New(t), world.New(t)
	mirror.Git("config", "receive.advertiseAtomic", "false") // so that both ways to move a keeper race
	repos := []gitlayout.Options{{Repo: first.Repo, RetryFor: time.Hour}, {Repo: mirror.Repo, RetryFor: time.Hour}}

	var running sync.WaitGroup
	wantCuts := make([]int64, writers)
	for i := range writers {
		wantCuts[i] = int64(100 + i)
		write := func(b *gitlayout.Branch) (*gitlayout.Publication, error) {
			return b.Publish(t.Context(), world.Offer(i+1, wantCuts[i]), gitlayout.PublishOptions{})
		}
		running.Go(func() {
			for _, target := range publish.ToBranches(t.Context(), repos, "", gitlayout.PublishOptions{}, write) {
				if target.Err != nil {
					t.Errorf("writer %d at %s: %v", i+1, target.Name, target.Err)
				}
			}
		})
	}
	running.Wait()

	for _, w := range []*world.World{first, mirror} {
		w.Equal("the cuts of "+w.Repo, w.Cuts(writers), wantCuts)
		w.Equal("the keeper", w.Keeper(), w.Head())
		w.Sound()
	}
	first.Equal("the mirror's files", mirror.Files(), first.Files())
}
