package review

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"slices"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/job/history"
	"github.com/efgit/efgit/internal/job/published"
	"github.com/efgit/efgit/internal/ledger"
	"github.com/efgit/efgit/internal/preview"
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

// A comparer makes the comparison of one push.
type comparer struct {
	*run
	production *published.Catalog
	comparison *Comparison
	baseline   index.Snapshot
}

// compare compares the head with production as a tip has it. A preview is worth having
// without a difference, so most of what can go wrong only becomes the comparison's Why.
func (r *run) compare(ctx context.Context, tip *gitlayout.Tip) (*Comparison, *preview.Review, error) {
	c := &comparer{run: r, comparison: r.uncompared()}
	err := c.compareAt(ctx, tip)
	if err != nil {
		return nil, nil, err
	}
	review := &preview.Review{Comparison: c.comparison.encode()}
	if c.comparison.Baseline != nil {
		review.Baseline, review.Entry = c.comparison.Baseline.Generation, c.baseline
	}
	return c.comparison, review, nil
}

// uncompared returns the comparison of a run that cannot read production.
func (r *run) uncompared() *Comparison {
	head := Side{Generation: r.head.Generation, Stream: r.head.Stream, Processor: r.head.Processor}
	return &Comparison{Head: head, Why: productionUnreadable}
}

func (c *comparer) compareAt(ctx context.Context, tip *gitlayout.Tip) (err error) {
	c.production, err = published.ReadCatalog(ctx, tip.Site(""), c.Limits)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		c.production = &published.Catalog{Site: tip.Site(""), Index: index.New(), Ledger: ledger.New()}
	case format.Reason(err) != "" && c.Against == "":
		c.Warn("production's " + format.Explain(err).Problem)
		return nil
	case err != nil:
		return err
	}
	if err := c.chooseBaseline(); err != nil {
		return err
	}
	headBody, err := c.describeHead(ctx)
	switch {
	case err != nil:
		return err
	case c.comparison.Head.ContentHash == "":
		c.comparison.Why = seedOnly
		return nil
	case c.comparison.Baseline == nil:
		c.comparison.Why = productionEmpty
		return nil
	case c.keepEarlier(ctx, tip):
		return nil
	}
	return c.setDifference(ctx, headBody)
}

// chooseBaseline takes the generation that was asked for, or else the one that
// has the label of the pull request's base, or else the one that was published last.
func (c *comparer) chooseBaseline() error {
	name := c.Against
	if _, labelled := c.production.Index.Snapshot(c.production.Ledger.Labels[c.BaseRef]); name == "" && labelled {
		name = c.BaseRef
	}
	generation, entry, err := c.production.Pick(name)
	if err != nil && name == "" {
		return nil //nolint:nilerr // production has no generation yet
	}
	if err != nil {
		return err
	}
	baseline := c.sideOf(generation, entry)
	baseline.Body = entry.Body
	c.comparison.Baseline, c.baseline = &baseline, entry
	return nil
}

// describeHead returns the snapshot that the run offers, or else the one that it borrows from production.
func (c *comparer) describeHead(ctx context.Context) (verify.Body, error) {
	generation := c.head.Generation
	offers := c.prepared.Offer.Snapshots
	at := slices.IndexFunc(offers, func(o index.SnapshotOffer) bool { return o.Generation == generation })
	if at < 0 {
		entry, found := c.production.Index.Snapshot(generation)
		if found {
			c.comparison.Head = c.sideOf(generation, entry)
		}
		return c.production.Body(entry), nil
	}
	file, err := offers[at].Make(ctx)
	if err != nil {
		return verify.Body{}, err
	}
	entry := offers[at].Entry
	_, entry.ContentHash, _ = index.ParseName(file.Path)
	c.comparison.Head = c.sideOf(generation, entry)
	return verify.Body{Open: func(context.Context) (io.ReadCloser, error) { return file.Open() }}, nil
}

func (c *comparer) sideOf(generation string, entry index.Snapshot) Side {
	return Side{
		Generation:  generation,
		Stream:      entry.Stream,
		Processor:   entry.Processor,
		ContentHash: entry.ContentHash,
		Floor:       entry.Floor,
		Cut:         entry.Cut,
		Labels:      history.LabelsOf(generation, c.production.Ledger.Labels),
	}
}

// keepEarlier takes over the preview's comparison if that shows the same code's effect on the same
// snapshot. So a job that is run again changes nothing, even after production has moved on.
func (c *comparer) keepEarlier(ctx context.Context, tip *gitlayout.Tip) bool {
	site := tip.Site(c.Preview.Name)
	earlier, err := LoadComparison(ctx, site, c.Limits)
	if err != nil || earlier == nil || earlier.Baseline == nil || earlier.Difference == nil {
		return false
	}
	now, was := c.comparison, earlier.Baseline
	samePair := earlier.Head.ContentHash == now.Head.ContentHash && earlier.Head.Generation == now.Head.Generation &&
		was.Generation == now.Baseline.Generation
	if !samePair || !earlier.Difference.SameBlock {
		return false
	}
	l, err := ledger.Load(ctx, site, c.Limits)
	if err != nil || l.Preview == nil || l.Preview.Baseline == nil {
		return false
	}
	baseline := index.Revision{Generation: was.Generation, Cut: was.Cut, ContentHash: was.ContentHash}
	withdrawn, err := c.production.Ledger.State(ctx, nil).IsWithdrawn(baseline)
	if err != nil || withdrawn {
		return false
	}
	c.comparison, c.baseline = earlier, l.Preview.Baseline.Entry
	return true
}

func (c *comparer) setDifference(ctx context.Context, headBody verify.Body) error {
	difference, err := c.difference(ctx, headBody)
	if errors.Is(err, produce.ErrMoved) || ctx.Err() != nil {
		return errors.Join(err, ctx.Err())
	}
	if err != nil {
		c.Warn("cannot compare with production: " + err.Error())
		c.comparison.Why = comparisonFailed + excerpt.Start(c.Redact(format.Explain(err).Problem), longestFailure)
		return nil
	}
	for _, entity := range difference.Entities {
		for i, row := range entity.Examples {
			entity.Examples[i] = shortened(row, longestValue)
		}
	}
	c.comparison.Difference, c.comparison.Why = difference, ""
	return nil
}

// difference compares at one block if it can, so that what differs is the code's doing and not the chain's.
func (c *comparer) difference(ctx context.Context, headBody verify.Body) (*verify.Difference, error) {
	diff := func(a, b verify.Body) (*verify.Difference, error) {
		return verify.Diff(ctx, a, b, mostRecorded, c.Limits)
	}
	baselineBody := c.production.Body(c.baseline)
	plan := c.prepared.Plan
	if plan == nil || c.baseline.Cut == plan.Cut {
		return diff(baselineBody, headBody)
	}

	headAtBaselinesCut := func(ctx context.Context, w io.Writer) error { return plan.WriteAsOf(ctx, w, c.baseline.Cut) }
	difference, err := diff(baselineBody, verify.Body{Open: verify.Piped(headAtBaselinesCut)})
	if err == nil || errors.Is(err, produce.ErrMoved) {
		return difference, err
	}
	problem := format.Explain(err).Problem

	// A pull request's copy of production's database is often behind it, and then holds both generations.
	difference, err = diff(verify.Body{Open: verify.Piped(c.writeBaselineAtHeadsCut)}, headBody)
	if err == nil || errors.Is(err, produce.ErrMoved) {
		return difference, err
	}
	c.Note("the database cannot be read at production's cut: " + problem)
	return diff(baselineBody, headBody)
}

func (c *comparer) writeBaselineAtHeadsCut(ctx context.Context, w io.Writer) error {
	db, err := produce.Open(ctx, c.Input.DB)
	if err != nil {
		return err
	}
	defer db.Close()
	plan := c.prepared.Plan
	at := produce.AsOf{Indexer: plan.Indexer, Generation: c.comparison.Baseline.Generation, Block: plan.Cut}
	return db.WriteAsOf(ctx, w, at)
}
