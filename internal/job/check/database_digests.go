package check

import (
	"context"
	"fmt"
	"slices"

	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/merge"
	"github.com/efgit/efgit/verify"
)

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
		c.fault(index.Withdrawn, index.FileName, same, found.Cut, generation)
	}
	return err
}

// compareSeeds compares the seed of each stream on which a generation was compared.
func (c *checker) compareSeeds(ctx context.Context) error {
	for stream, seed := range c.catalog.Index.Seeds() {
		e := index.Entry{Key: stream, IsSeed: true, Seed: seed, Digest: c.state.Line(stream).Entry.Digest}
		isOnStream := func(generation string) bool { return c.entry(generation).Stream == stream }
		if !slices.ContainsFunc(c.Compared, isOnStream) || c.isUnreadable(seed.Body) || c.isWithdrawn(e) {
			continue
		}
		verdict, err := c.judgeSeed(ctx, e)
		if err != nil {
			return err
		}
		blocks := fmt.Sprintf("blocks %d to %d", seed.Coverage.FromBlock, seed.Coverage.ToBlock)
		switch verdict {
		case index.Differs:
			c.fault(mismatch, seed.Body, "its events are not the database's logs of %s", blocks)
		case index.Unknown:
			c.warn(index.NotCompared, seed.Body, "the database does not store the logs of %s", blocks)
		}
	}
	return nil
}

func (c *checker) judgeSeed(ctx context.Context, e index.Entry) (index.Verdict, error) {
	witness, err := c.Database.StreamWitness(ctx, "", e.Key, c.limits)
	if err != nil {
		return index.Unknown, err
	}
	e.Digest, err = verify.WitnessOf(c.catalog.Site, e, c.limits).Digest(ctx)
	if err != nil {
		return index.Unknown, err
	}
	verdicts, err := witness.Judge(ctx, []index.Revision{e.Revision()})
	if err != nil {
		return index.Unknown, err
	}
	return verdicts[0], nil
}
