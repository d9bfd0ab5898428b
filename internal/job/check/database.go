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
	"github.com/efgit/efgit/internal/audit"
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
func (c *checker) compareWithDatabase(ctx context.Context, chosen []string) error {
	var unanswered error
	for _, generation := range chosen {
		if c.isUnreadable(c.entry(generation).Body) {
			continue
		}
		err := c.compareRows(ctx, generation)
		switch {
		case format.Reason(err) == produce.UnknownGeneration:
			unanswered = cmp.Or(unanswered, err)
		case cannotAnswer(err):
			unanswered = err
			c.warn(index.NotCompared, index.FileName, "%s", format.Explain(err).Problem)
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
	if err := c.compareSeeds(ctx); err != nil {
		return err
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
	return slices.ContainsFunc(c.Faults, func(f Fault) bool {
		return f.Path == body && f.Reason != verify.WrongType && f.Reason != mismatch
	})
}

func (c *checker) asOf(generation string) produce.AsOf {
	e := c.entry(generation)
	at := produce.AsOf{Generation: generation, Block: e.Cut}
	if c.Bundle != nil && identity.Processor(c.Bundle) == e.Processor {
		at.Bundle = c.Bundle
	}
	return at
}

func (c *checker) openPublished(ctx context.Context, generation string) (*verify.State, error) {
	return verify.Open(ctx, c.catalog.Body(c.entry(generation)), verify.AtCut, c.limits)
}

func (c *checker) openStored(ctx context.Context, at produce.AsOf) (*verify.State, error) {
	write := func(ctx context.Context, w io.Writer) error { return c.Database.WriteAsOf(ctx, w, at) }
	return verify.Open(ctx, verify.Body{Open: verify.Piped(write)}, verify.AtCut, c.limits)
}

// compareRows reads the database first, so that no body is downloaded for a generation that it lacks.
func (c *checker) compareRows(ctx context.Context, generation string) error {
	at := c.asOf(generation)
	stored, err := c.openStored(ctx, at)
	if err != nil && format.Reason(err) != produce.NoDeclarations {
		return err
	}
	if stored != nil {
		defer stored.Close()
	}
	published, err := c.openPublished(ctx, generation)
	if err != nil {
		return err
	}
	defer published.Close()
	if stored == nil { // with no bundle at hand, the snapshot's declarations are the only ones
		at.Entities = published.Entities
		stored, err = c.openStored(ctx, at)
		if err != nil {
			return err
		}
		defer stored.Close()
	}
	d := stored.Compare(published, 1)
	if err := stored.Err(); err != nil {
		return err
	}
	c.noteDifference(c.entry(generation), stored.Head.TakenAt, d)
	return nil
}

func (c *checker) noteDifference(e index.Snapshot, lastBlock format.Block, d *verify.Difference) {
	if lastBlock != e.TakenAt {
		c.fault(mismatch, e.Body, "its last block is %v, and the database's at that cut is %v", e.TakenAt, lastBlock)
	}
	for _, change := range d.Declarations {
		c.fault(mismatch, e.Body, "against the database's declarations, %s", change)
	}
	const differs = "against the database at block %d, %s has %s, such as: %s"
	for _, rows := range d.Entities {
		if rows.Differs() {
			counts := fmt.Sprintf("%d rows added, %d removed and %d changed", rows.Added, rows.Removed, rows.Changed)
			c.fault(mismatch, e.Body, differs, e.Cut, rows.Entity, counts, rows.Examples[0])
		}
	}
}
