package gitlayout

import (
	"context"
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
	return t.recordsOf(ctx, t.Events(ctx, commitsPerRecord*expected))
}

// Standing yields the indexes as they stood after some events: for each entry, the record that set it, newest first.
func (t *Tip) Standing(ctx context.Context, events Events) iter.Seq2[Record, error] {
	return t.recordsOf(ctx, func(yield func(Event, error) bool) {
		for _, e := range events.Standing() {
			if !yield(e, nil) {
				return
			}
		}
	})
}

// recordsOf yields the records of the events, and flags those whose body the tip has withdrawn.
func (t *Tip) recordsOf(ctx context.Context, events iter.Seq2[Event, error]) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		l, err := ledger.Salvage(ctx, t.Site(""), t.Branch.Options.Limits, func(refusal error) {
			t.Branch.Warn("withdrawn records may not be flagged: %s", format.Explain(refusal).Problem)
		})
		if err != nil {
			yield(Record{}, err)
			return
		}
		state := l.State(ctx, nil)
		for e, err := range events {
			var records []Record
			if err == nil {
				records = e.Records()
				err = flagWithdrawn(records, state)
			}
			if err != nil {
				yield(Record{}, err)
				return
			}
			for _, r := range records {
				if !yield(r, nil) {
					return
				}
			}
		}
	}
}

func flagWithdrawn(records []Record, state publication.State) error {
	for i, r := range records {
		body := index.Revision{
			Generation:  r.Generation,
			Stream:      r.Stream,
			Cut:         r.Cut,
			ContentHash: index.HashOf(r.Body),
		}
		withdrawn, err := state.IsWithdrawn(body)
		if withdrawn {
			records[i].Flags = append(records[i].Flags, FlagWithdrawn)
		}
		if err == nil && r.Seed != nil {
			seed := index.Revision{Stream: r.Stream, Cut: r.Seed.Cut, ContentHash: index.HashOf(r.Seed.Body)}
			r.Seed.Withdrawn, err = state.IsWithdrawn(seed)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
