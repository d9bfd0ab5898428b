package main

import (
	"path/filepath"

	"github.com/efgit/efgit/format/index"
)

// printAsEtherfold writes the lines of `etherfold publish`, which --out stands in for, so that its scripts keep working.
func (r *publishReport) printAsEtherfold(c *console) {
	r.printEtherfoldHeadline(c)
	for _, m := range r.result.Snapshots {
		r.printEtherfoldSnapshot(c, m)
	}
	for _, m := range r.result.Seeds {
		r.printEtherfoldSeed(c, m)
	}
	for _, bundle := range r.result.Bundles {
		c.printf("bundle: %s%s", r.pathOf(bundle.Path), alreadyThere(bundle))
	}
	if len(r.result.Page) > 0 {
		c.printf("page: %s", r.pathOf("index.html"))
	}
	r.printCorrection(c)
	c.printf("index: %s", r.Index)
}

func (r *publishReport) printEtherfoldHeadline(c *console) {
	what := r.countEntries()
	if r.plan != nil {
		what = "the canonical generation " + r.plan.Generation
	}
	if r.result.Outcome == index.Published && !r.DryRun {
		c.printf("etherfold publish: PUBLISHED %s into %s.", what, r.target)
	} else {
		c.printf("etherfold publish: %s.", r.headline(what))
	}
}

func (r *publishReport) printEtherfoldSnapshot(c *console, m index.Merged[index.Snapshot]) {
	c.printf("generation: %s\n  stream: %s\n  processor: %s", m.Key, m.Entry.Stream, m.Entry.Processor)
	if len(m.Siblings) > 0 {
		const text = "new processor: %s is the first of its generation here; " +
			"builds of the processors below keep their own last snapshots."
		c.printf(text, m.Entry.Processor)
	}
	for _, processor := range m.Siblings {
		c.printf("  held: %s", processor)
	}
	switch p := r.plan; {
	case m.Why != "":
		c.printf("%s: %s; the entry stays at cut %d", m.Outcome, m.Why, m.Entry.Cut)
		return
	case p != nil:
		c.printf("indexer: %s\ncut: %d (folded through %d, finality %d)", p.Indexer, p.Cut, p.Tip, p.Finality)
		c.printf("takenAt: %d (%s)\nhistory: %s (floor %d)", p.TakenAt.Number, p.TakenAt.Hash, p.History, p.Floor)
	default:
		c.printf("cut: %d\ntakenAt: %d (%s)", m.Entry.Cut, m.Entry.TakenAt.Number, m.Entry.TakenAt.Hash)
	}
	r.printEtherfoldBody(c, m.Body, m.Entry.ContentHash)
}

func (r *publishReport) printEtherfoldSeed(c *console, m index.Merged[index.Seed]) {
	if m.Why != "" {
		c.printf("seed %s: %s", m.Outcome, m.Why)
		return
	}
	r.printEtherfoldBody(c, m.Body, m.Entry.ContentHash)
	c.printf("seed: %s\n  streamDigest: %s", r.pathOf(m.Body.Path), m.Key)
	c.printf("  coverage: %d -> %d", m.Entry.Coverage.FromBlock, m.Entry.Coverage.ToBlock)
	c.printf("  events: %d\n  contentHash: %s", m.Entry.Events, m.Entry.ContentHash)
}

func (r *publishReport) printEtherfoldBody(c *console, body index.Placed, contentHash string) {
	c.printf("body: %s%s\n  contentHash: %s", r.pathOf(body.Path), alreadyThere(body), contentHash)
}

func alreadyThere(body index.Placed) string {
	if body.Existed {
		return " (already there, left as it was)"
	}
	return ""
}

// pathOf returns the place of a file that is beside the index.
func (r *publishReport) pathOf(file string) string { return filepath.Join(filepath.Dir(r.Index), file) }
