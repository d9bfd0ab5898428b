package gittree

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/efgit/efgit/internal/tool/gitwire"
)

// reasonContended means that other writers won every race for as long as --retry-for.
const reasonContended = "contended"

// Race repeats an attempt for as long as another writer moves a branch first, which the name is for.
func (r *Repo) Race(ctx context.Context, name string, retryFor time.Duration, attempt func() error) error {
	err := attempt()
	if !errors.Is(err, gitwire.ErrLostRace) {
		return err
	}
	// The first attempt includes the scan, which is no part of the race.
	deadline := time.Now().Add(retryFor)
	leave, queued := r.Queue(ctx)
	if queued {
		defer leave()
	}
	var took time.Duration
	for lost := 1; ; lost++ {
		// On its turn a writer loses only to a first attempt, or to git, and others wait behind it.
		if !queued {
			if err := Sleep(ctx, pauseAfter(lost, took, time.Until(deadline))); err != nil {
				return err
			}
		}
		start := time.Now()
		err := attempt()
		if !errors.Is(err, gitwire.ErrLostRace) {
			return err
		}
		if time.Now().After(deadline) {
			return contended{name, lost + 1}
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

// Sleep waits, unless ctx ends first.
func Sleep(ctx context.Context, pause time.Duration) error { return gitwire.Sleep(ctx, pause) }

type contended struct {
	branch string
	races  int
}

func (c contended) Error() string {
	return fmt.Sprintf("other writers moved %s first, %d times in a row", c.branch, c.races)
}

func (contended) Explain() (reason, fix string) {
	return reasonContended, "Nothing was lost. Run it again, or raise --retry-for."
}
