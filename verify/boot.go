package verify

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/identity"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/tool/bundle"
)

// The reasons for which an index has no entry for an app.
const (
	NoEntry        = "no-entry"        // its processor has none at all
	StreamMismatch = "stream-mismatch" // its processor has entries only on other streams
)

// The reasons of a boot's warnings.
const (
	StreamNotChecked      = "stream-not-checked"      // the app has no Source
	WithdrawalsNotChecked = "withdrawals-not-checked" // the ledger cannot be read
)

// BootOptions are an app's configuration, beside its stream.
type BootOptions struct {
	Locations []string // of the index, in the order to try them
	Preview   string   // if not empty, the preview beside each location is read instead
	Bundle    string   // the URL or the file of the processor
	Store     Store    // if nil, the snapshot is replayed and not kept

	Seed          *SeedOptions // if nil, no seed is asked for
	SeedLocations []string     // tried instead of the index's seed
}

// A Boot is the steps of a tab's start. Those that it did not reach are zero.
type Boot struct {
	Attempts []Attempt `json:"attempts"`        // locations of the index that were of no use
	Index    string    `json:"index,omitempty"` // the first location with a valid one

	Stream      string     `json:"stream,omitempty"`
	Seed        *Admission `json:"seed,omitempty"`
	SeedStreams []string   `json:"seedStreams,omitempty"` // those that the index has a seed for, if the app's is not one

	Processor  string  `json:"processor,omitempty"`
	Entries    []Entry `json:"entries"` // the processor's, on any stream
	Generation string  `json:"generation,omitempty"`

	Entry   *index.Snapshot `json:"snapshot,omitempty"`
	Started *Started        `json:"started,omitempty"`
	// Warnings say what was not checked.
	Warnings []format.Warning `json:"warnings,omitempty"`
	// Refusal says why the tab would start with no snapshot, or not at all.
	Refusal *format.Refusal `json:"-"`
}

// An Entry is a snapshot's entry, with its key.
type Entry struct {
	Generation string `json:"generation"`
	index.Snapshot
}

// Boot does what the app's tab would: it reads the first valid index, admits a seed if asked, loads the
// bundle, finds the app's generation, and installs its snapshot. An app with no Source stops at the
// processor's entries. It installs nothing that the operator has withdrawn.
// Every refusal is in the result, and that of a seed does not stop the start.
// An error is a mistake in the options, the end of ctx, or a failure of the store or the keeper.
func (a App) Boot(ctx context.Context, o BootOptions) (*Boot, error) {
	if o.Seed != nil {
		if a.Source == nil {
			return nil, format.Refuse(format.Usage, "a seed needs the app's source")
		}
		if err := o.Seed.check(); err != nil {
			return nil, err
		}
	}
	t := &tab{app: a, options: o, index: index.New(), Boot: &Boot{Attempts: []Attempt{}, Entries: []Entry{}}}
	if err := t.readFirstIndex(ctx); err != nil {
		return nil, err
	}
	if a.Source != nil {
		t.Stream = a.Stream()
	} else {
		t.warn(StreamNotChecked, "without the app's source its stream is not checked, so a tab may find no snapshot")
	}
	if o.Seed != nil {
		admission, err := t.startSeed(ctx)
		if err != nil {
			return nil, err
		}
		t.Seed = admission
	}
	err := t.startSnapshot(ctx)
	if failed, ok := errors.AsType[storeError](err); ok {
		return nil, failed.error
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if refusal, ok := errors.AsType[*format.Refusal](err); ok {
		t.Refusal = refusal
	} else if err != nil {
		t.Refusal = format.Refuse(Unreachable, "%v", err)
	}
	return t.Boot, nil
}

func (a App) fetchBundle(ctx context.Context, location string) ([]byte, error) {
	r, err := a.Fetcher.Open(ctx, location)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	code, err := io.ReadAll(io.LimitReader(r, bundle.MaxSize+1))
	if len(code) > bundle.MaxSize {
		return nil, format.Refuse(format.TooLarge, "the bundle is larger than %d MiB", bundle.MaxSize>>20)
	}
	return code, err
}

// lookUp lists the processor's entries, and finds the app's own if its stream is known.
func (b *Boot) lookUp(ix *index.Index) error {
	var streams []string
	for generation, e := range ix.Snapshots() {
		if e.Processor == b.Processor {
			b.Entries = append(b.Entries, Entry{generation, e})
			streams = append(streams, e.Stream)
		}
	}
	if b.Stream != "" {
		b.Generation = identity.Generation(b.Stream, b.Processor)
	}
	if e, _ := ix.Snapshot(b.Generation); b.Stream != "" && e.Stream == b.Stream && e.Processor == b.Processor {
		b.Entry = &e
		return nil
	}
	streams = slices.DeleteFunc(streams, func(stream string) bool { return stream == b.Stream })
	switch {
	case len(streams) == 0:
		return format.Refuse(NoEntry, "the index has no entry for processor %s", b.Processor).
			Suggest("Publish a fold of this very bundle. Any change to its bytes makes another processor.").
			With("processor", b.Processor)
	case b.Stream != "":
		return format.Refuse(StreamMismatch,
			"the app's stream is %s, and its processor has entries only for %s", b.Stream, strings.Join(streams, ", ")).
			Suggest("The app and the fold must have the same contracts, events and finality.").
			With("stream", b.Stream).
			With("streams", streams)
	}
	return nil
}
