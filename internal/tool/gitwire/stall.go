package gitwire

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strconv"
	"time"
)

// stallTime is how long a server may move no byte. A working one sends a keep-alive every few seconds.
func stallTime(lowSpeedTime string) time.Duration {
	seconds, _ := strconv.Atoi(cmp.Or(os.Getenv("GIT_HTTP_LOW_SPEED_TIME"), lowSpeedTime))
	return cmp.Or(time.Duration(max(seconds, 0))*time.Second, time.Minute)
}

// A watchdog cancels a request on which no byte has moved for a time.
type watchdog struct {
	timer  *time.Timer
	limit  time.Duration
	cancel context.CancelCauseFunc
}

func watch(ctx context.Context, limit time.Duration) (context.Context, watchdog) {
	ctx, cancel := context.WithCancelCause(ctx)
	timer := time.AfterFunc(limit, func() { cancel(fmt.Errorf("no byte moved for %s", limit)) })
	return ctx, watchdog{timer, limit, cancel}
}

// Write counts bytes as progress.
func (w watchdog) Write(p []byte) (int, error) {
	w.timer.Reset(w.limit)
	return len(p), nil
}

func (w watchdog) stop() {
	w.timer.Stop()
	w.cancel(nil)
}
