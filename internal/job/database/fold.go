package database

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"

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

// A Fold is a run of the project's own script, which brings the database up to the tip. It needs bash and GNU timeout.
type Fold struct {
	Script string // the script's file
	Path   string // of the database
	// Stall is how long the database may go unwritten. etherfold tries a dead node again without end.
	Stall time.Duration
	// Limit leaves the job time to save the database before GitHub ends it.
	Limit          time.Duration
	Stdout, Stderr io.Writer
}

// Run runs the script, and interrupts it with all that it started if it stalls or lasts too long.
func (f Fold) Run(ctx context.Context) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	timedOut := failure{
		reason:  FoldTimedOut,
		problem: fmt.Sprintf("the fold has not reached the tip in %s", f.Limit),
		fix:     "The next run goes on from here.",
	}
	ctx, cancel := context.WithTimeoutCause(ctx, f.Limit, timedOut)
	defer cancel()
	go f.watch(ctx, stop)

	// With no limit of its own, timeout only passes a signal on to the script's whole process group.
	script := exec.CommandContext(ctx, "timeout", "--kill-after=5s", "0", "bash", "-eo", "pipefail", f.Script)
	script.Cancel = func() error { return script.Process.Signal(os.Interrupt) }
	script.Stdout, script.Stderr = f.Stdout, f.Stderr
	err := script.Run()
	// The job that publishes takes no journal. If this fails, it finds the database damaged.
	if _, absent := os.Stat(f.Path + journalEnding); absent == nil {
		_ = sqlconn.Recover(context.WithoutCancel(ctx), f.Path)
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if _, ran := errors.AsType[*exec.ExitError](err); ran {
		return fmt.Errorf("the fold ended with %w", err)
	}
	return err
}

func (f Fold) watch(ctx context.Context, stop context.CancelCauseFunc) {
	ticker := time.NewTicker(f.Stall / 10)
	defer ticker.Stop()
	started := time.Now()
	for ctx.Err() == nil {
		<-ticker.C
		if time.Since(started) >= f.Stall && time.Since(f.lastWrite()) >= f.Stall {
			stop(failure{
				reason:  FoldStalled,
				problem: fmt.Sprintf("the fold has not written to the database for %s", f.Stall),
				fix:     "Check that the node answers. If it is only slow, raise EFGIT_STALL in the workflow's env.",
			})
		}
	}
}

func (f Fold) lastWrite() (last time.Time) {
	for _, ending := range endings {
		if info, err := os.Stat(f.Path + ending); err == nil && info.ModTime().After(last) {
			last = info.ModTime()
		}
	}
	return last
}
