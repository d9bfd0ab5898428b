package check

import (
	"context"
	"fmt"
	"slices"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/verify"
)

// compareWithWithdrawn finds the very database that a rollback was made against.
// It agrees with the restored entry, and would otherwise pass for a good one.
func (c *checker) compareWithWithdrawn(ctx context.Context, generation string) error {
	newest := c.withdrawals[generation].Newest
	if newest == nil || newest.Cut <= c.entry(generation).Cut {
		return nil
	}
	witness, err := c.witness(ctx, generation)
	if err != nil {
		return err
	}
	entry := index.Snapshot{Cut: newest.Cut, TakenAt: format.Block{Hash: newest.BlockHash}}
	verdict, err := judge(ctx, witness, entry, newest.Digest)
	if err != nil {
		return err
	}
	if verdict == index.Agrees {
		const same = "at block %d the database has the state of generation %s that was withdrawn as wrong. Fold it again."
		c.fault(index.Withdrawn, index.FileName, same, newest.Cut, generation)
	}
	return nil
}

// compareSeeds compares the seed of each stream on which a generation was compared.
func (c *checker) compareSeeds(ctx context.Context) error {
	for stream, e := range c.catalog.Index.Seeds() {
		isOnStream := func(generation string) bool { return c.entry(generation).Stream == stream }
		if !slices.ContainsFunc(c.Compared, isOnStream) || c.isUnreadable(e.Body) || c.withdrawn[e.ContentHash] {
			continue
		}
		verdict, err := c.judgeSeed(ctx, e)
		if err != nil {
			return err
		}
		blocks := fmt.Sprintf("blocks %d to %d", e.Coverage.FromBlock, e.Coverage.ToBlock)
		switch verdict {
		case index.Differs:
			c.fault(mismatch, e.Body, "its events are not the database's logs of %s", blocks)
		case index.Unknown:
			c.warn(index.NotCompared, e.Body, "the database does not store the logs of %s", blocks)
		}
	}
	return nil
}

func (c *checker) judgeSeed(ctx context.Context, e index.Seed) (index.Verdict, error) {
	witness, err := c.Database.StreamWitness(ctx, "", e.Stream, c.limits)
	if err != nil {
		return index.Unknown, err
	}
	digest := c.catalog.Ledger.DigestOf(e.Stream, e.ContentHash)
	if digest == "" {
		digest, err = verify.SeedDigest(ctx, verify.BodyOf(c.catalog.Site, e.Body, e.ContentHash), c.limits)
		if err != nil {
			return index.Unknown, err
		}
	}
	return judge(ctx, witness, e, digest)
}

func judge[E any](ctx context.Context, witness index.Witness[E], entry E, digest string) (index.Verdict, error) {
	verdicts, err := witness.Judge(ctx, []index.Claim[E]{{Entry: entry, Digest: digest}})
	if err != nil {
		return index.Unknown, err
	}
	return verdicts[0], nil
}
