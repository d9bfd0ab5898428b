package verify

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
)

// A NotServedError reports a site that did not serve a publication in time.
type NotServedError struct {
	Waited time.Duration
	Last   error // what the site was last seen to lack
}

func (e *NotServedError) Error() string {
	return fmt.Sprintf("after %s the site does not serve the publication: %v", e.Waited, e.Last)
}

// WaitServed is [Waiter.Wait] for a publication that has withdrawn nothing.
func WaitServed(ctx context.Context, site Site, want *index.Index, timeout time.Duration, limits format.Limits) error {
	return Waiter{Timeout: timeout, Limits: limits}.Wait(ctx, site, want)
}

// A Waiter waits for a host to serve what was pushed.
type Waiter struct {
	Timeout time.Duration
	Limits  format.Limits
	// IsWithdrawn answers from the branch, since the host's own ledger is as stale as its index. It may be nil.
	// The key is a generation, or a seed's stream.
	IsWithdrawn func(ctx context.Context, key string, cut int64, contentHash string) (bool, error)
}

// Wait polls a site until its index has each entry of want, or a later one, and then checks
// the bodies that it names for them. It never asks for a body that the served index does not
// name, since a host caches a 404. After the timeout it gives a [*NotServedError].
//
// A later entry has no lower cut, was not saved earlier, and is not withdrawn.
// So an entry that was moved back on purpose is not served while the site still has the higher one.
func (w Waiter) Wait(ctx context.Context, site Site, want *index.Index) error {
	start := time.Now()
	deadline := start.Add(w.Timeout)
	checked := map[string]bool{}
	for pause := 250 * time.Millisecond; ; pause = min(2*pause, 10*time.Second) {
		err := w.poll(ctx, site, want, checked)
		if err == nil || ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if format.Reason(err) == CORSRedirect { // no wait would mend it
			return &NotServedError{time.Since(start).Round(time.Second), err}
		}
		if !time.Now().Before(deadline) {
			return &NotServedError{w.Timeout, err}
		}
		select {
		case <-time.After(min(pause, time.Until(deadline))):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// poll looks at the site once. It skips the bodies whose content hashes are in checked, and adds to that.
func (w Waiter) poll(ctx context.Context, site Site, want *index.Index, checked map[string]bool) error {
	ix, err := ReadIndex(ctx, site, w.Limits)
	if err != nil {
		return err
	}
	var bodies []Body
	for generation, wanted := range want.Snapshots() {
		e, ok := ix.Snapshot(generation)
		if !ok {
			return errors.New("its index has no entry for generation " + generation)
		}
		served := awaited{e.ContentHash, e.Cut, e.Saved()}
		pushed := awaited{wanted.ContentHash, wanted.Cut, wanted.Saved()}
		if err := w.accept(ctx, generation, served, pushed); err != nil {
			return fmt.Errorf("its index has generation %s %w", generation, err)
		}
		bodies = append(bodies, BodyOf(site, e.Body, e.ContentHash))
	}
	for stream, wanted := range want.Seeds() {
		e, ok := ix.Seed(stream)
		if !ok {
			return errors.New("its index has no seed of stream " + stream)
		}
		served := awaited{e.ContentHash, e.Coverage.ToBlock, e.Saved()}
		pushed := awaited{wanted.ContentHash, wanted.Coverage.ToBlock, wanted.Saved()}
		if err := w.accept(ctx, stream, served, pushed); err != nil {
			return fmt.Errorf("its index has the seed of stream %s %w", stream, err)
		}
		bodies = append(bodies, BodyOf(site, e.Body, e.ContentHash))
	}
	for _, body := range bodies {
		if checked[body.ContentHash] {
			continue
		}
		if err := body.check(ctx, w.Limits); err != nil {
			return fmt.Errorf("its index names the body %s, but: %w", format.Short(body.ContentHash), err)
		}
		checked[body.ContentHash] = true
	}
	return nil
}

// awaited is what waiting needs of a snapshot's or a seed's entry.
type awaited struct {
	contentHash string
	cut         int64
	saved       time.Time
}

// accept returns nil if the served entry is the wanted one or a later one, and otherwise the end of a sentence.
func (w Waiter) accept(ctx context.Context, key string, served, wanted awaited) error {
	if served.contentHash == wanted.contentHash {
		return nil
	}
	if served.cut < wanted.cut || served.saved.Before(wanted.saved) {
		return fmt.Errorf("at cut %d, and not at cut %d", served.cut, wanted.cut)
	}
	if w.IsWithdrawn == nil {
		return nil
	}
	withdrawn, err := w.IsWithdrawn(ctx, key, served.cut, served.contentHash)
	if err != nil {
		return fmt.Errorf("at cut %d, which may be withdrawn: %w", served.cut, err)
	}
	if withdrawn {
		return fmt.Errorf("at cut %d, which is withdrawn, and not at cut %d", served.cut, wanted.cut)
	}
	return nil
}
