package main

import (
	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
)

// print writes the report. That of a database has etherfold's lines, so that scripts written for those keep working.
func (r *publishReport) print(c *console) {
	if r.result == nil {
		c.explain(r.problem)
		return
	}
	r.printHeadline(c)
	for _, m := range r.result.Snapshots {
		r.printSnapshot(c, m)
	}
	for _, m := range r.result.Seeds {
		r.printSeed(c, m)
	}
	for _, bundle := range r.result.Bundles {
		c.printf("bundle: %s%s", r.pathOf(bundle.Path), alreadyThere(bundle))
	}
	if len(r.result.Page) > 0 {
		c.printf("page: %s", r.pathOf("index.html"))
	}
	for _, label := range r.Labels {
		c.printf("label: %s", label)
	}
	r.printCorrection(c)
	c.printf("index: %s", r.Index)
	if r.Commit != "" {
		c.printf("commit: %s", r.Commit)
	}
}

func (r *publishReport) printHeadline(c *console) {
	what := countText(len(r.result.Snapshots), "snapshot", "") + " and " + countText(len(r.result.Seeds), "seed", "")
	if r.plan != nil {
		what = "the canonical generation " + r.plan.Generation
	}
	switch {
	case r.result.Outcome == index.Skipped:
		c.printf("%s publish: skipped %s: %s.", r.tool, what, r.Message)
	case r.result.Outcome == index.Unchanged:
		c.printf("%s publish: unchanged: %s has nothing to gain from %s.", r.tool, r.target, what)
	case r.DryRun:
		c.printf("%s publish: dry run: would publish %s into %s.", r.tool, what, r.target)
	default:
		c.printf("%s publish: PUBLISHED %s into %s.", r.tool, what, r.target)
	}
}

func (r *publishReport) printSnapshot(c *console, m index.Merged[index.Snapshot]) {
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
	r.printBody(c, m.Body, m.Entry.ContentHash)
}

func (r *publishReport) printSeed(c *console, m index.Merged[index.Seed]) {
	if m.Why != "" {
		c.printf("seed %s: %s", m.Outcome, m.Why)
		return
	}
	r.printBody(c, m.Body, m.Entry.ContentHash)
	c.printf("seed: %s\n  streamDigest: %s", r.pathOf(m.Body.Path), m.Key)
	c.printf("  coverage: %d -> %d", m.Entry.Coverage.FromBlock, m.Entry.Coverage.ToBlock)
	c.printf("  events: %d\n  contentHash: %s", m.Entry.Events, m.Entry.ContentHash)
}

func (r *publishReport) printBody(c *console, body index.Placed, contentHash string) {
	c.printf("body: %s%s\n  contentHash: %s", r.pathOf(body.Path), alreadyThere(body), contentHash)
}

func alreadyThere(body index.Placed) string {
	if body.Existed {
		return " (already there, left as it was)"
	}
	return ""
}

func (r *publishReport) printAsMirror(c *console) {
	switch {
	case r.result == nil:
		c.printf("mirror: %s: %s (%s)", r.target, r.Outcome, r.Reason)
		p := r.problem
		p.Message = "mirror " + r.target + ": " + p.Message
		c.explain(p)
	case r.Commit != "":
		c.printf("mirror: %s: %s, commit %s", r.target, r.Outcome, r.Commit)
		r.printCorrection(c)
	case r.DryRun && r.result.Outcome == index.Published:
		c.printf("mirror: %s: would be published", r.target)
	default:
		c.printf("mirror: %s: %s", r.target, r.Outcome)
	}
}

func (r *publishReport) printCorrection(c *console) {
	if r.Correction == nil {
		return
	}
	if r.Correction.Released {
		c.printf("hold: ended")
	}
	if len(r.Correction.Withdrawn) == 0 {
		c.printf("withdrawn: nothing")
	}
	printRevisions(c, "withdrawn", r.Correction.Withdrawn)
	printRevisions(c, "not compared", r.Correction.NotCompared)
}

// printRevisions lists the first few. --json has them all.
func printRevisions(c *console, heading string, revisions []index.Revision) {
	const shown = 20
	for _, revision := range revisions[:min(len(revisions), shown)] {
		kind := "snapshot"
		if revision.Generation == "" {
			kind = "seed"
		}
		c.printf("%s: the %s %s at cut %d, of commit %s (%s)", heading, kind,
			format.Short(revision.ContentHash), revision.Cut, format.Short(revision.Commit), timeText(revision.Time))
	}
	if len(revisions) > shown {
		c.printf("%s: %d more, which --json lists", heading, len(revisions)-shown)
	}
}
