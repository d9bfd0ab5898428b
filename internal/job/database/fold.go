package database

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"

	"github.com/efgit/efgit/internal/tool/failure"
	"github.com/efgit/efgit/internal/tool/sqlconn"
)

// The reasons for which a fold fails.
const (
	// FoldStalled means that etherfold wrote nothing for too long, as with a dead node, or exited before it had caught
	// up.
	FoldStalled = "fold-stalled"
	// FoldTimedOut means that the fold reached its time limit. The next run goes on from there.
	FoldTimedOut = "fold-timed-out"
)

// Fold runs the project's own script, which brings the database up to the tip. It needs bash and GNU timeout.
//
// It interrupts the script, with all that it started, once the database has gone unwritten for stall: etherfold tries
// a dead node again without end. It also does so at limit, which leaves the job time to save the database.
func (j Job) Fold(ctx context.Context, file string, stall, limit time.Duration, stdout, stderr io.Writer) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	timedOut := failure.New(FoldTimedOut, "the fold has not reached the tip in %s", limit).
		Suggest("The next run goes on from here.")
	ctx, cancel := context.WithTimeoutCause(ctx, limit, timedOut)
	defer cancel()
	go j.watch(ctx, stall, stop)

	// With no limit of its own, timeout only passes a signal on to the script's whole process group.
	script := exec.CommandContext(ctx, "timeout", "--kill-after=5s", "0", "bash", "-eo", "pipefail", file)
	script.Cancel = func() error { return script.Process.Signal(os.Interrupt) }
	script.Stdout, script.Stderr = stdout, stderr
	err := script.Run()
	// The job that publishes takes no journal. If this fails, it finds the database damaged.
	_ = sqlconn.Recover(context.WithoutCancel(ctx), j.Path)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if _, ran := errors.AsType[*exec.ExitError](err); ran {
		return fmt.Errorf("the fold ended with %w", err)
	}
	return err
}

func (j Job) watch(ctx context.Context, stall time.Duration, stop context.CancelCauseFunc) {
	lastWrite := time.Now()
	for ctx.Err() == nil {
		time.Sleep(stall / 10)
		for _, ending := range endings {
			if info, err := os.Stat(j.Path + ending); err == nil && info.ModTime().After(lastWrite) {
				lastWrite = info.ModTime()
			}
		}
		if time.Since(lastWrite) >= stall {
			stop(failure.New(FoldStalled, "the fold has not written to the database for %s", stall).
				Suggest("Check that the node answers. If it is only slow, raise EFGIT_STALL in the workflow's env."))
		}
	}
}
