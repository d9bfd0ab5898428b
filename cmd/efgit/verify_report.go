package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/audit"
	"github.com/efgit/efgit/internal/job/check"
	"github.com/efgit/efgit/internal/job/published"
	"github.com/efgit/efgit/verify"
)

// A checkReport is the JSON of one location: its report, or else its problem. The first also holds the others'.
type checkReport struct {
	OK bool `json:"ok"` // of the first, only if the others are too
	*check.Report
	*problem
	Repo    string        `json:"repo,omitempty"`
	Dir     string        `json:"dir,omitempty"`
	URL     string        `json:"url,omitempty"`
	Mirrors []checkReport `json:"mirrors,omitempty"`
}

// reportChecks ends with the exit code of the first location that is not sound.
func reportChecks(c *console, locations []published.Location, checked []*check.Report) error {
	if len(checked) == 1 && checked[0].Err != nil {
		return checked[0].Err
	}
	reports := make([]checkReport, len(checked))
	exitCode := exitDone
	for i, at := range locations {
		r := &reports[i]
		if len(locations) > 1 {
			r.Dir, r.URL = at.Dir, verify.Printable(at.URL)
			if r.Dir == "" && r.URL == "" {
				r.Repo = verify.Printable(at.Branch.Repo)
			}
		}
		exitCode = cmp.Or(exitCode, r.print(c, checked[i], i > 0))
	}
	first := reports[0]
	first.OK, first.Mirrors = exitCode == exitDone, reports[1:]
	if err := c.emit(first); err != nil {
		return err
	}
	return reported(exitCode)
}

// print completes the report, tells people of it, and returns its exit code.
func (r *checkReport) print(c *console, checked *check.Report, isMirror bool) int {
	var where string
	if name := cmp.Or(r.Repo, r.Dir, r.URL); name != "" {
		where = name + ": "
	}
	if checked.Err != nil {
		r.problem = new(problemOf(checked.Err))
		told := *r.problem
		told.Message = where + told.Message
		c.explain(told)
		return r.exitCode()
	}
	r.Report, r.OK = checked, len(checked.Faults) == 0
	hidden := printSome(r.Warnings, func(w verify.Fault) { c.warnf("%s%s", where, w) })
	hidden += printSome(r.Faults, func(f verify.Fault) { c.printf("fault: %s", f) })
	if hidden > 0 {
		c.printf("and %d more, which --json lists", hidden)
	}
	printVerdict(c, r.Report)
	for _, history := range r.Histories {
		if isMirror {
			history.Rollback = "" // a mirror that is rolled back alone stops every run on the first repository
		}
		printHistory(c, history)
	}
	if r.BodiesSkipped {
		c.printf("no body was read; `efgit verify --db` without --history names rows that differ")
	}
	if !r.OK {
		return exitFaults
	}
	return exitDone
}

// printSome shows only the first of many with one reason. A wiped branch has one for each body that it held.
func printSome(faults []verify.Fault, show func(verify.Fault)) (hidden int) {
	const mostOfAReason = 10
	counts := map[string]int{}
	for _, f := range faults {
		counts[f.Reason]++
		if counts[f.Reason] <= mostOfAReason {
			show(f)
		} else {
			hidden++
		}
	}
	return hidden
}

func printVerdict(c *console, r *check.Report) {
	if len(r.Faults) > 0 {
		c.printf("%s has %s", r.Name, countText(len(r.Faults), "fault", ""))
		return
	}
	checked := []string{countText(r.Snapshots, "snapshot", ""), countText(r.Seeds, "seed", "")}
	if r.Bundles > 0 {
		checked = append(checked, countText(r.Bundles, "bundle", ""))
	}
	if r.Commits > 0 {
		checked = append(checked, countText(r.Commits, "commit", ""))
	}
	c.printf("ok: %s is sound (%s)", r.Name, strings.Join(checked, ", "))
	for _, generation := range r.Compared {
		c.printf("ok: generation %s has the database's rows", generation)
	}
}

func printHistory(c *console, h check.History) {
	printCourse(c, "snapshots of generation "+h.Generation, h.Snapshots)
	printCourse(c, "seeds of its stream", h.Seeds)
	const correct = "publish from this database with `efgit publish --correct`, which withdraws what differs"
	switch {
	case h.Rollback != "":
		c.printf("next, go back to the last good snapshot:\n  %s\nor %s", h.Rollback, correct)
	case h.IsWrong():
		c.printf("next, %s", correct)
	}
}

func printCourse(c *console, what string, course audit.Course) {
	if course == (audit.Course{}) {
		return
	}
	c.printf("%s: %d agree with the database, %d differ, %d not compared, %d withdrawn",
		what, course.Agree, course.Differ, course.NotCompared, course.Withdrawn)
	if course.FirstWrong != nil {
		c.printf("  last good:   %s\n  first wrong: %s", markText(course.LastGood), markText(course.FirstWrong))
	}
}

func markText(m *index.Revision) string {
	if m == nil {
		return "none is known"
	}
	return fmt.Sprintf("%s, commit %s, cut %d", timeText(m.Time), format.Short(m.Commit), m.Cut)
}
