package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/identity"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/verify"
)

type verifyCmd struct {
	MaxAge     duration `placeholder:"DURATION" help:"Fault if the newest entry, or that of -p or --generation, is older."`
	Processor  string   `short:"p" placeholder:"BUNDLE" help:"This processor must have an entry, which declares what it does."`
	Generation string   `var:"-" placeholder:"DIGEST" help:"This generation must have an entry."`
	DB         string   `name:"db" var:"-" placeholder:"URL" help:"Also compare the published rows with this database's."`
	historyFlags
	sourceFlags
	clockFlag
}

func (verifyCmd) Help() string {
	return `Each body that the index names must be there, hash to its name, agree with its entry, and replay. All faults are reported, with exit 4.

Example:

	efgit verify
	efgit verify --url https://game.example/publication.json --max-age 15h
	efgit verify --history --db game.db`
}

// A verdict is what verify found.
type verdict struct {
	OK        bool      `json:"ok"`
	Faults    []finding `json:"faults"`
	Warnings  []finding `json:"warnings"`
	Snapshots int       `json:"snapshots"`
	Seeds     int       `json:"seeds"`
	Bundles   int       `json:"bundles"`
	Commits   int       `json:"commits,omitempty"`  // that --history checked
	Compared  []string  `json:"compared,omitempty"` // the generations that --db checked
	Commit    string    `json:"commit,omitempty"`   // the tip, for the next --since
}

type finding struct {
	verify.Fault
	Commit     string `json:"commit,omitempty"`
	RepairedBy string `json:"repairedBy,omitempty"`
}

func (v *verdict) fault(reason, path, problem string, args ...any) {
	v.Faults = append(
		v.Faults,
		finding{Fault: verify.Fault{Reason: reason, Path: path, Message: fmt.Sprintf(problem, args...)}},
	)
}

func (v *verdict) warn(reason, message string) {
	if w := (finding{Fault: verify.Fault{Reason: reason, Path: index.FileName, Message: message}}); !slices.Contains(
		v.Warnings,
		w,
	) {
		v.Warnings = append(v.Warnings, w)
	}
}

func (cmd *verifyCmd) Run(ctx context.Context, c *console) error {
	bundle, err := readBundle(cmd.Processor)
	if err != nil {
		return err
	}
	v := &verdict{Faults: []finding{}, Warnings: []finding{}}
	location := cmd.location(c)
	location.Fetcher.Warn = func(text string) { v.warn("host-headers", text) }
	p, err := location.Open(ctx)
	if err != nil {
		return err
	}
	defer p.Close()
	s := &source{p, p.Name, p.Branch, p.Tip}
	if err := cmd.checkHistory(ctx, s, v); err != nil {
		return err
	}
	if err := cmd.checkTip(ctx, c, s, bundle, v); err != nil {
		return err
	}
	v.OK = len(v.Faults) == 0
	v.print(c, s.name)
	if err := c.emit(v); err != nil || v.OK {
		return err
	}
	return reported(exitFaults)
}

func (cmd *verifyCmd) checkTip(ctx context.Context, c *console, s *source, bundle []byte, v *verdict) error {
	site, err := s.site(cmd.Preview)
	if err != nil {
		return err
	}
	report, err := verify.Publication(
		ctx,
		site,
		verify.Options{Limits: cmd.limits(), Bundle: bundle, StoredBundles: cmd.URL == ""},
	)
	if err != nil {
		return err
	}
	for _, f := range report.Faults {
		v.Faults = append(v.Faults, finding{Fault: f})
	}
	if s.tip != nil {
		v.Commit = s.tip.Commit()
	}
	if err := cmd.checkDamage(ctx, s, v); err != nil || report.Index == nil {
		return err
	}
	v.Snapshots, v.Bundles = len(generationsOf(report.Index, "")), report.Bundles
	v.Seeds = len(report.Index.Bodies()) - v.Snapshots
	chosen := cmd.choose(report.Index, bundle, v)
	if cmd.DB == "" {
		return nil
	}
	return cmd.compareWithDatabase(ctx, c, site, chosen, bundle, v)
}

// checkDamage finds what no index can show of itself: that it once had more.
func (cmd *verifyCmd) checkDamage(ctx context.Context, s *source, v *verdict) error {
	if s.tip == nil || cmd.Preview != "" || cmd.History || len(v.Faults) > 0 {
		return nil
	}
	err := s.tip.CheckUndamaged(ctx)
	if p := format.Reason(err); p != "" {
		v.fault(p, index.FileName, "%s. %s", problemOf(err).Message, problemOf(err).Fix)
		return nil
	}
	return err
}

// choose returns the entries that -p and --generation select, and checks the age of the newest.
func (cmd *verifyCmd) choose(ix *index.Index, bundle []byte, v *verdict) *index.Index {
	chosen, wanted := index.New(), "at all"
	processor := identity.Processor(bundle)
	for _, generation := range generationsOf(ix, cmd.Generation) {
		if e, _ := ix.Snapshot(generation); bundle == nil || e.Processor == processor {
			chosen.SetSnapshot(generation, e)
		}
	}
	if cmd.Generation != "" {
		wanted = "for generation " + cmd.Generation
	} else if bundle != nil {
		wanted = "for processor " + processor
	}
	generation, newest, err := pickGeneration(chosen, "")
	switch age, limit := cmd.now().Sub(newest.Saved()), time.Duration(cmd.MaxAge); {
	case err != nil && (limit > 0 || wanted != "at all"):
		v.fault(verify.NoEntry, index.FileName, "the index has no entry %s", wanted)
	case err == nil && limit > 0 && age > limit:
		v.fault(
			"stale",
			index.FileName,
			"generation %s was last published at %s, more than %s ago",
			generation,
			newest.SavedAt,
			spanText(limit),
		)
	}
	return chosen
}

// shown is how many findings people see. A wiped branch has one for each body that it held.
const shown = 50

func (v *verdict) print(c *console, name string) {
	for _, w := range v.Warnings[:min(len(v.Warnings), shown)] {
		c.warnf("%s", w)
	}
	for _, f := range v.Faults[:min(len(v.Faults), shown)] {
		c.printf("fault: %s", f)
	}
	if more := max(len(v.Faults)-shown, 0) + max(len(v.Warnings)-shown, 0); more > 0 {
		c.printf("and %d more, which --json lists", more)
	}
	if !v.OK {
		c.printf("%s has %s", name, countText(len(v.Faults), "fault", ""))
		return
	}
	checked := []string{countText(v.Snapshots, "snapshot", ""), countText(v.Seeds, "seed", "")}
	if v.Bundles > 0 {
		checked = append(checked, countText(v.Bundles, "bundle", ""))
	}
	if v.Commits > 0 {
		checked = append(checked, countText(v.Commits, "commit", ""))
	}
	c.printf("ok: %s is sound (%s)", name, strings.Join(checked, ", "))
	for _, generation := range v.Compared {
		c.printf("ok: generation %s has the database's rows", generation)
	}
}

func (f finding) String() string {
	switch {
	case f.RepairedBy != "":
		return fmt.Sprintf(
			"%s: at commit %s, %s; commit %s repaired it",
			f.Reason,
			format.Short(f.Commit),
			f.Message,
			format.Short(f.RepairedBy),
		)
	case f.Commit != "":
		return fmt.Sprintf("%s: at commit %s, %s", f.Reason, format.Short(f.Commit), f.Message)
	case f.Path == index.FileName:
		return f.Reason + ": " + f.Message
	}
	return fmt.Sprintf("%s: %s: %s", f.Reason, f.Path, f.Message)
}
