// Package history answers an operator's questions about a branch: which records
// match, how each generation has lived, and how much room is left.
package history

import (
	"cmp"
	"context"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/identity"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/ledger"
)

// A Query chooses records of the log. Each field may be zero.
type Query struct {
	Generation   string // a label, or the start of a digest
	Processor    string // a bundle's path, or the start of its hash
	Stream       string // the start of a digest
	Since, Until time.Time
	At           time.Time // only the records whose entries stood at this time
	Previews     bool
	Limit        int
}

// A Log is the answer to a query.
type Log struct {
	Records     []gitlayout.Record // newest first
	HidPreviews bool               // a preview's record would have matched
}

// Run reads no more of the history than the query's limit needs.
func (q Query) Run(ctx context.Context, tip *gitlayout.Tip) (Log, error) {
	all := tip.Log(ctx, q.Limit)
	var then gitlayout.Events
	if !q.At.IsZero() {
		var err error
		then, err = eventsUntil(ctx, tip, q.At)
		if err != nil {
			return Log{}, err
		}
		all = tip.Records(ctx, standing(then))
	}
	if err := q.resolve(ctx, tip, then); err != nil {
		return Log{}, err
	}
	var log Log
	for r, err := range all {
		if err != nil {
			return Log{}, err
		}
		if !q.matches(r) {
			continue
		}
		if r.Preview != "" && !q.Previews {
			log.HidPreviews = true
			continue
		}
		log.Records = append(log.Records, r)
		if len(log.Records) == q.Limit {
			break
		}
	}
	return log, nil
}

// resolve turns each name in the query into the start of a digest. The events are those until At.
func (q *Query) resolve(ctx context.Context, tip *gitlayout.Tip, events gitlayout.Events) error {
	if bundle, err := os.ReadFile(q.Processor); err == nil {
		q.Processor = identity.Processor(bundle)
	}
	labels, err := q.labels(ctx, tip, events)
	if err != nil {
		return err
	}
	q.Generation = cmp.Or(labels[q.Generation], q.Generation)
	switch {
	case !isDigestStart(q.Generation) && len(labels) > 0:
		return format.Refuse(format.Usage, "--generation %q is not a label, a digest or the start of one", q.Generation).
			Suggest("The labels are: %s.", strings.Join(slices.Sorted(maps.Keys(labels)), ", "))
	case !isDigestStart(q.Generation):
		return notADigest("--generation", q.Generation)
	case !isDigestStart(q.Processor):
		return notADigest("--processor", q.Processor)
	case !isDigestStart(q.Stream):
		return notADigest("--stream", q.Stream)
	}
	q.Generation, q.Processor, q.Stream = digitsOf(q.Generation), digitsOf(q.Processor), digitsOf(q.Stream)
	return nil
}

// labels returns the labels that the query's generation may be among.
func (q *Query) labels(ctx context.Context, tip *gitlayout.Tip, events gitlayout.Events) (map[string]string, error) {
	if q.Generation == "" {
		return nil, nil
	}
	labels, err := labelsAfter(ctx, tip, events)
	if err != nil || labels[q.Generation] != "" || isDigestStart(q.Generation) || !q.At.IsZero() {
		return labels, err
	}
	// The log still has a label that another tool removed with the ledger.
	events, err = tip.AllEvents(ctx)
	if err != nil {
		return nil, err
	}
	return labelsAfter(ctx, tip, events)
}

// labelsAfter returns the generation that each label pointed at after the events, or points at now if they do not set it.
// A damaged ledger has no labels, since the log must stay readable.
func labelsAfter(ctx context.Context, tip *gitlayout.Tip, events gitlayout.Events) (map[string]string, error) {
	l, err := ledger.Salvage(ctx, tip.Site(""), tip.Branch.Options.Limits, nil)
	labels := map[string]string{}
	maps.Copy(labels, l.Labels)
	for _, e := range slices.Backward(events) {
		for _, label := range e.Labels {
			if e.Preview == "" && e.Generation() != "" {
				labels[label] = e.Generation()
			}
		}
	}
	return labels, err
}

func digitsOf(digest string) string { return strings.TrimPrefix(strings.ToLower(digest), "sha256:") }

func isDigestStart(given string) bool { return strings.Trim(digitsOf(given), "0123456789abcdef") == "" }

func notADigest(flag, given string) error {
	return format.Refuse(format.Usage, "%s %q is not a digest or the start of one", flag, given)
}

func (q *Query) matches(r gitlayout.Record) bool {
	inPeriod := !r.Time.Before(q.Since) && (q.Until.IsZero() || !r.Time.After(q.Until))
	return inPeriod &&
		strings.HasPrefix(r.Generation, q.Generation) &&
		strings.HasPrefix(r.Stream, q.Stream) &&
		strings.HasPrefix(digitsOf(r.Processor), q.Processor)
}
