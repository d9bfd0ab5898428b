package verify

import (
	"context"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/format/signature"
)

// The reasons for which an index has no entry for an app.
const (
	// NoEntry means that the index has no entry for this bundle, label or generation.
	NoEntry = "no-entry"
	// StreamMismatch means that the bundle has entries only for other contracts, events or finality.
	StreamMismatch = "stream-mismatch"
)

// TooOld means that an entry is older than --max-age, or is dated more than an hour ahead.
const TooOld = "stale"

// The reasons of a boot's warnings.
const (
	// StreamNotChecked means that boot had no --source, so it only listed the bundle's entries.
	StreamNotChecked = "stream-not-checked"
	// WithdrawalsNotChecked means that the site has no manifests, and its ledger cannot be read.
	WithdrawalsNotChecked = "withdrawals-not-checked"
	// ImportMentioned means that a comment or a string of the bundle reads like an import. efgit's reader runs it, but
	// etherfold's may refuse it.
	ImportMentioned = "import-mentioned"
)

// BootOptions are an app's configuration, beside its stream.
type BootOptions struct {
	Locations []string // of the index. All are asked, and the earlier are preferred
	Preview   string   // if not empty, the preview beside each location is read instead
	Bundle    string   // the URL or the file of the processor

	// Keys, if there are any, must have signed a location's manifest. No index or ledger is then believed.
	Keys signature.Keys

	MaxAge time.Duration // if not zero, an entry that was saved longer before Now is refused
	Now    time.Time     // the present if zero

	Seed          *SeedOptions // if nil, no seed is asked for
	SeedLocations []string     // tried instead of the index's seed
}

// A Boot is the steps of a tab's start. Those that it did not reach are zero.
type Boot struct {
	Attempts []Attempt `json:"attempts"`        // locations that were of no use
	Index    string    `json:"index,omitempty"` // the location that was used
	Epoch    int64     `json:"epoch"`           // the highest that any location has for the generation

	Stream      string     `json:"stream,omitempty"`
	Seed        *Admission `json:"seed,omitempty"`
	SeedStreams []string   `json:"seedStreams,omitempty"` // those that the index has a seed for, if the app's is not one

	Processor  string  `json:"processor,omitempty"`
	Entries    []Entry `json:"entries"` // the processor's, on any stream
	Generation string  `json:"generation,omitempty"`

	Entry   *index.Snapshot `json:"snapshot,omitempty"`
	Started *Started        `json:"started,omitempty"`
	// Warnings say what was not checked, and what etherfold's own tab may refuse.
	Warnings []format.Warning `json:"warnings,omitempty"`
	// Refusal says why the tab would start with no snapshot, or not at all.
	Refusal *format.Refusal `json:"-"`
}

// An Entry is a snapshot's entry, with its key.
type Entry struct {
	Generation string `json:"generation"`
	index.Snapshot
}

// Boot does what the app's tab would on a first visit: it admits a seed if asked, loads the bundle, asks every
// location for the app's generation, and installs the first sound snapshot of the highest epoch. An app with
// no Source stops at the processor's entries. It installs nothing that the operator has withdrawn.
// Every refusal is in the result, and that of a seed does not stop the start.
// An error is a mistake in the options, the end of ctx, or a failure of the keeper.
func (a App) Boot(ctx context.Context, o BootOptions) (*Boot, error) {
	if o.Seed != nil && a.Source == nil {
		return nil, format.Refuse(format.Usage, "a seed needs the app's source")
	}
	t := &tab{app: a, options: o, Boot: &Boot{Attempts: []Attempt{}, Entries: []Entry{}}}
	for _, location := range o.Locations {
		if err := t.addPlace(ctx, location); err != nil {
			return nil, err
		}
	}
	if a.Source != nil {
		t.Stream = a.Stream()
	} else {
		t.warn(StreamNotChecked, "without the app's source its stream is not checked, so a tab may find no snapshot")
	}
	if err := t.startSeed(ctx); err != nil {
		return nil, err
	}
	err := t.startSnapshot(ctx)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if err != nil {
		t.Refusal = refusalOf(err)
	}
	return t.Boot, nil
}

// A tab is an app on its way through a [Boot].
type tab struct {
	*Boot
	app     App
	options BootOptions
	places  []place
}

func (t *tab) warn(reason, message string) {
	t.Warnings = append(t.Warnings, format.Warning{Reason: reason, Message: message})
}
