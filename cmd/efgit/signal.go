package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// untilSignal returns a context that ends on a signal, so that the command can clean up. Some waits heed no context,
// such as opening a pipe or writing to one. So the process ends after a grace in any case, and on a second signal at once.
func untilSignal(grace time.Duration) context.Context {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, func() {
		stop()
		time.Sleep(grace)
		go fmt.Fprintln(os.Stderr, "efgit: failed: interrupted") // stderr may be what it waits for
		time.Sleep(50 * time.Millisecond)
		os.Exit(exitFailed)
	})
	return ctx
}

// graceOf returns how long a command line has to clean up after a signal.
func graceOf(args []string) time.Duration {
	if len(args) > 0 && (args[0] == "database" || args[0] == "action") {
		return 7 * time.Second // a fold has five to close its database
	}
	return 1500 * time.Millisecond
}
