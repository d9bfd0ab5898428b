package gitwire

import (
	"context"
	"errors"
	"fmt"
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
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}
