package gitlayout

import (
	"context"
	"iter"
	"time"

	"github.com/efgit/efgit/format"
)

// Log yields the publication's records up to this tip, newest first. It first
// fetches enough commits for the expected number of records, or all if that is 0.
func (t *Tip) Log(ctx context.Context, expected int) iter.Seq2[Record, error] {
	const commitsPerRecord = 2 // the bodies, and then the index
	return t.recordsOf(ctx, t.events(ctx, commitsPerRecord*expected))
}

// Standing yields the indexes as they stood at a time: for each entry, the record that set it, newest first.
func (t *Tip) Standing(ctx context.Context, at time.Time) iter.Seq2[Record, error] {
	return t.recordsOf(ctx, func(yield func(event, error) bool) {
		events, err := t.past(ctx)
		if err != nil {
			yield(event{}, err)
			return
		}
		for _, e := range events.until(at).standing() {
			if !yield(e, nil) {
				return
			}
		}
	})
}

// recordsOf yields the records of the events, and flags those whose body the tip has withdrawn.
func (t *Tip) recordsOf(ctx context.Context, events iter.Seq2[event, error]) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		withdrawn := t.withdrawnSet()
		defer func() {
			if withdrawn.unreadable != nil {
				problem := format.Explain(withdrawn.unreadable).Problem
				t.b.options.Warn("withdrawn records may not be flagged: " + problem)
			}
		}()
		for e, err := range events {
			var records []Record
			if err == nil && e.Action != actionBodies {
				records = e.records()
				err = flagWithdrawn(ctx, records, withdrawn)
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

func flagWithdrawn(ctx context.Context, records []Record, withdrawn *withdrawnSet) error {
	for i, r := range records {
		is, err := withdrawn.has(ctx, entryFact{Generation: r.Generation, Stream: r.Stream, Cut: r.Cut, Body: r.Body})
		if err != nil {
			return err
		}
		if is {
			records[i].Flags = append(records[i].Flags, FlagWithdrawn)
		}
		if r.Seed == nil {
			continue
		}
		r.Seed.Withdrawn, err = withdrawn.has(ctx, entryFact{Stream: r.Stream, Cut: r.Seed.Cut, Body: r.Seed.Body})
		if err != nil {
			return err
		}
	}
	return nil
}
