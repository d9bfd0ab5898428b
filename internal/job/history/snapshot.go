package history

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/job/published"
	"github.com/efgit/efgit/verify"
)

// SnapshotAt returns the snapshot that was live at a time, in a preview or in production for "", and a site that
// has its body even if that has been pruned since. The generation is given by its digest, the start of that,
// or a label as it pointed then. For "" it is the one published last.
func SnapshotAt(
	ctx context.Context, tip *gitlayout.Tip, preview, generation string, at time.Time,
) (none index.Revision, _ index.Source, _ error) {
	events, err := eventsUntil(ctx, tip, at)
	if err != nil {
		return none, nil, err
	}
	labels, err := labelsAfter(ctx, tip, events)
	if err != nil {
		return none, nil, err
	}
	start := cmp.Or(labels[generation], strings.ToLower(generation))
	live, generations := snapshotsOf(standing(events), preview, start)
	if len(live) == 0 {
		return none, nil, format.Refuse(gitlayout.UnknownGeneration,
			"the index had no %s at %s", strings.TrimSpace("generation "+generation), at.UTC().Format(time.RFC3339)).
			Suggest("`efgit log --by-generation` shows when each was first published.").
			With("generation", generation)
	}
	commits, err := tip.History(ctx)
	if err != nil {
		return none, nil, err
	}
	var chosen string
	if start == "" {
		chosen, err = latestAfter(ctx, commits, events, preview, generations)
	} else {
		chosen, err = gitlayout.Only(start, slices.Values(generations))
	}
	if err != nil {
		return none, nil, err
	}
	found := live[slices.Index(generations, chosen)]
	holder, err := commits.WithBody(ctx, preview, found)
	if err != nil {
		return none, nil, err
	}
	if holder == nil {
		return none, nil, format.Refuse(gitlayout.UnknownBody,
			"no commit of %s has %s, the snapshot of %s at cut %d", tip.Branch, found.Body, found, found.Cut).
			Suggest("If it was pruned before an `efgit compact`, read the archive with --repo and --branch.").
			With("contentHash", found.ContentHash)
	}
	return found, holder.Site(preview), nil
}

// latestAfter returns which of the live generations stood for the whole index after the events.
// It need not be the one that was set last, which a rollback or a restore may have done.
func latestAfter(
	ctx context.Context, commits gitlayout.History, events gitlayout.Events, preview string, live []string,
) (string, error) {
	if then := commits.At(events[0].Commit); then != nil {
		catalog, err := published.ReadCatalog(ctx, then.Site(preview), then.Branch.Options.Limits)
		if err == nil && slices.Contains(live, catalog.Ledger.Latest(catalog.Index)) {
			return catalog.Ledger.Latest(catalog.Index), nil
		}
		if err != nil && !verify.IsUnsound(err) {
			return "", err
		}
	}
	// A compaction has archived that index, or it was damaged, so the log has to tell.
	for _, e := range events {
		for _, r := range slices.Backward(e.Records()) {
			if r.Preview == preview && r.Publishes() && slices.Contains(live, r.Generation) {
				return r.Generation, nil
			}
		}
	}
	return live[0], nil
}

// snapshotsOf returns what the events set for the generations whose digests begin with start, and those generations.
func snapshotsOf(events gitlayout.Events, preview, start string) (found []index.Revision, generations []string) {
	for _, e := range events {
		for _, f := range e.Entries {
			if e.Preview == preview && !f.IsSeed() && strings.HasPrefix(f.Generation, start) {
				found, generations = append(found, e.Revision(f)), append(generations, f.Generation)
			}
		}
	}
	return found, generations
}
