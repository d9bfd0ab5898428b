// Package retry repeats what has met a passing fault, and reads how long a host asks its clients to wait.
package retry

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/efgit/efgit/internal/tool/failure"
)

// quietFor is how long a fault may last before it is worth a warning.
const quietFor = 2 * time.Second

// A Policy says when to try again, and when to give up.
type Policy struct {
	For        time.Duration // from the first fault: a long upload must not use up its own retries
	FirstPause time.Duration // each next one is twice as long
	MostFaults int           // for which the host names no wait; 0 is any number
	Warn       func(string)  // may be nil
}

// Do runs try until it succeeds, fails for good, or has met too many passing failures. A wait that would outlast
// the policy is not begun. A failure that it gives up on no longer passes, so retries around retries do not multiply.
func (p Policy) Do(ctx context.Context, try func() error) error {
	pause := backoff.NewExponentialBackOff()
	pause.InitialInterval, pause.Multiplier, pause.MaxInterval = p.FirstPause, 2, 15*time.Second
	var firstFault time.Time
	faults := 0
	for {
		err := try()
		if err != nil && ctx.Err() != nil {
			return context.Cause(ctx)
		}
		f, ok := errors.AsType[*failure.Failure](err)
		if !ok || !f.Passing {
			return err
		}
		if firstFault.IsZero() {
			firstFault = time.Now()
		}
		if f.Wait == 0 {
			faults++
		}
		wait := f.Wait + pause.NextBackOff()
		lasted := time.Since(firstFault) + wait
		switch {
		case lasted > p.For:
			f.Passing = false
			return fmt.Errorf("%w (gave up: the time for retries is %s)", err, p.For)
		case p.MostFaults > 0 && faults == p.MostFaults:
			f.Passing = false
			return fmt.Errorf("%w (gave up after %d tries)", err, faults)
		case lasted > quietFor && p.Warn != nil:
			p.Warn(fmt.Sprintf("%v; trying again in %s", err, wait.Round(100*time.Millisecond)))
		}
		if err := Sleep(ctx, wait); err != nil {
			return err
		}
	}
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

// After reads Retry-After, which is a number of seconds or a date, and reports whether there is one.
func After(header http.Header) (time.Duration, bool) {
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(value, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second, true
	}
	date, err := http.ParseTime(value)
	if err != nil {
		return 0, false
	}
	return Until(date, header), true
}

// Until returns the wait for a time on the server's own clock, which may differ from ours.
func Until(date time.Time, header http.Header) time.Duration {
	now, err := http.ParseTime(header.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	return max(date.Sub(now), 0)
}
