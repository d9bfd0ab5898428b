package gitwire

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/efgit/efgit/internal/tool/failure"
	"github.com/efgit/efgit/internal/tool/retry"
)

// Race repeats an attempt for as long as another writer moves a branch first, which the name is for.
func (r *Repo) Race(ctx context.Context, name string, retryFor time.Duration, attempt func() error) error {
	err := attempt()
	if !errors.Is(err, ErrLostRace) {
		return err
	}
	// The first attempt includes the scan, which is no part of the race.
	deadline := time.Now().Add(retryFor)
	leave, queued := r.queue(ctx)
	if queued {
		defer leave()
	}
	var took time.Duration
	for lost := 1; ; lost++ {
		// On its turn a writer loses only to a first attempt, or to git, and others wait behind it.
		if !queued {
			if err := retry.Sleep(ctx, pauseAfter(lost, took, time.Until(deadline))); err != nil {
				return err
			}
		}
		start := time.Now()
		err := attempt()
		if !errors.Is(err, ErrLostRace) {
			return err
		}
		if time.Now().After(deadline) {
			return failure.New(reasonContended, "other writers moved %s first, %d times in a row", name, lost+1).
				Suggest("Nothing was lost. Run it again, or raise --retry-for.")
		}
		took = time.Since(start)
	}
}

// pauseAfter returns a random pause. Writers get through when they are spread over the time that
// all their attempts take, so it grows with the last attempt's time, and with the races lost.
func pauseAfter(lost int, took, left time.Duration) time.Duration {
	const (
		shortestAttempt = 50 * time.Millisecond
		mostDoublings   = 5
		longest         = 30 * time.Second
	)
	window := max(took, shortestAttempt) << min(lost, mostDoublings)
	window = min(window, longest, left/4) // time must be left for several more attempts
	return rand.N(max(window, time.Millisecond))
}

// queue waits until no other writer that has called it is at work on a local repository, so that
// writers who keep losing races take turns. On a server, or if waiting fails, they race as before.
func (r *Repo) queue(ctx context.Context) (leave func(), queued bool) {
	l, isLocal := r.writes[0].(*local)
	if !isLocal {
		return nil, false
	}
	leave, err := l.takeTurn(ctx, "queue")
	return leave, err == nil
}
