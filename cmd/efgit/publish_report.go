package main

import (
	"cmp"
	"context"
	"slices"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/job/publish"
	"github.com/efgit/efgit/produce"
)

// idleReason means that --skip-idle skipped the run, since the database records no change and the entry is young.
const idleReason = "idle"

// A publishReport is what became of one run at one target.
type publishReport struct {
	problem
	Generation string          `json:"generation,omitempty"`
	Snapshot   *index.Snapshot `json:"snapshot,omitempty"`
	Seed       *index.Seed     `json:"seed,omitempty"`
	Commit     string          `json:"commit,omitempty"`
	Repo       string          `json:"repo,omitempty"`
	Index      string          `json:"index,omitempty"`
	DryRun     bool            `json:"dryRun,omitempty"`
	Served     bool            `json:"served,omitempty"`
	Entries    []entryOutcome  `json:"entries,omitempty"`

	// Compared says that this run found the database to agree with the entry that was there.
	Compared   bool              `json:"compared"`
	Labels     []string          `json:"labels,omitempty"`
	Correction *index.Correction `json:"correction,omitempty"`
	Warnings   []format.Warning  `json:"warnings,omitempty"`

	Preview string           `json:"preview,omitempty"`
	URL     string           `json:"url,omitempty"`     // of a preview's index
	Comment string           `json:"comment,omitempty"` // the URL of a preview's comment
	Mirrors []*publishReport `json:"mirrors,omitempty"`

	plan   *produce.Plan // nil if there was no database
	result *index.Result // nil after a refusal or a failure
	target string
	// onlySigned says that the run changed a signature, and nothing else.
	onlySigned bool
}

// An entryOutcome is what became of one offered entry. A seed's has no generation.
type entryOutcome struct {
	Generation string        `json:"generation,omitempty"`
	Stream     string        `json:"stream"`
	Outcome    index.Outcome `json:"outcome"`
	Message    string        `json:"message,omitempty"`
}

func newPublishReports(prepared publish.Prepared, targets []publish.Target, dryRun bool) []*publishReport {
	reports := make([]*publishReport, len(targets))
	for i, target := range targets {
		reports[i] = newPublishReport(prepared, target, dryRun)
	}
	return reports
}

func newPublishReport(prepared publish.Prepared, target publish.Target, dryRun bool) *publishReport {
	r := &publishReport{Repo: target.Repo, DryRun: dryRun, Warnings: target.Warnings}
	r.plan, r.target = prepared.Plan, target.Name
	if len(prepared.Offer.Snapshots) == 1 {
		r.Generation = prepared.Offer.Snapshots[0].Generation
	}
	if target.Err != nil {
		r.problem = problemOf(target.Err)
		return r
	}
	r.Commit, r.Index, r.Correction = target.Value.Commit, target.Value.Index, target.Value.Correction
	r.onlySigned = target.Value.Event.Action == gitlayout.ActionSign
	r.setResult(target.Value.Result)
	return r
}

func (r *publishReport) setResult(result *index.Result) {
	r.result, r.Outcome = result, string(result.Outcome)
	if result.Outcome == index.Skipped {
		r.Reason, r.Message = idleReason, result.Snapshots[0].Why
	}
	// Of several entries, the members for one name the last that was published.
	for _, m := range result.Snapshots {
		r.Entries = append(r.Entries, entryOutcome{m.Key, m.Entry.Stream, m.Outcome, m.Why})
		if r.Snapshot == nil || m.Outcome == index.Published {
			r.Generation, r.Snapshot, r.Compared = m.Key, &m.Entry, m.Compared
		}
	}
	for _, m := range result.Seeds {
		r.Entries = append(r.Entries, entryOutcome{"", m.Key, m.Outcome, m.Why})
		if r.Seed == nil || m.Outcome == index.Published {
			r.Seed = &m.Entry
		}
	}
}

// report prints what became of the first target and of its mirrors, waits for the host if asked, and gives the exit code.
func (f *publishFlags) report(ctx context.Context, c *console, reports []*publishReport) error {
	first := reports[0]
	first.Mirrors = reports[1:]
	if first.plan != nil {
		first.Warnings = slices.Concat(first.plan.Warnings(), first.Warnings)
	}
	code, committed := exitDone, false
	for _, r := range reports {
		for _, warning := range r.Warnings {
			printWarning(c, warning)
		}
		if r == first {
			r.print(c)
		} else {
			r.printAsMirror(c)
		}
		if r.result == nil {
			code = cmp.Or(code, r.exitCode())
		}
		committed = committed || r.Commit != ""
	}
	for i, r := range reports {
		// A single site is the first target's.
		if r.result != nil && !f.DryRun && (len(f.Served) > 1 || len(f.Served) == 1 && r == first) {
			code = cmp.Or(code, f.waitFor(ctx, c, r, i, len(reports)))
		}
	}
	if err := c.emit(first); err != nil {
		return err
	}
	return exitAfter(code, committed)
}

// waitFor waits until each site of one of the targets serves what that was given, and returns the exit code.
func (f *publishFlags) waitFor(ctx context.Context, c *console, r *publishReport, target, targets int) (code int) {
	wait := publish.Wait{Repo: f.readOptions(c, "", f.limits()), Preview: r.Preview, Result: r.result}
	if repos, err := withMirrors(c, wait.Repo, f.Repo); err == nil { // with --out there are none
		wait.Repo = repos[target]
	}
	for _, url := range f.sitesOf(target, targets) {
		wait.URL = url
		if _, _, err := f.wait(ctx, c, wait); err != nil {
			p := problemOf(err)
			c.explain(p)
			r.Reason, r.Message, r.Fix = p.Reason, p.Message, p.Fix
			code = cmp.Or(code, p.exitCode())
		}
	}
	r.Served = code == exitDone
	return code
}

func printWarning(c *console, warning format.Warning) {
	c.noteReason("warning: "+warning.Reason, warning.Reason, warning.Message)
}
