package check

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/identity"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/format/snapshot"
	"github.com/efgit/efgit/internal/audit"
	"github.com/efgit/efgit/internal/merge"
	"github.com/efgit/efgit/produce"
	"github.com/efgit/efgit/verify"
)

const mismatch = audit.FaultDatabaseMismatch

// cannotAnswer reports a database that is sound, but lacks a generation or a block.
func cannotAnswer(err error) bool {
	reasons := []string{produce.UnknownGeneration, produce.NotFolded, produce.FoldedNothing, produce.HistoryNotRetained}
	return slices.Contains(reasons, format.Reason(err))
}

// compareWithDatabase compares each chosen entry that the database can answer for. If that is none, it refuses.
func (c *checker) compareWithDatabase(ctx context.Context) error {
	var unanswered error
	for _, generation := range c.chosen {
		if c.isUnreadable(c.entry(generation).Body) {
			continue
		}
		err := c.asOf(ctx, generation, func(at produce.AsOf) error { return c.compareRows(ctx, at) })
		switch {
		case format.Reason(err) == produce.UnknownGeneration:
			unanswered = cmp.Or(unanswered, err)
		case cannotAnswer(err):
			unanswered = err
			c.Warn(index.NotCompared, index.FileName, "%s", format.Explain(err).Problem)
		case err != nil:
			return err
		default:
			c.Compared = append(c.Compared, generation)
		}
	}
	for _, generation := range c.Compared {
		if err := c.compareWithWithdrawn(ctx, generation); err != nil {
			return err
		}
	}
	for stream, seed := range c.Index.Seeds() {
		if err := c.compareSeed(ctx, stream, seed); err != nil {
			return err
		}
	}
	someAgree := slices.ContainsFunc(c.Histories, func(h History) bool { return h.Snapshots.Agree > 0 })
	switch {
	case len(c.Compared) > 0 || len(c.Faults) > 0 || someAgree:
		return nil
	case unanswered != nil:
		return unanswered
	}
	return format.Refuse(produce.UnknownGeneration, "the index has no snapshot to compare with the database")
}

// isUnreadable reports whether a body has a fault that stands in the way of its rows or events.
func (c *checker) isUnreadable(body string) bool {
	return slices.ContainsFunc(c.Faults, func(f verify.Fault) bool {
		return f.Path == body && f.Reason != verify.WrongType && f.Reason != mismatch
	})
}

// asOf has use read the database at a generation's cut.
// With no bundle at hand, it does so again by the published snapshot's declarations, which are the only ones.
func (c *checker) asOf(ctx context.Context, generation string, use func(produce.AsOf) error) error {
	e := c.entry(generation)
	at := produce.AsOf{Generation: generation, Block: e.Cut}
	if c.Bundle != nil && identity.Processor(c.Bundle) == e.Processor {
		at.Bundle = c.Bundle
	}
	if err := use(at); format.Reason(err) != produce.NoDeclarations {
		return err
	}
	err := verify.ReadSnapshot(ctx, c.catalog.Body(e), c.limits, func(r *snapshot.Reader) error {
		at.Entities = r.Entities
		return nil
	})
	if err != nil {
		return err
	}
	return use(at)
}

func (c *checker) witness(ctx context.Context, generation string) (witness *produce.StateWitness, err error) {
	err = c.asOf(ctx, generation, func(at produce.AsOf) (err error) {
		witness, err = c.Database.Witness(ctx, at, c.limits)
		return err
	})
	return witness, err
}

// compareRows asks the database first, so that no body is downloaded for a generation that it lacks.
func (c *checker) compareRows(ctx context.Context, at produce.AsOf) error {
	write := func(ctx context.Context, w io.Writer) error { return c.Database.WriteAsOf(ctx, w, at) }
	e, stored := c.entry(at.Generation), verify.Body{Open: verify.Piped(write)}
	r, err := verify.ReadHead(ctx, stored, c.limits)
	if err != nil {
		return err
	}
	d, err := verify.Diff(ctx, stored, c.catalog.Body(e), 1, c.limits)
	if err != nil {
		return err
	}
	if last := r.Head.TakenAt; last != e.TakenAt {
		c.Fault(mismatch, e.Body, "its last block is %v, and the database's at that cut is %v", e.TakenAt, last)
	}
	for _, change := range d.Declarations {
		c.Fault(mismatch, e.Body, "against the database's declarations, %s", change)
	}
	const differs = "against the database at block %d, %s has %s, such as: %s"
	for _, rows := range d.Entities {
		if rows.Differs() {
			counts := fmt.Sprintf("%d rows added, %d removed and %d changed", rows.Added, rows.Removed, rows.Changed)
			c.Fault(mismatch, e.Body, differs, e.Cut, rows.Entity, counts, rows.Examples[0])
		}
	}
	return nil
}

// compareWithWithdrawn finds the very database that a rollback was made against.
// It agrees with the restored entry, and would otherwise pass for a good one.
func (c *checker) compareWithWithdrawn(ctx context.Context, generation string) error {
	cut := c.entry(generation).Cut
	if c.production.Line(generation).Withdrawn.ToCut <= cut {
		return nil
	}
	witness, err := c.witness(ctx, generation)
	if err != nil {
		return err
	}
	found, err := c.production.WithdrawnState(generation, merge.Bind(ctx, witness), cut, witness.Cut)
	if found != nil {
		const same = "at block %d the database has the state of generation %s that was withdrawn as wrong. Fold it again."
		c.Fault(index.Withdrawn, index.FileName, same, found.Cut, generation)
	}
	return err
}

// compareSeed compares a stream's seed if one of its generations was compared.
func (c *checker) compareSeed(ctx context.Context, stream string, seed index.Seed) error {
	e := index.Entry{Key: stream, IsSeed: true, Seed: seed, Digest: c.state.Line(stream).Entry.Digest}
	isOnStream := func(generation string) bool { return c.entry(generation).Stream == stream }
	if !slices.ContainsFunc(c.Compared, isOnStream) || c.isUnreadable(seed.Body) || c.isWithdrawn(e) {
		return nil
	}
	witness, err := c.Database.StreamWitness(ctx, "", stream, c.limits)
	if err != nil {
		return err
	}
	e.Digest, err = verify.WitnessOf(c.catalog.Site, e, c.limits).Digest(ctx)
	if err != nil {
		return err
	}
	verdicts, err := witness.Judge(ctx, []index.Revision{e.Revision()})
	if err != nil {
		return err
	}
	blocks := fmt.Sprintf("blocks %d to %d", seed.Coverage.FromBlock, seed.Coverage.ToBlock)
	switch verdicts[0] {
	case index.Differs:
		c.Fault(mismatch, seed.Body, "its events are not the database's logs of %s", blocks)
	case index.Unknown:
		c.Warn(index.NotCompared, seed.Body, "the database does not store the logs of %s", blocks)
	}
	return nil
}
