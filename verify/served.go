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

// WaitServed polls a site until its index has each entry of want, or a later one, and
// then checks the bodies that it names for them. It never asks for a body that the served
// index does not name, since a host caches a 404. After timeout it gives a [*NotServedError].
//
// Later means a higher cut that was not saved before the wanted entry: an entry that
// was moved back on purpose is not served while the site still has the higher one.
func WaitServed(ctx context.Context, site Site, want *index.Index, timeout time.Duration, limits format.Limits) error {
	deadline := time.Now().Add(timeout)
	checked := map[string]bool{}
	for pause := 250 * time.Millisecond; ; pause = min(2*pause, 10*time.Second) {
		err := poll(ctx, site, want, checked, limits)
		if err == nil || ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if !time.Now().Before(deadline) {
			return &NotServedError{timeout, err}
		}
		select {
		case <-time.After(min(pause, time.Until(deadline))):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func poll(ctx context.Context, site Site, want *index.Index, checked map[string]bool, limits format.Limits) error {
	ix, err := ReadIndex(ctx, site, limits)
	if err != nil {
		return err
	}
	var bodies []Body
	for generation, wanted := range want.Snapshots() {
		e, ok := ix.Snapshot(generation)
		if !ok {
			return errors.New("its index has no entry for generation " + generation)
		}
		if e.ContentHash != wanted.ContentHash && !later(e.Cut, wanted.Cut, e.Saved(), wanted.Saved()) {
			return fmt.Errorf("its index has generation %s at cut %d, and not at cut %d", generation, e.Cut, wanted.Cut)
		}
		bodies = append(bodies, BodyOf(site, e.Body, e.ContentHash))
	}
	for stream, wanted := range want.Seeds() {
		e, ok := ix.Seed(stream)
		if !ok ||
			e.ContentHash != wanted.ContentHash &&
				!later(e.Coverage.ToBlock, wanted.Coverage.ToBlock, e.Saved(), wanted.Saved()) {
			return fmt.Errorf(
				"its index has no seed of stream %s that reaches block %d",
				stream,
				wanted.Coverage.ToBlock,
			)
		}
		bodies = append(bodies, BodyOf(site, e.Body, e.ContentHash))
	}
	for _, body := range bodies {
		if checked[body.ContentHash] {
			continue
		}
		if err := body.check(ctx, limits); err != nil {
			return fmt.Errorf("its index names the body %s, but: %w", format.Short(body.ContentHash), err)
		}
		checked[body.ContentHash] = true
	}
	return nil
}

func later(cut, wantedCut int64, saved, wantedSaved time.Time) bool {
	return cut >= wantedCut && !saved.Before(wantedSaved)
}
