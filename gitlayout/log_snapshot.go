package gitlayout

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
)

// A PastSnapshot is a generation's entry as it once stood.
type PastSnapshot struct {
	Generation string
	// Entry has only the stream, processor, cut, body and content hash if a compaction has archived its commit.
	Entry     index.Snapshot
	Commit    string     // the one that set the entry
	Withdrawn bool       // it has been declared wrong since
	Site      index.Site // has the entry's body, even if that has been pruned since
}

// SnapshotAt returns the snapshot that was live at a time, in a preview or in production for "". The generation
// is given by its digest, the start of that, or a label as it pointed then. For "" it is the one published last.
func (t *Tip) SnapshotAt(ctx context.Context, preview, generation string, at time.Time) (*PastSnapshot, error) {
	events, err := t.past(ctx)
	if err != nil {
		return nil, err
	}
	events = events.until(at)
	start, err := t.labelledThen(ctx, events, generation)
	if err != nil {
		return nil, err
	}
	live := events.standing().snapshotsOf(preview, start)
	if len(live) == 0 {
		return nil, format.Refuse(UnknownGeneration,
			"the index had no %s at %s", strings.TrimSpace("generation "+generation), at.UTC().Format(time.RFC3339)).
			Suggest("`efgit log --by-generation` shows when each was first published.").
			With("generation", generation)
	}
	commits, err := t.commitSet(ctx)
	if err != nil {
		return nil, err
	}
	generations := mapped(live, func(p pastEntry) string { return p.Generation })
	var chosen string
	if start == "" {
		chosen, err = commits.latestAfter(ctx, events, preview, generations)
	} else {
		chosen, err = only(start, generations)
	}
	if err != nil {
		return nil, err
	}
	return commits.pastSnapshot(ctx, preview, live[slices.Index(generations, chosen)])
}

// latestAfter returns which of the live generations stood for the whole index after the events.
// It need not be the one that was set last, which a rollback or a restore may have done.
func (set commitSet) latestAfter(ctx context.Context, events past, preview string, live []string) (string, error) {
	if then := set.byID[events[0].Commit]; then != nil {
		latest, err := then.latest(ctx, preview)
		if err != nil || slices.Contains(live, latest) {
			return latest, err
		}
	}
	// A compaction has archived that index, so the log has to tell.
	for _, e := range events {
		for _, r := range slices.Backward(e.records()) {
			if r.Preview == preview && r.Publishes() && slices.Contains(live, r.Generation) {
				return r.Generation, nil
			}
		}
	}
	return live[0], nil
}

// latest returns the generation that stands for a whole index; "" if the index or its ledger is damaged.
func (t *Tip) latest(ctx context.Context, preview string) (string, error) {
	ix, indexErr := t.indexOrNew(ctx, preview)
	l, ledgerErr := t.ledger(ctx, preview)
	err := cmp.Or(indexErr, ledgerErr)
	if format.Reason(err) != "" {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	return l.Latest(ix), nil
}

// snapshotsOf returns what the events set for the generations whose digests begin with start.
func (p past) snapshotsOf(preview, start string) []pastEntry {
	var found []pastEntry
	for _, e := range p {
		for _, f := range e.Entries {
			if e.Preview == preview && !f.slot().seed && strings.HasPrefix(f.Generation, start) {
				found = append(found, pastEntry{f, e.Commit, e.Time})
			}
		}
	}
	return found
}

// labelledThen returns the generation that a label pointed at after the events, or
// points at now if it was not yet in use. Any other name is taken for the start of a digest.
func (t *Tip) labelledThen(ctx context.Context, events past, name string) (string, error) {
	for _, e := range events {
		if e.Preview == "" && slices.Contains(e.Labels, name) {
			return e.generation(), nil
		}
	}
	// The past of a branch whose ledger is refused is still worth reading.
	l, err := t.ledger(ctx, "")
	switch {
	case err == nil && l.Labels[name] != "":
		return l.Labels[name], nil
	case err != nil && format.Reason(err) == "":
		return "", err
	}
	return strings.ToLower(name), nil
}

func (set commitSet) pastSnapshot(ctx context.Context, preview string, p pastEntry) (*PastSnapshot, error) {
	holder, err := set.withBody(ctx, preview, p)
	if err != nil {
		return nil, err
	}
	if holder == nil {
		return nil, format.Refuse(UnknownBody,
			"no commit of %s has %s, the snapshot of %s at cut %d", set.tip.b, p.Body, p.slot(), p.Cut).
			Suggest("If it was pruned before an `efgit compact`, read the archive with --repo and --branch.").
			With("contentHash", p.contentHash())
	}
	found := &PastSnapshot{
		Generation: p.Generation,
		Entry:      p.snapshotClaim().Entry,
		Commit:     p.commit,
		Site:       holder.Site(preview),
	}
	in, err := holder.entries(ctx, preview)
	if err != nil {
		return nil, err
	}
	if whole := in.bySlot[p.slot()]; whole.body() == p.Body {
		found.Entry = whole.snapshot
	}
	found.Withdrawn, err = set.tip.withdrawnSet().has(ctx, p.entryFact)
	return found, err
}
