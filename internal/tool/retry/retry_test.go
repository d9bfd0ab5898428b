package retry

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/efgit/efgit/internal/tool/failure"
)

func fault(wait time.Duration) error {
	f := failure.New("host-fault", "it is down").Suggest("Wait.").MayPass()
	f.Wait = wait
	return f
}

func TestRetriesAroundRetriesDoNotMultiply(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		policy, tries := Policy{For: time.Hour, FirstPause: time.Second, MostFaults: 3}, 0
		inner := func() error {
			tries++
			return fault(0)
		}
		err := policy.Do(t.Context(), func() error { return policy.Do(t.Context(), inner) })
		if tries != 3 || failure.Reason(err) != "host-fault" || err.Error() != "it is down (gave up after 3 tries)" {
			t.Errorf("after %d tries: %v", tries, err)
		}
	})
}

func TestAWaitThatTheHostNamesIsNoFaultAndEndsInTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start, tries, warnings := time.Now(), 0, 0
		policy := Policy{For: 270 * time.Second, FirstPause: time.Millisecond, MostFaults: 2}
		policy.Warn = func(string) { warnings++ }
		err := policy.Do(t.Context(), func() error {
			tries++
			return fault(time.Minute)
		})
		took := time.Since(start).Round(time.Second)
		if tries != 5 || warnings != 4 || took != 4*time.Minute || !strings.Contains(err.Error(), "is 4m30s") {
			t.Errorf("after %d tries, %d warnings and %s: %v", tries, warnings, took, err)
		}
	})
}

func TestALongTryDoesNotUseUpItsRetries(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		outcomes := []error{fault(0), nil}
		err := Policy{For: time.Minute, FirstPause: time.Second}.Do(t.Context(), func() error {
			time.Sleep(time.Hour)
			outcome := outcomes[0]
			outcomes = outcomes[1:]
			return outcome
		})
		if err != nil {
			t.Error(err)
		}
	})
}

func TestAWaitEndsWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stopped := errors.New("stopped")
		ctx, cancel := context.WithTimeoutCause(t.Context(), time.Second, stopped)
		defer cancel()
		err := Policy{For: time.Hour}.Do(ctx, func() error { return fault(time.Minute) })
		if !errors.Is(err, stopped) {
			t.Errorf("got %v", err)
		}
	})
}
