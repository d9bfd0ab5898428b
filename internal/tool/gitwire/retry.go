package gitwire

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// quietFor is how long a fault may last before it is worth a warning.
const quietFor = 2 * time.Second

// retry runs try until it succeeds, fails for good, or has met passing faults for RetryFor.
func (o Options) retry(ctx context.Context, try func() error) error {
	pause := backoff.NewExponentialBackOff()
	pause.InitialInterval, pause.Multiplier, pause.MaxInterval = 25*time.Millisecond, 2, 15*time.Second
	var since time.Time // not the start: a long upload must not use up its own retries
	for {
		err := try()
		if err != nil && ctx.Err() != nil {
			return context.Cause(ctx)
		}
		f, ok := errors.AsType[*failure](err)
		if !ok || !f.passing {
			return err
		}
		if since.IsZero() {
			since = time.Now()
		}
		wait := f.wait + pause.NextBackOff()
		if time.Since(since)+wait > o.RetryFor {
			return fail(f.reason, "%w (gave up: the time for retries is %s)", err, o.RetryFor).suggest("%s", f.fix)
		}
		if time.Since(since)+wait > quietFor {
			o.Warn(fmt.Sprintf("%v; trying again in %s", err, wait.Round(100*time.Millisecond)))
		}
		if err := Sleep(ctx, wait); err != nil {
			return err
		}
	}
}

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
			if err := Sleep(ctx, pauseAfter(lost, took, time.Until(deadline))); err != nil {
				return err
			}
		}
		start := time.Now()
		err := attempt()
		if !errors.Is(err, ErrLostRace) {
			return err
		}
		if time.Now().After(deadline) {
			return fail(reasonContended, "other writers moved %s first, %d times in a row", name, lost+1).
				suggest("Nothing was lost. Run it again, or raise --retry-for.")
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

// Sleep waits, unless ctx ends first.
func Sleep(ctx context.Context, pause time.Duration) error {
	select {
	case <-time.After(pause):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// RetryAfter reads Retry-After, which is a number of seconds or a date, and reports whether there is one.
func RetryAfter(header http.Header) (time.Duration, bool) {
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(value, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second, true
	}
	date, err := http.ParseTime(value)
	if err != nil {
		return 0, false
	}
	return WaitUntil(date, header), true
}

// WaitUntil returns the wait for a time on the server's own clock, which may differ from ours.
func WaitUntil(date time.Time, header http.Header) time.Duration {
	now, err := http.ParseTime(header.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	return max(date.Sub(now), 0)
}
