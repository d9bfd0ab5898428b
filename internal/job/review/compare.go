package review

import (
	"context"
	"errors"
	"io"
	"io/fs"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/job/history"
	"github.com/efgit/efgit/internal/job/published"
	"github.com/efgit/efgit/internal/ledger"
	"github.com/efgit/efgit/internal/tool/excerpt"
	"github.com/efgit/efgit/produce"
	"github.com/efgit/efgit/verify"
)

// Why a comparison has no difference.
const (
	productionUnreadable = "Production could not be read, so there is no comparison."
	productionEmpty      = "Production has no snapshot to compare with."
	comparisonFailed     = "The comparison failed: "
	seedOnly             = "This processor has no snapshot, so there are no rows to compare. " +
		"An app can fold the seed in the browser, if the stream has one."
)

// longestFailure is how many characters of an error a comparison keeps.
const longestFailure = 500

// compare fills in c, which knows only the head, from production as a tip has it, and returns the baseline's entry.
// A preview is worth having without a difference, so most of what can go wrong only becomes c.Why.
func (r *run) compare(ctx context.Context, tip *gitlayout.Tip, c *Comparison) (baseline index.Snapshot, err error) {
	production, err := published.ReadCatalog(ctx, tip.Site(""), r.Limits)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		production = &published.Catalog{Site: tip.Site(""), Index: index.New(), Ledger: ledger.New()}
	case format.Reason(err) != "" && r.Against == "":
		r.Warn("production's " + format.Explain(err).Problem)
		return baseline, nil
	case err != nil:
		return baseline, err
	}
	// Without a name, Pick takes the generation that was published last.
	name := r.Against
	if _, labelled := production.Index.Snapshot(production.Ledger.Labels[r.BaseRef]); name == "" && labelled {
		name = r.BaseRef
	}
	generation, baseline, err := production.Pick(name)
	if err == nil {
		c.Baseline = new(sideOf(production, generation, baseline))
		c.Baseline.Body = baseline.Body
	} else if name != "" {
		return baseline, err
	}

	head, headBody, err := r.headSnapshot(ctx, production)
	if err != nil {
		return baseline, err
	}
	if head.ContentHash == "" {
		c.Why = seedOnly
		return baseline, nil
	}
	c.Head = sideOf(production, r.head.Generation, head)
	if c.Baseline == nil {
		c.Why = productionEmpty
		return baseline, nil
	}
	if earlier, entry := r.earlier(ctx, tip, production, c); earlier != nil {
		*c = *earlier
		return entry, nil
	}
	return baseline, r.setDifference(ctx, c, production.Body(baseline), headBody)
}

// headSnapshot returns the snapshot that the run offers, or else the one that it borrows from production, if any.
func (r *run) headSnapshot(ctx context.Context, production *published.Catalog) (index.Snapshot, verify.Body, error) {
	for _, offer := range r.Prepared.Offer.Snapshots {
		if offer.Generation == r.head.Generation {
			file, err := offer.Make(ctx)
			offer.Entry.ContentHash = index.HashOf(file.Path)
			open := func(context.Context) (io.ReadCloser, error) { return file.Open() }
			return offer.Entry, verify.Body{Open: open}, err
		}
	}
	entry, _ := production.Index.Snapshot(r.head.Generation)
	return entry, production.Body(entry), nil
}

func sideOf(production *published.Catalog, generation string, entry index.Snapshot) Side {
	return Side{
		Generation:  generation,
		Stream:      entry.Stream,
		Processor:   entry.Processor,
		ContentHash: entry.ContentHash,
		Floor:       entry.Floor,
		Cut:         entry.Cut,
		Labels:      history.LabelsOf(generation, production.Ledger.Labels),
	}
}

// earlier returns the preview's comparison and its baseline, if that shows the same code's effect on the same
// snapshot as now would. So a job that is run again changes nothing, even after production has moved on.
func (r *run) earlier(
	ctx context.Context, tip *gitlayout.Tip, production *published.Catalog, now *Comparison,
) (_ *Comparison, baseline index.Snapshot) {
	site := tip.Site(r.Preview.Name)
	c, err := LoadComparison(ctx, site, r.Limits)
	if err != nil || c == nil || c.Baseline == nil || c.Difference == nil || !c.Difference.SameBlock {
		return nil, baseline
	}
	was := index.Revision{Generation: c.Baseline.Generation, Cut: c.Baseline.Cut, ContentHash: c.Baseline.ContentHash}
	sameHead := c.Head.ContentHash == now.Head.ContentHash && c.Head.Generation == now.Head.Generation
	if !sameHead || was.Generation != now.Baseline.Generation {
		return nil, baseline
	}
	l, err := ledger.Load(ctx, site, r.Limits)
	if err != nil || l.Preview == nil || l.Preview.Baseline == nil {
		return nil, baseline
	}
	if withdrawn, err := production.Ledger.State(ctx, nil).IsWithdrawn(was); err != nil || withdrawn {
		return nil, baseline
	}
	return c, l.Preview.Baseline.Entry
}

func (r *run) setDifference(ctx context.Context, c *Comparison, baselineBody, headBody verify.Body) error {
	difference, err := r.difference(ctx, *c.Baseline, baselineBody, headBody)
	if errors.Is(err, produce.ErrMoved) || ctx.Err() != nil {
		return errors.Join(err, ctx.Err())
	}
	if err != nil {
		r.Warn("cannot compare with production: " + err.Error())
		c.Why = comparisonFailed + excerpt.Start(r.Redact(format.Explain(err).Problem), longestFailure)
		return nil
	}
	for _, entity := range difference.Entities {
		for i, row := range entity.Examples {
			entity.Examples[i] = shortened(row, longestValue)
		}
	}
	c.Difference, c.Why = difference, ""
	return nil
}

// difference compares at one block if it can, so that what differs is the code's doing and not the chain's.
func (r *run) difference(
	ctx context.Context,
	baseline Side,
	baselineBody, headBody verify.Body,
) (*verify.Difference, error) {
	diff := func(a, b verify.Body) (*verify.Difference, error) {
		return verify.Diff(ctx, a, b, mostRecorded, r.Limits)
	}
	plan := r.Prepared.Plan
	if plan == nil || baseline.Cut == plan.Cut {
		return diff(baselineBody, headBody)
	}

	headAtBaselinesCut := func(ctx context.Context, w io.Writer) error { return plan.WriteAsOf(ctx, w, baseline.Cut) }
	difference, err := diff(baselineBody, verify.Body{Open: verify.Piped(headAtBaselinesCut)})
	if err == nil || errors.Is(err, produce.ErrMoved) {
		return difference, err
	}
	problem := format.Explain(err).Problem

	// A pull request's copy of production's database is often behind it, and then holds both generations.
	baselineAtHeadsCut := func(ctx context.Context, w io.Writer) error {
		db, err := produce.Open(ctx, r.Input.DB)
		if err != nil {
			return err
		}
		defer db.Close()
		at := produce.AsOf{Indexer: plan.Indexer, Generation: baseline.Generation, Block: plan.Cut}
		return db.WriteAsOf(ctx, w, at)
	}
	difference, err = diff(verify.Body{Open: verify.Piped(baselineAtHeadsCut)}, headBody)
	if err == nil || errors.Is(err, produce.ErrMoved) {
		return difference, err
	}
	r.Note("the database cannot be read at production's cut: " + problem)
	return diff(baselineBody, headBody)
}
