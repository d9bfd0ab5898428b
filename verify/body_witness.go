package verify

import (
	"context"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
)

// A BodyWitness stands in for the database that a body was made from, in an offer that has no database.
// A snapshot knows the state from its floor to its cut, and a seed the logs of its coverage.
type BodyWitness struct {
	entry  index.Entry
	body   Body
	limits format.Limits
	steps  steps // nil until the body has been read
}

// WitnessOf returns the witness of an entry of a site.
func WitnessOf(site Site, entry index.Entry, limits format.Limits) *BodyWitness {
	return &BodyWitness{entry: entry, body: BodyOf(site, entry.Body(), entry.ContentHash()), limits: limits}
}

// Digest returns the digest of the body's rows or events. It reads the body once at most.
func (w *BodyWitness) Digest(ctx context.Context) (string, error) {
	if w.entry.Digest != "" {
		return w.entry.Digest, nil
	}
	err := w.read(ctx)
	return w.steps.digest(), err
}

func (w *BodyWitness) read(ctx context.Context) (err error) {
	if w.steps == nil {
		w.steps, err = readSteps(ctx, w.body, w.entry.IsSeed, w.limits)
	}
	return err
}

// Compare implements [index.Witness].
func (w *BodyWitness) Compare(ctx context.Context, site index.Source, entry index.Entry) error {
	published := entry.Revision()
	if !w.reaches(published) {
		const problem = "the entry of %s at cut %d was not compared: this run has no database, and its body does not reach there"
		return format.Refuse(index.NotCompared, problem, published, published.Cut)
	}
	if published.Digest == "" {
		var err error
		body := BodyOf(site, published.Body, published.ContentHash)
		published.Digest, err = RevisionDigest(ctx, body, published, w.limits)
		if IsUnsound(err) {
			return format.Refuse(index.NotCompared, "the entry was not compared, since its body is not sound: %v", err)
		}
		if err != nil {
			return err
		}
	}
	verdicts, err := w.Judge(ctx, []index.Revision{published})
	if err != nil || verdicts[0] == index.Agrees {
		return err
	}
	const problem = "at block %d the published body %s of %s differs from the offered body %s"
	theirs, ours := format.Short(published.ContentHash), format.Short(w.entry.ContentHash())
	return format.Refuse(index.Contradicts, problem, published.Cut, theirs, published, ours).
		Suggest("One of the two is wrong. If it is the published one, publish a good state with --correct.").
		With("cut", w.entry.Cut()).
		With("publishedCut", published.Cut)
}

func (w *BodyWitness) reaches(r index.Revision) bool {
	if w.entry.IsSeed {
		return w.entry.Seed.Coverage.FromBlock <= r.FromBlock && r.Cut <= w.entry.Cut()
	}
	return w.entry.Snapshot.Floor <= r.Cut && r.Cut <= w.entry.Cut()
}

// Judge implements [index.Witness].
func (w *BodyWitness) Judge(ctx context.Context, revisions []index.Revision) ([]index.Verdict, error) {
	verdicts := make([]index.Verdict, len(revisions))
	for i, r := range revisions {
		if r.Digest == "" || !w.reaches(r) {
			continue
		}
		if err := w.read(ctx); err != nil {
			return nil, err
		}
		ours := w.steps.at(r.Cut)
		if w.entry.IsSeed {
			ours.sum = ours.sum.Minus(w.steps.at(r.FromBlock - 1).sum)
		}
		verdicts[i] = index.Differs
		if ours.sum.String() == r.Digest && (r.BlockHash == "" || r.BlockHash == ours.blockHash) {
			verdicts[i] = index.Agrees
		}
	}
	return verdicts, nil
}
