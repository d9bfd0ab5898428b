package check

import (
	"maps"
	"slices"
	"strings"

	"github.com/efgit/efgit/format/identity"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/verify"
)

// choose selects the generations that the options name, or all if they name none.
// Its faults are of what they name and the index lacks, or has only too old.
func (c *checker) choose() {
	labels := c.catalog.Ledger.Labels
	for _, label := range c.Labels {
		_, isKnown := labels[label]
		switch {
		case isKnown:
			c.take(c.catalog.Generations(label), "label "+label)
		case len(labels) == 0:
			const none = "there is no label %s, nor any other. `efgit publish --label` sets one."
			c.Fault(verify.NoEntry, index.FileName, none, label)
		default:
			known := strings.Join(slices.Sorted(maps.Keys(labels)), ", ")
			c.Fault(verify.NoEntry, index.FileName, "there is no label %s, only: %s", label, known)
		}
	}
	if len(c.Labels) > 0 && c.Generation == "" && c.Bundle == nil {
		return
	}
	generations, wanted := c.catalog.Generations(c.Generation), ""
	if c.Bundle != nil {
		processor := identity.Processor(c.Bundle)
		wanted = "processor " + processor
		isOfAnother := func(generation string) bool { return c.entry(generation).Processor != processor }
		generations = slices.DeleteFunc(generations, isOfAnother)
	}
	if c.Generation != "" {
		wanted = "generation " + c.Generation
	}
	c.take(generations, wanted)
}

func (c *checker) entry(generation string) index.Snapshot {
	e, _ := c.Index.Snapshot(generation)
	return e
}

// compareSaved orders generations by the times of their entries.
func (c *checker) compareSaved(a, b string) int {
	return c.entry(a).Saved().Compare(c.entry(b).Saved())
}

// take chooses the generations that fit what is wanted, which is "" if the options name nothing.
func (c *checker) take(generations []string, wanted string) {
	c.chosen = slices.Compact(slices.Sorted(slices.Values(append(c.chosen, generations...))))
	switch {
	case len(generations) == 0 && wanted != "":
		c.Fault(verify.NoEntry, index.FileName, "the index has no entry for %s", wanted)
	case c.MaxAge == 0:
	case len(generations) == 0:
		c.Fault(verify.NoEntry, index.FileName, "the index has no entry at all")
	default:
		_ = c.Note(index.FileName, "", c.checkAge(generations, wanted)) // it is never a failure
	}
}

// checkAge takes any fresh entry, so that one wrong clock does not fail the monitor until its date comes.
func (c *checker) checkAge(generations []string, wanted string) (stale error) {
	for _, generation := range slices.SortedFunc(slices.Values(generations), c.compareSaved) {
		name := "generation " + generation
		if strings.HasPrefix(wanted, "label ") {
			name += ", of the " + wanted + ","
		}
		stale = verify.CheckAge(name, c.entry(generation), c.Now, c.MaxAge)
		if stale == nil {
			break
		}
	}
	return stale
}
