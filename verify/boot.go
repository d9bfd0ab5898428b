package verify

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/identity"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/format/snapshot"
	"github.com/efgit/efgit/internal/bundle"
)

// The reasons for which an index has no entry for an app.
const (
	NoEntry        = "no-entry"        // its processor has none at all
	StreamMismatch = "stream-mismatch" // its processor has entries only on other streams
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
// processor's entries. Every refusal is in the result, and that of a seed does not stop the start.
// An error is a mistake in the options, the end of ctx, or a failure of the store or the keeper.
func (a App) Boot(ctx context.Context, o BootOptions) (*Boot, error) {
	if o.Seed != nil {
		if a.Source == nil {
			return nil, format.Refuse(format.Usage, "a seed needs the app's source")
		} else if err := o.Seed.check(); err != nil {
			return nil, err
		}
	}
	b := &Boot{Attempts: []Attempt{}, Entries: []Entry{}}
	site, ix, err := a.firstIndex(ctx, o, b)
	if err != nil {
		return nil, err
	}
	if a.Source != nil {
		b.Stream = a.Stream()
	}
	if o.Seed != nil {
		if b.Seed, err = a.bootSeed(ctx, site, ix, o, b); err != nil {
			return nil, err
		}
	}
	err = a.bootSnapshot(ctx, site, ix, o, b)
	if failed, ok := errors.AsType[storeError](err); ok {
		return nil, failed.error
	} else if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	} else if b.Refusal, _ = errors.AsType[*format.Refusal](err); err != nil && b.Refusal == nil {
		b.Refusal = format.Refuse(Unreachable, "%v", err)
	}
	return b, nil
}

// firstIndex returns an empty index if no location has a valid one.
func (a App) firstIndex(ctx context.Context, o BootOptions, b *Boot) (Site, *index.Index, error) {
	for _, location := range o.Locations {
		site, err := a.Fetcher.Site(location, o.Preview)
		if err != nil {
			return nil, nil, err
		}
		ix, err := ReadIndex(ctx, site, a.Limits)
		if err == nil {
			b.Index = Printable(location)
			return site, ix, nil
		}
		failed := attempt(location, err)
		if failed.Reason == index.Unreadable || errors.Is(err, errHTML) {
			failed.Reason = snapshot.Unreadable // a tab's name for any answer that is not what it asked for
		}
		b.Attempts = append(b.Attempts, failed)
	}
	return nil, index.New(), nil
}

func (a App) bootSeed(ctx context.Context, site Site, ix *index.Index, o BootOptions, b *Boot) (*Admission, error) {
	e, _ := ix.Seed(b.Stream)
	if e.Stream != b.Stream {
		for stream := range ix.Seeds() {
			b.SeedStreams = append(b.SeedStreams, stream)
		}
	}
	switch {
	case len(o.SeedLocations) > 0:
		return a.Admit(ctx, o.SeedLocations, *o.Seed)
	case e.Stream == b.Stream: // like a tab, it trusts only a pin, and not the entry's hash
		return a.admit(ctx, []located{{e.Body, BodyOf(site, e.Body, "").Open}}, *o.Seed)
	}
	message := "the index has no seed"
	if site == nil {
		message = "there is no index"
	} else if b.SeedStreams != nil {
		message = fmt.Sprintf(
			"the index has no seed for stream %s, only for %s",
			b.Stream,
			strings.Join(b.SeedStreams, ", "),
		)
	}
	return &Admission{Status: NotInstalled, Reason: NoLocations, Message: message, Refusals: []Attempt{}}, nil
}

func (a App) bootSnapshot(ctx context.Context, site Site, ix *index.Index, o BootOptions, b *Boot) error {
	code, err := a.fetchBundle(ctx, o.Bundle)
	if err != nil {
		return fmt.Errorf("the bundle: %w", err)
	}
	b.Processor = identity.Processor(code)
	declared, err := Entities(ctx, code)
	if err != nil {
		return err
	}
	if site == nil {
		telling := mostTelling(b.Attempts, format.TooLarge, snapshot.Unreadable, Unreachable)
		return format.Refuse(telling.Reason, "no location has a valid index: %s", telling.Message).
			Suggest("Check the URL, and that the host serves the branch.")
	}
	if err := b.lookUp(ix); err != nil || b.Entry == nil {
		return err
	}
	b.Started, err = a.installSnapshot(ctx, site, *b.Entry, declared, o.Store)
	return err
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
			b.Entries, streams = append(b.Entries, Entry{generation, e}), append(streams, e.Stream)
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
		return format.Refuse(StreamMismatch, "the app's stream is %s, and its processor has entries only for %s", b.Stream, strings.Join(streams, ", ")).
			Suggest("The app and the fold must have the same contracts, events and finality.").
			With("stream", b.Stream).
			With("streams", streams)
	}
	return nil
}
