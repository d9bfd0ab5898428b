package inspect

import (
	"context"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/job/review"
	"github.com/efgit/efgit/verify"
)

// A Comparison is what changes from one snapshot to another.
type Comparison struct {
	A    string `json:"a"` // their names
	B    string `json:"b"`
	Same bool   `json:"same"` // in declarations and rows
	// The streams of the two. That of a body which was named by its file is not known.
	StreamA string `json:"streamA,omitempty"`
	StreamB string `json:"streamB,omitempty"`
	// Recorded is the preview whose latest push made this comparison; "" if it was made now, from two bodies.
	Recorded string `json:"recorded,omitempty"`
	*verify.Difference
}

// StreamsDiffer reports whether the two are known to be of different streams.
// An app on one cannot start from the other, however alike their rows are.
func (c *Comparison) StreamsDiffer() bool {
	return c.StreamA != "" && c.StreamB != "" && c.StreamA != c.StreamB
}

// Diff compares two snapshots, and keeps that many examples of each kind of change for each entity.
//
// For production and a preview, with no generation named, it gives the comparison that the preview's
// latest push published. That one stays true when production moves on, and is what the comment and the page show.
func (f *Finder) Diff(ctx context.Context, nameA, nameB string, examples int) (*Comparison, error) {
	c, err := f.recorded(ctx, nameA, nameB)
	if err != nil {
		return nil, err
	}
	if c == nil {
		return f.compare(ctx, nameA, nameB, examples)
	}
	for i, entity := range c.Entities {
		c.Entities[i].Examples = review.FirstOfEachKind(entity.Examples, examples)
	}
	return c, nil
}

func (f *Finder) compare(ctx context.Context, nameA, nameB string, examples int) (*Comparison, error) {
	a, err := f.Find(ctx, nameA)
	if err != nil {
		return nil, err
	}
	b, err := f.Find(ctx, nameB)
	if err != nil {
		return nil, err
	}
	d, err := verify.Diff(ctx, a.Body, b.Body, examples, f.limits())
	if err != nil {
		return nil, err
	}
	streamA, streamB := a.revision.Stream, b.revision.Stream
	return &Comparison{A: a.Name, B: b.Name, Same: d.Same(), StreamA: streamA, StreamB: streamB, Difference: d}, nil
}

// recorded returns nil unless the names are production's and a preview's, and that preview has a comparison.
func (f *Finder) recorded(ctx context.Context, nameA, nameB string) (*Comparison, error) {
	preview := nameB
	if nameB == production {
		preview = nameA
	}
	if (nameA == production) == (nameB == production) || f.isLocation(ctx, nameA) || f.isLocation(ctx, nameB) {
		return nil, nil
	}
	if err := f.open(ctx); err != nil || !hasPreview(ctx, f.publication, preview) {
		return nil, err
	}
	site, err := f.publication.Site(preview)
	if err != nil {
		return nil, err
	}
	stored, err := review.LoadComparison(ctx, site, f.limits())
	if err != nil || stored == nil {
		return nil, err
	}
	if stored.Difference == nil || stored.Baseline == nil {
		return nil, format.Refuse(index.NotCompared, "the latest push of %s was not compared: %s", preview, stored.Why).
			Suggest("`efgit diff production: %s:` compares the snapshots that the two have now.", preview)
	}
	c := &Comparison{
		A:          nameOf(stored.Baseline.Generation, production),
		B:          nameOf(stored.Head.Generation, preview),
		Same:       stored.Difference.Same(),
		StreamA:    stored.Baseline.Stream,
		StreamB:    stored.Head.Stream,
		Recorded:   preview,
		Difference: stored.Difference,
	}
	if nameB == production {
		return c, f.reverse(ctx, c, stored)
	}
	return c, nil
}

var opposite = map[string]string{"added": "removed", "removed": "added", "changed": "changed"}

// reverse turns a recorded comparison around. Its sentences about declarations cannot be, so they are made again.
func (f *Finder) reverse(ctx context.Context, c *Comparison, stored *review.Comparison) error {
	c.A, c.B = c.B, c.A
	c.StreamA, c.StreamB = c.StreamB, c.StreamA
	c.BlockA, c.BlockB = c.BlockB, c.BlockA
	for i := range c.Entities {
		e := &c.Entities[i]
		e.RowsA, e.RowsB = e.RowsB, e.RowsA
		e.Added, e.Removed = e.Removed, e.Added
		for j, row := range e.Examples {
			e.Examples[j].Change = opposite[row.Change]
			for k, field := range row.Fields {
				row.Fields[k].A, row.Fields[k].B = field.B, field.A
			}
		}
	}
	if len(c.Declarations) == 0 {
		return nil
	}
	// Every snapshot of a generation declares the same, so the present ones will do.
	now, err := f.compare(ctx, c.Recorded+":"+stored.Head.Generation, production+":"+stored.Baseline.Generation, 0)
	if err != nil {
		return err
	}
	c.Declarations = now.Declarations
	return nil
}
