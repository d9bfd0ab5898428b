package main

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
)

// print writes the few lines that a person reads. --json has the rest.
func (r *publishReport) print(c *console) {
	switch {
	case r.result == nil:
		c.explain(r.problem)
		return
	case r.Repo == "":
		r.printAsEtherfold(c)
		return
	}
	c.printf("%s", r.headline(r.subject()))
	for _, m := range r.result.Snapshots {
		r.printSnapshot(c, m)
	}
	for _, m := range r.result.Seeds {
		printSeed(c, m)
	}
	for _, bundle := range r.result.Bundles {
		if !bundle.Existed {
			c.printf("bundle: %s, %s", format.Short(index.HashOf(bundle.Path)), bytesText(bundle.Size))
		}
	}
	// The page's timeline changes with every publication, which is no news.
	if slices.ContainsFunc(r.result.Page, func(f index.File) bool { return f.Path == "index.html" }) {
		c.printf("page: %s", path.Join(path.Dir(r.Index), "index.html"))
	}
	r.printCorrection(c)
	if r.Commit != "" {
		c.printf("commit: %s", format.Short(r.Commit))
	}
}

func (r *publishReport) subject() string {
	what := r.countEntries()
	if r.plan != nil {
		what = "generation " + format.Short(r.plan.Generation)
	}
	if len(r.Labels) > 0 {
		what += " (" + strings.Join(r.Labels, ", ") + ")"
	}
	return what
}

func (r *publishReport) headline(what string) string {
	where := r.target
	if r.Preview != "" {
		where = "preview " + r.Preview + " on " + where
	}
	switch {
	case r.onlySigned && r.DryRun:
		return fmt.Sprintf("dry run: would sign %s on %s", what, where)
	case r.onlySigned:
		return fmt.Sprintf("signed %s on %s", what, where)
	case r.result.Outcome == index.Skipped:
		return fmt.Sprintf("skipped %s: %s", what, r.Message)
	case r.result.Outcome == index.Unchanged:
		return fmt.Sprintf("unchanged: %s has nothing to gain from %s", where, what)
	case r.DryRun:
		return fmt.Sprintf("dry run: would publish %s to %s", what, where)
	}
	return fmt.Sprintf("published %s to %s", what, where)
}

func (r *publishReport) countEntries() string {
	return countText(len(r.result.Snapshots), "snapshot", "") + " and " + countText(len(r.result.Seeds), "seed", "")
}

func (r *publishReport) printSnapshot(c *console, m index.Merged[index.Snapshot]) {
	name := "snapshot"
	if r.plan == nil {
		name += " of " + format.Short(m.Key)
	}
	switch {
	case r.result.Outcome == index.Skipped: // the headline has said why
	case m.Why != "":
		c.printf("%s %s: %s; the entry stays at cut %d", name, m.Outcome, m.Why, m.Entry.Cut)
	case m.Outcome == index.Published:
		c.printf("%s: %s, %s, at cut %d", name, format.Short(m.Entry.ContentHash), bytesText(m.Body.Size), m.Entry.Cut)
	default:
		c.printf("%s: %s, at cut %d, %s", name, format.Short(m.Entry.ContentHash), m.Entry.Cut, m.Outcome)
	}
	if len(m.Siblings) > 0 {
		const text = "new processor: %s; builds of earlier ones keep their own last snapshots"
		c.printf(text, format.Short(m.Entry.Processor))
	}
}

func printSeed(c *console, m index.Merged[index.Seed]) {
	hash, blocks := format.Short(m.Entry.ContentHash), m.Entry.Coverage
	switch {
	case m.Why != "":
		c.printf("seed %s: %s", m.Outcome, m.Why)
	case m.Outcome == index.Published:
		const text = "seed: %s, %s, %s of blocks %d to %d"
		events := countText(int(m.Entry.Events), "event", "")
		c.printf(text, hash, bytesText(m.Body.Size), events, blocks.FromBlock, blocks.ToBlock)
	default:
		c.printf("seed: %s, to block %d, %s", hash, blocks.ToBlock, m.Outcome)
	}
}

func (r *publishReport) printAsMirror(c *console) {
	switch {
	case r.result == nil:
		c.printf("mirror: %s: %s (%s)", r.target, r.Outcome, r.Reason)
		p := r.problem
		p.Message = "mirror " + r.target + ": " + p.Message
		c.explain(p)
	case r.Commit != "":
		c.printf("mirror: %s: %s, commit %s", r.target, r.Outcome, format.Short(r.Commit))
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
