package gitlayout

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/internal/ledger"
)

// subjectOf returns the line that "git log --oneline" shows for an event.
func subjectOf(e Event) string {
	what := describe(e)
	switch e.Action {
	case ActionBodies:
		what = "Add " + what
	case ActionPromote:
		what = fmt.Sprintf("Promote %s from %s", what, e.Target)
	case ActionRollback:
		what = "Roll back " + what
		if len(e.Entries) == 0 {
			what = "Hold " + format.Short(e.Target)
		}
	case ActionRelease:
		what = "Release " + format.Short(e.Target)
	case ActionLabel:
		what = fmt.Sprintf("Label %s as %s", format.Short(e.Target), strings.Join(e.Labels, ", "))
	case ActionWithdraw:
		what = "Correct " + format.Short(e.Target)
	case ActionRestore:
		what = "Restore " + what
	case ActionPrune:
		what = "Prune " + bodiesText(e.Removed)
	case ActionPin:
		what = "Pin " + format.Short(e.Target)
	case ActionUnpin:
		what = "Unpin " + format.Short(e.Target)
	case ActionUpgrade:
		what = fmt.Sprint("Upgrade to layout ", ledger.Layout)
	case ActionSign:
		what = "Sign the manifests"
	case ActionFollow:
		what = "Follow production's withdrawal"
	case ActionPreviewRemove, ActionSweep:
		return "Remove preview " + e.Preview
	default:
		what = "Publish " + what
	}
	if e.Withdrawn > 0 {
		what += ", withdrawing " + english.Plural(e.Withdrawn, "body", "bodies")
	}
	if e.Preview != "" {
		what += " in preview " + e.Preview
	}
	return what
}

func describe(e Event) string {
	var snapshots []Fact
	for _, f := range e.Entries {
		if f.Generation != "" {
			snapshots = append(snapshots, f)
		}
	}
	switch {
	case len(snapshots) == 1 && len(e.Entries) > 1:
		return fmt.Sprintf("%s at cut %d, with a seed", format.Short(snapshots[0].Generation), snapshots[0].Cut)
	case len(snapshots) == 1:
		return fmt.Sprintf("%s at cut %d", format.Short(snapshots[0].Generation), snapshots[0].Cut)
	case len(snapshots) > 1:
		return english.Plural(len(snapshots), "generation", "")
	case len(e.Entries) > 0:
		return fmt.Sprintf("the seed of %s at cut %d", format.Short(e.Entries[0].Stream), e.Entries[0].Cut)
	case len(e.Added) > 0:
		return bodiesText(e.Added)
	}
	return "the files beside the index"
}

func bodiesText(bodies []Body) string {
	size := humanize.Bytes(uint64(TotalSize(bodies)))
	return fmt.Sprintf("%s (%s)", english.Plural(len(bodies), "body", "bodies"), size)
}
