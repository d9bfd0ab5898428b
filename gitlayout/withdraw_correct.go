package gitlayout

import (
	"context"
	"slices"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
)

// A Correction is what a publication with [index.Rules.Correct] did beside publishing.
type Correction struct {
	Released    bool       `json:"released"`    // it ended a hold
	Withdrawn   []Revision `json:"withdrawn"`   // oldest first: snapshots, and then seeds
	NotCompared []Revision `json:"notCompared"` // some of these may be withdrawn too
}

// A Revision is one snapshot or seed that production has published. A seed's has no generation.
type Revision struct {
	Generation  string    `json:"generation,omitempty"`
	Stream      string    `json:"stream"`
	Cut         int64     `json:"cut"`
	ContentHash string    `json:"contentHash"`
	Commit      string    `json:"commit"`
	Time        time.Time `json:"time"`
}

func revisionsOf(past []pastEntry) []Revision {
	return mapped(past, func(p pastEntry) Revision {
		return Revision{p.Generation, p.Stream, p.Cut, p.contentHash(), p.commit, p.time}
	})
}

// A judge gives a database's verdict on each of some past entries.
type judge func(context.Context, []pastEntry) ([]index.Verdict, error)

func judgeOf[E any](witness index.Witness[E], claim func(entryFact) index.Claim[E]) judge {
	return func(ctx context.Context, past []pastEntry) ([]index.Verdict, error) {
		claims := mapped(past, func(p pastEntry) index.Claim[E] { return claim(p.entryFact) })
		return witness.Judge(ctx, claims)
	}
}

// correct follows the merge of a database that the operator vouches for.
// It ends the generation's hold, and withdraws what the database shows to be wrong.
func (d *draft) correct(ctx context.Context, o index.SnapshotOffer, result *index.Result, c *Correction) error {
	_, c.Released = d.ledger.Holds[o.Generation]
	delete(d.ledger.Holds, o.Generation)

	list, err := d.withdrawnList(ctx)
	if err != nil {
		return err
	}
	// This run's own bodies are right, whatever was said of them before.
	own := map[string]bool{}
	for _, merged := range result.Snapshots {
		own[merged.Entry.ContentHash] = true
		d.ledger.Reinstate(list, merged.Key, merged.Entry.ContentHash)
	}
	for _, merged := range result.Seeds {
		if merged.Outcome != index.LeftOut {
			own[merged.Entry.ContentHash] = true
			d.ledger.Reinstate(list, merged.Key, merged.Entry.ContentHash)
		}
	}

	snapshots, seeds := slot{digest: o.Generation}, slot{seed: true, digest: o.Entry.Stream}
	past, err := d.tip.pastEntries(ctx, snapshots, seeds)
	if err != nil {
		return err
	}
	judges := map[slot]judge{snapshots: judgeOf(o.Witness, entryFact.snapshotClaim)}
	if o.StreamWitness != nil {
		judges[seeds] = judgeOf(o.StreamWitness, entryFact.seedClaim)
	}
	for _, s := range []slot{snapshots, seeds} {
		standing := slices.DeleteFunc(firstOfEach(past[s]), func(p pastEntry) bool { return list[p.contentHash()] })
		if len(standing) == 0 || judges[s] == nil {
			continue
		}
		verdicts, err := d.tip.judgeBack(ctx, standing, o.Entry.Cut, judges[s])
		if err != nil {
			return err
		}
		wrong, unknown := sortOut(standing, verdicts)
		wrong = slices.DeleteFunc(wrong, func(p pastEntry) bool { return own[p.contentHash()] })
		added, err := d.withdraw(ctx, wrong)
		if err != nil {
			return err
		}
		c.Withdrawn = append(c.Withdrawn, revisionsOf(added)...)
		c.NotCompared = append(c.NotCompared, revisionsOf(unknown)...)
	}
	if err := d.noteNewest(ctx, o.Generation, past[snapshots]); err != nil {
		return err
	}
	return d.replaceWithdrawnSeed(ctx, seeds, past[seeds])
}

// judgeBack returns a verdict for each of one slot's past entries, which it gives digests where it must.
// It reads bodies from the newest back, in growing batches, and stops at an entry that agrees.
func (t *Tip) judgeBack(
	ctx context.Context,
	past []pastEntry,
	databaseCut int64,
	judge judge,
) ([]index.Verdict, error) {
	verdicts, err := judge(ctx, past)
	if err != nil {
		return nil, err
	}
	for batchSize, end := 1, len(past); end > 0; batchSize *= 2 {
		start := max(end-batchSize, 0)
		for i := start; i < end; i++ {
			if verdicts[i] == index.Agrees {
				start = i
			}
		}
		batch, batchVerdicts := past[start:end], verdicts[start:end]
		if err := t.judgeByBodies(ctx, batch, batchVerdicts, judge); err != nil {
			return nil, err
		}
		// A database that no longer has one cut has no lower one either.
		isPruned := batchVerdicts[0] == index.Unknown && batch[0].Digest != "" && batch[0].Cut <= databaseCut
		if isPruned || slices.Contains(batchVerdicts, index.Agrees) {
			break
		}
		end = start
	}
	return verdicts, nil
}

// judgeByBodies judges a batch again if any of its entries has no digest.
func (t *Tip) judgeByBodies(ctx context.Context, batch []pastEntry, verdicts []index.Verdict, judge judge) error {
	if !slices.ContainsFunc(batch, func(p pastEntry) bool { return p.Digest == "" }) {
		return nil
	}
	for i := range batch {
		if err := t.learnDigest(ctx, &batch[i]); err != nil {
			return err
		}
	}
	fresh, err := judge(ctx, batch)
	copy(verdicts, fresh)
	return err
}

// sortOut returns which of one slot's past entries to withdraw, and which could not be compared.
// Each that differs is wrong, even if a later block has overwritten its wrong row.
// One that could not be compared matters only after the newest that agrees.
func sortOut(past []pastEntry, verdicts []index.Verdict) (wrong, unknown []pastEntry) {
	newestGood := -1
	for i, verdict := range verdicts {
		if verdict == index.Agrees {
			newestGood = i
		}
	}
	// Other generations publish the same stream, so a later seed may simply be ahead of this database.
	mayBeAhead := past[0].slot().seed && !slices.Contains(verdicts[newestGood+1:], index.Differs)
	inDoubt := newestGood >= 0 && !mayBeAhead
	for i, verdict := range verdicts {
		isLater := i > newestGood
		if verdict == index.Differs || isLater && inDoubt {
			wrong = append(wrong, past[i])
			inDoubt = inDoubt || isLater
		}
		if verdict == index.Unknown && isLater {
			unknown = append(unknown, past[i])
		}
	}
	return wrong, unknown
}

// correctAll corrects production for an offer, and says so in the final commit.
func (p *publisher) correctAll(ctx context.Context, offer index.Offer, final *event) error {
	if len(offer.Snapshots) != 1 || offer.Snapshots[0].Witness == nil {
		return format.Refuse(format.Usage, "--correct needs a database")
	}
	p.done.Correction = &Correction{Withdrawn: []Revision{}, NotCompared: []Revision{}}
	if err := p.correct(ctx, offer.Snapshots[0], p.done.Result, p.done.Correction); err != nil {
		return err
	}
	// A seed that was left out for the published one may since have seen that one withdrawn.
	for i, merged := range p.done.Seeds {
		p.done.Seeds[i].Entry, _ = p.index.Seed(merged.Key)
	}
	final.Corrected, final.Withdrawn = true, len(p.done.Correction.Withdrawn)
	if p.done.Outcome != index.Published {
		final.Target = offer.Snapshots[0].Generation
	}
	return nil
}
