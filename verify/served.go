package verify

import (
	"bytes"
	"context"
	"fmt"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/ledger"
)

// A NotServedError reports a site that did not serve a publication in time.
type NotServedError struct {
	Waited time.Duration
	Last   error // what the site was last seen to lack
}

func (e *NotServedError) Error() string {
	return fmt.Sprintf("after %s the site does not serve the publication: %v", e.Waited, e.Last)
}

// A Waiter waits for a host to serve what was pushed.
type Waiter struct {
	Timeout time.Duration
	Limits  format.Limits
	// Epochs are the branch's, by generation or stream, where they are not 0. It is nil if the branch has no manifests.
	Epochs map[string]int64
	// Signed are the manifests of a signed branch. A run may change no more than a signature, which a tab waits for too.
	Signed map[string]index.Manifest
}

// Wait polls a site until its index has each entry of want, or a later one, and then checks
// the bodies that it names for them. It never asks for a body that the served index does not
// name, since a host caches a 404. After the timeout it gives a [*NotServedError].
//
// A later entry has no lower cut and was not saved earlier. Its manifest, which a tab reads, must have it too,
// in no lower epoch. So an entry that was moved back on purpose is not served while the site still has the higher one.
func (w Waiter) Wait(ctx context.Context, site Site, want *index.Index) error {
	start := time.Now()
	deadline := start.Add(w.Timeout)
	checked := map[string]bool{}
	checkOnce := func(body Body) (err error) {
		if !checked[body.ContentHash] {
			err = body.check(ctx, w.Limits)
		}
		checked[body.ContentHash] = err == nil
		return err
	}
	for pause := 250 * time.Millisecond; ; pause = min(2*pause, 10*time.Second) {
		err := w.poll(ctx, site, want, checkOnce)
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

// Look is one poll of [Waiter.Wait] that only opens the bodies, and reads none. It returns what the site lacks.
func (w Waiter) Look(ctx context.Context, site Site, want *index.Index) error {
	return w.poll(ctx, site, want, func(body Body) error {
		file, err := body.Open(ctx)
		if err == nil {
			_ = file.Close() // nothing was read
		}
		return err
	})
}

// poll looks at the site once. It checks no body while an entry is missing or behind.
func (w Waiter) poll(ctx context.Context, site Site, want *index.Index, check func(Body) error) error {
	ix, err := ReadIndex(ctx, site, w.Limits)
	if err != nil {
		return err
	}
	served := map[string]index.Entry{}
	for _, e := range ix.Entries() {
		served[e.Key] = e
	}
	for _, wanted := range want.Entries() {
		e := served[wanted.Key]
		if !e.Exists() {
			return fmt.Errorf("its index has no entry for %s", wanted)
		}
		if e.ContentHash() != wanted.ContentHash() && (e.Cut() < wanted.Cut() || e.Saved().Before(wanted.Saved())) {
			return fmt.Errorf("its index has %s at cut %d, and not at cut %d", e, e.Cut(), wanted.Cut())
		}
		if err := w.checkManifest(ctx, site, ix, e); err != nil {
			return err
		}
	}
	for _, wanted := range want.Entries() {
		e := served[wanted.Key]
		if err := check(BodyOf(site, e.Body(), e.ContentHash())); err != nil {
			return fmt.Errorf("its index names the body %s, but: %w", format.Short(e.ContentHash()), err)
		}
	}
	return nil
}

func (w Waiter) checkManifest(ctx context.Context, site Site, ix *index.Index, served index.Entry) error {
	if w.Epochs == nil || !ledger.HasManifest(served.Key) {
		return nil
	}
	m, err := ReadManifest(ctx, site, served.Key, w.Limits)
	signed := w.Signed[served.Key]
	switch {
	case err != nil:
		return err
	case m.Epoch < w.Epochs[served.Key]:
		return fmt.Errorf("it has %s at cut %d, from before a rollback or a correction", served, served.Cut())
	case !m.HasEntry(ix.Text(served.Key)):
		return fmt.Errorf("its index and its manifest have different entries for %s", served)
	case signed.Text != nil && m.Says(signed) && !bytes.Equal(m.Text, signed.Text):
		return fmt.Errorf("its manifest of %s is not the one that is signed on the branch", served)
	}
	return nil
}
