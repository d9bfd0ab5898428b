package verify

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/identity"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/format/signature"
	"github.com/efgit/efgit/format/snapshot"
	"github.com/efgit/efgit/internal/tool/bundle"
)

func (t *tab) startSnapshot(ctx context.Context) error {
	code, err := ReadBundle(ctx, BodyOf(t.app.Fetcher, t.options.Bundle, ""))
	if err != nil {
		return fmt.Errorf("the bundle: %w", err)
	}
	t.Processor = identity.Processor(code)
	declared, err := Entities(ctx, code)
	if err != nil {
		return err
	}
	if name := bundle.MentionedImport(code); name != "" {
		const mention = "a comment or a string of the bundle reads as an import of %q. " +
			"efgit's reader runs it, but etherfold searches the text, and may refuse it as not-self-contained"
		t.warn(ImportMentioned, fmt.Sprintf(mention, name))
	}
	if t.Stream == "" {
		return t.listFromFirstIndex(ctx)
	}
	t.Generation = identity.Generation(t.Stream, t.Processor)
	l := t.look(ctx, t.Generation)
	t.Attempts, t.Epoch = append(t.Attempts, l.attempts...), l.epoch
	if len(l.believed) == 0 {
		return t.refuseLocations()
	}
	offers := l.offers(ctx)
	if len(offers) == 0 {
		t.list(ctx, l.believed[0].place)
		return t.refuseEntries()
	}
	return t.installFirst(ctx, offers, declared)
}

// installFirst installs the first body that is sound. If none is, it returns the most telling fault.
func (t *tab) installFirst(ctx context.Context, offers []answer, declared []snapshot.Declaration) error {
	var failed []Attempt
	for _, o := range offers {
		err := o.refusal
		if err == nil {
			t.Started, err = t.app.installSnapshot(ctx, o.site, o.entry.Snapshot, declared)
		}
		if err == nil {
			break
		}
		failed = append(failed, attempt(o.location, err))
	}
	t.Attempts = append(t.Attempts, failed...)
	telling, used := mostTelling(failed, snapshotRanking), len(failed)
	if t.Started == nil {
		used = slices.Index(failed, telling)
	}
	t.Entry = &offers[used].entry.Snapshot
	t.list(ctx, offers[used].place)
	if t.Started == nil {
		return telling.refusal
	}
	if doubt := offers[used].doubt; doubt != nil {
		t.warn(WithdrawalsNotChecked, "it is not known what is withdrawn: "+format.Explain(doubt).Problem)
	}
	return t.checkAge(*t.Entry)
}

func (t *tab) checkAge(e index.Snapshot) error {
	if t.options.MaxAge == 0 {
		return nil
	}
	return CheckAge("the entry", e, cmp.Or(t.options.Now, time.Now()), t.options.MaxAge)
}

// listFromFirstIndex serves an app with no Source, whose generation is not known.
func (t *tab) listFromFirstIndex(ctx context.Context) error {
	for _, p := range t.places {
		failed := t.list(ctx, p)
		if len(t.Entries) > 0 {
			newest := slices.MaxFunc(t.Entries, func(a, b Entry) int { return a.Saved().Compare(b.Saved()) })
			return t.checkAge(newest.Snapshot)
		}
		if failed == nil {
			return t.refuseEntries()
		}
		t.Index, t.Attempts = "", append(t.Attempts, failed...)
	}
	return t.refuseLocations()
}

// list notes the location that is used, and the processor's entries in its index. With keys it takes each entry
// from its signed manifest. It returns why it left any out.
func (t *tab) list(ctx context.Context, p place) (failed []Attempt) {
	t.Index = Printable(p.location)
	ix, err := p.index()
	if err != nil {
		return []Attempt{attempt(p.location, err)}
	}
	for generation, e := range ix.Snapshots() {
		if e.Processor != t.Processor {
			continue
		}
		if !t.options.Keys.Any() {
			t.Entries = append(t.Entries, Entry{generation, e})
		} else if a, err := t.ask(ctx, p, generation); err != nil {
			failed = append(failed, attempt(p.location, err))
		} else if a.entry.Snapshot.Processor == t.Processor {
			t.Entries = append(t.Entries, Entry{generation, a.entry.Snapshot})
		}
	}
	return failed
}

func (t *tab) refuseLocations() error {
	telling := mostTelling(t.Attempts, snapshotRanking)
	if telling.Reason == signature.Unsigned {
		return format.Refuse(telling.Reason, "no location has a signed manifest: %s", telling.Message).
			Suggest("A build that was never published has none either, and nor has a preview. To learn more, give --key ''.")
	}
	return format.Refuse(telling.Reason, "no location has a valid index or manifest: %s", telling.Message).
		Suggest("Check the URL, and that the host serves the branch.")
}

// refuseEntries says why none of the processor's entries is the app's.
func (t *tab) refuseEntries() error {
	var streams []string
	for _, e := range t.Entries {
		if e.Stream != t.Stream {
			streams = append(streams, e.Stream)
		}
	}
	if len(streams) == 0 {
		return format.Refuse(NoEntry, "the index has no entry for processor %s", t.Processor).
			Suggest("Publish a fold of this very bundle. Any change to its bytes makes another processor.").
			With("processor", t.Processor)
	}
	refusal := format.Refuse(StreamMismatch,
		"the app's stream is %s, and its processor has entries only for %s", t.Stream, strings.Join(streams, ", ")).
		Suggest("The app and the fold must have the same contracts, events and finality.")
	if published, found := identity.FinalityOf(streams, t.app.Source.Hashes, t.app.Config); found {
		const problem = "the app's finality is %d, and its processor is published with finality %d"
		refusal = format.Refuse(StreamMismatch, problem, t.app.Config.Finality(), published).
			Suggest("Nothing else differs. Give the app and the fold the same finality.").
			With("finality", t.app.Config.Finality()).
			With("publishedFinality", published)
	}
	return refusal.With("stream", t.Stream).With("streams", streams)
}
