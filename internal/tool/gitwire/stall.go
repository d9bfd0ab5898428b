package gitwire

import (
	"cmp"
	"context"
	"fmt"
	"io"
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
	timer *time.Timer
	limit time.Duration
}

func watch(ctx context.Context, limit time.Duration) (context.Context, *watchdog, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	timer := time.AfterFunc(limit, func() { cancel(fmt.Errorf("no byte moved for %s", limit)) })
	return ctx, &watchdog{timer, limit}, func() {
		timer.Stop()
		cancel(nil)
	}
}

// reader counts each read of r as progress.
func (w *watchdog) reader(r io.Reader) io.Reader { return watched{r, w} }

func (w *watchdog) restart() { w.timer.Reset(w.limit) }

type watched struct {
	io.Reader
	dog *watchdog
}

func (r watched) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	r.dog.restart()
	return n, err
}

// A watchedWriter counts each write as progress.
type watchedWriter struct {
	out    io.Writer
	dog    *watchdog
	failed bool
}

func (w *watchedWriter) Write(p []byte) (int, error) {
	n, err := w.out.Write(p)
	w.failed = w.failed || err != nil
	w.dog.restart()
	return n, err
}
