package verify

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/identity"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/format/snapshot"
	"github.com/efgit/efgit/internal/ledger"
)

// A tab is an app on its way through a [Boot].
type tab struct {
	*Boot
	app     App
	options BootOptions

	// The sites are nil, and the index is empty, if no location has a valid index.
	site       Site
	production Site // which has the withdrawals, those of a preview's bodies too
	index      *index.Index
}

func (t *tab) warn(reason, message string) {
	if warning := (format.Warning{Reason: reason, Message: message}); !slices.Contains(t.Warnings, warning) {
		t.Warnings = append(t.Warnings, warning)
	}
}

func (t *tab) readFirstIndex(ctx context.Context) error {
	for _, location := range t.options.Locations {
		site, err := t.app.Fetcher.Site(location, t.options.Preview)
		if err != nil {
			return err
		}
		ix, err := ReadIndex(ctx, site, t.app.Limits)
		if err == nil {
			t.Index, t.site, t.index = Printable(location), site, ix
			t.production, err = t.app.Fetcher.Site(location, "")
			return err
		}
		failed := attempt(location, err)
		if failed.Reason == index.Unreadable || errors.Is(err, errHTML) {
			failed.Reason = snapshot.Unreadable // a tab's name for any answer that is not what it asked for
		}
		t.Attempts = append(t.Attempts, failed)
	}
	return nil
}

// isWithdrawn takes a generation or a stream. A ledger that cannot be read does not stop a tab.
func (t *tab) isWithdrawn(ctx context.Context, key string, cut int64, contentHash string) bool {
	withdrawn := false
	l, err := ledger.Load(ctx, t.production, t.app.Limits)
	if err == nil {
		withdrawn, err = l.IsWithdrawn(ctx, t.production, key, cut, contentHash, t.app.Limits)
	}
	if err != nil {
		t.warn(WithdrawalsNotChecked, "it is not known what is withdrawn: "+format.Explain(err).Problem)
	}
	return withdrawn
}

func (t *tab) startSeed(ctx context.Context) (*Admission, error) {
	e, _ := t.index.Seed(t.Stream)
	hasEntry := e.Stream == t.Stream
	if !hasEntry {
		for stream := range t.index.Seeds() {
			t.SeedStreams = append(t.SeedStreams, stream)
		}
	}
	switch {
	case len(t.options.SeedLocations) > 0:
		return t.app.Admit(ctx, t.options.SeedLocations, *t.options.Seed)
	case hasEntry && t.isWithdrawn(ctx, t.Stream, e.Coverage.ToBlock, e.ContentHash):
		return notInstalled(index.Withdrawn, "the operator has withdrawn the index's seed, "+e.Body), nil
	case hasEntry: // like a tab, it trusts only a pin, and not the entry's hash
		return t.app.admit(ctx, []located{{e.Body, BodyOf(t.site, e.Body, "").Open}}, *t.options.Seed)
	case t.site == nil:
		return notInstalled(NoLocations, "there is no index"), nil
	case t.SeedStreams == nil:
		return notInstalled(NoLocations, "the index has no seed"), nil
	}
	others := strings.Join(t.SeedStreams, ", ")
	return notInstalled(NoLocations, "the index has no seed for stream "+t.Stream+", only for "+others), nil
}

func (t *tab) startSnapshot(ctx context.Context) error {
	code, err := t.app.fetchBundle(ctx, t.options.Bundle)
	if err != nil {
		return fmt.Errorf("the bundle: %w", err)
	}
	t.Processor = identity.Processor(code)
	declared, err := Entities(ctx, code)
	if err != nil {
		return err
	}
	if t.site == nil {
		telling := mostTelling(t.Attempts, format.TooLarge, snapshot.Unreadable, CORSRedirect, Unreachable)
		return format.Refuse(telling.Reason, "no location has a valid index: %s", telling.Message).
			Suggest("Check the URL, and that the host serves the branch.")
	}
	if err := t.lookUp(t.index); err != nil || t.Entry == nil {
		return err
	}
	if t.isWithdrawn(ctx, t.Generation, t.Entry.Cut, t.Entry.ContentHash) {
		return format.Refuse(index.Withdrawn, "the operator has withdrawn the snapshot %s", t.Entry.Body).
			Suggest("Publish this generation again from a good database.")
	}
	t.Started, err = t.app.installSnapshot(ctx, t.site, *t.Entry, declared, t.options.Store)
	return err
}
