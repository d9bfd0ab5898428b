package gitlayout

import (
	"context"
	"errors"
	"iter"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/ledger"
	"github.com/efgit/efgit/internal/publication"
)

// Log yields the publication's records up to this tip, newest first. It first
// fetches enough commits for the expected number of records, or all if that is 0.
func (t *Tip) Log(ctx context.Context, expected int) iter.Seq2[Record, error] {
	const commitsPerRecord = 2 // the bodies, and then the index
	return t.records(ctx, func(visit func(Event) error) error { return t.walk(ctx, commitsPerRecord*expected, visit) })
}

// Records yields the records of some of the log's events, flagged as [Tip.Log] flags them.
func (t *Tip) Records(ctx context.Context, events Events) iter.Seq2[Record, error] {
	return t.records(ctx, func(visit func(Event) error) error {
		for _, e := range events {
			if err := visit(e); err != nil {
				return err
			}
		}
		return nil
	})
}

// records yields the records of the events that walk visits, and flags those whose body the tip has withdrawn.
func (t *Tip) records(ctx context.Context, walk func(visit func(Event) error) error) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		l, err := ledger.Salvage(ctx, t.Site(""), t.Branch.Options.Limits, func(refusal error) {
			t.Branch.Warn("withdrawn records may not be flagged: %s", format.Explain(refusal).Problem)
		})
		if err != nil {
			yield(Record{}, err)
			return
		}
		state := l.State(ctx, nil)
		err = walk(func(e Event) error {
			for _, r := range e.Records() {
				if err := r.flagWithdrawn(state); err != nil {
					return err
				}
				if !yield(r, nil) {
					return errEnough
				}
			}
			return nil
		})
		if err != nil && !errors.Is(err, errEnough) {
			yield(Record{}, err)
		}
	}
}

func (r *Record) flagWithdrawn(state publication.State) error {
	body := index.Revision{Generation: r.Generation, Stream: r.Stream, Cut: r.Cut, ContentHash: index.HashOf(r.Body)}
	withdrawn, err := state.IsWithdrawn(body)
	if withdrawn {
		r.Flags = append(r.Flags, FlagWithdrawn)
	}
	if err != nil || r.Seed == nil {
		return err
	}
	seed := index.Revision{Stream: r.Stream, Cut: r.Seed.Cut, ContentHash: index.HashOf(r.Seed.Body)}
	r.Seed.Withdrawn, err = state.IsWithdrawn(seed)
	return err
}
