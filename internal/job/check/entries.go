package check

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/identity"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/job/published"
	"github.com/efgit/efgit/internal/layout"
	"github.com/efgit/efgit/internal/ledger"
	"github.com/efgit/efgit/internal/publication"
	"github.com/efgit/efgit/verify"
)

// readLedgers reads the state. It returns the faults of the files that hold it,
// and those of entries that name a withdrawn body.
func (c *checker) readLedgers(ctx context.Context, site verify.Site, ix *index.Index) ([]Fault, error) {
	c.catalog = &published.Catalog{Site: site, Index: ix, Ledger: ledger.New()}
	own, err := ledger.Load(ctx, site, c.limits)
	if err != nil {
		return asFaults(layout.LedgerName, err)
	}
	c.catalog.Ledger, c.state = own, own.State(ctx, ix.Entries())
	production := c.state
	if c.Preview != "" {
		site, err := c.location.Site("")
		if err != nil {
			return nil, err
		}
		theirs, err := ledger.Load(ctx, site, c.limits)
		if err != nil {
			return asFaults(publication.ToProduction+layout.LedgerName, err)
		}
		production = theirs.State(ctx, nil)
	}
	if _, err := production.Withdrawals(); err != nil {
		return asFaults(layout.WithdrawnName, err)
	}
	c.production = production
	faults, err := c.checkManifests(ctx)
	return append(c.findWithdrawn(), faults...), err
}

// asFaults makes a fault of a refusal, and leaves a failure as it is.
func asFaults(path string, err error) ([]Fault, error) {
	if format.Reason(err) == "" {
		return nil, err
	}
	return []Fault{faultOf(path, err)}, nil
}

// findWithdrawn only warns of a preview, and of a seed as an earlier layout leaves it.
func (c *checker) findWithdrawn() (faults []Fault) {
	for _, e := range c.state.Entries() {
		switch {
		case !c.isWithdrawn(e):
		case c.Preview != "":
			c.warn(index.Withdrawn, e.Body(), "the preview's entry of %s is withdrawn. Publish it again.", e)
		case e.IsSeed && c.catalog.Ledger.Layout < ledger.Layout:
			const named = "%s is withdrawn, and the index still names it, so etherfold's own tabs install it. " +
				"The next write takes it out."
			c.warn(index.Withdrawn, e.Body(), named, e)
		default:
			const named = "the entry of %s names a withdrawn body. Run `efgit rollback` or `efgit publish --correct`."
			faults = append(faults, newFault(index.Withdrawn, e.Body(), named, e))
		}
	}
	return faults
}

func (c *checker) isWithdrawn(e index.Entry) bool {
	withdrawn, _ := c.production.IsWithdrawn(e.Revision()) // the list has been read
	return withdrawn
}

// choose returns the generations that the options select, which is all if they name none.
// Its faults are of what they name and the index lacks, or has only too old.
func (c *checker) choose() (chosen []string, faults []Fault) {
	for _, label := range c.Labels {
		if _, known := c.catalog.Ledger.Labels[label]; !known {
			faults = append(faults, c.unknownLabel(label))
			continue
		}
		generations := c.catalog.Generations(label)
		chosen = append(chosen, generations...)
		faults = append(faults, c.checkNewest(generations, "label "+label)...)
	}
	if len(c.Labels) == 0 || c.Generation != "" || c.Bundle != nil {
		generations, wanted := c.matching()
		chosen = append(chosen, generations...)
		faults = append(faults, c.checkNewest(generations, wanted)...)
	}
	slices.Sort(chosen)
	return slices.Compact(chosen), faults
}

func (c *checker) unknownLabel(label string) Fault {
	known := strings.Join(slices.Sorted(maps.Keys(c.catalog.Ledger.Labels)), ", ")
	if known == "" {
		const none = "there is no label %s, nor any other. `efgit publish --label` sets one."
		return newFault(verify.NoEntry, index.FileName, none, label)
	}
	return newFault(verify.NoEntry, index.FileName, "there is no label %s, only: %s", label, known)
}

// matching returns the generations that fit both Generation and Bundle, and what to call them; "" if neither is given.
func (c *checker) matching() (generations []string, wanted string) {
	generations = c.catalog.Generations(c.Generation)
	if c.Bundle != nil {
		processor := identity.Processor(c.Bundle)
		wanted = "processor " + processor
		generations = slices.DeleteFunc(generations, func(generation string) bool {
			return c.entry(generation).Processor != processor
		})
	}
	if c.Generation != "" {
		wanted = "generation " + c.Generation
	}
	return generations, wanted
}

func (c *checker) entry(generation string) index.Snapshot {
	e, _ := c.catalog.Index.Snapshot(generation)
	return e
}

// compareSaved orders generations by the times of their entries.
func (c *checker) compareSaved(a, b string) int {
	return c.entry(a).Saved().Compare(c.entry(b).Saved())
}

func (c *checker) checkNewest(generations []string, wanted string) []Fault {
	switch {
	case len(generations) == 0 && wanted != "":
		return []Fault{newFault(verify.NoEntry, index.FileName, "the index has no entry for %s", wanted)}
	case c.MaxAge == 0:
		return nil
	case len(generations) == 0:
		return []Fault{newFault(verify.NoEntry, index.FileName, "the index has no entry at all")}
	}
	// Any fresh entry will do, so that one wrong clock does not fail the monitor until its date comes.
	var stale error
	for _, generation := range slices.SortedFunc(slices.Values(generations), c.compareSaved) {
		name := "generation " + generation
		if strings.HasPrefix(wanted, "label ") {
			name += ", of the " + wanted + ","
		}
		stale = verify.CheckAge(name, c.entry(generation), c.Now, c.MaxAge)
		if stale == nil {
			return nil
		}
	}
	return []Fault{faultOf(index.FileName, stale)}
}
