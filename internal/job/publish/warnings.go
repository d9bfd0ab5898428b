package publish

import (
	"fmt"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/kballard/go-shellquote"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
)

// The reasons of the job's own warnings.
const (
	SiteNearlyFull   = "site-nearly-full"
	MirrorIncomplete = "mirror-incomplete"
	NothingWithdrawn = "nothing-withdrawn"
)

// PagesLimit is the most that GitHub Pages serves as one site.
const PagesLimit = 1_000_000_000

func (t *Target) warn(reason, message string, args ...any) {
	t.Warnings = append(t.Warnings, format.Warning{Reason: reason, Message: fmt.Sprintf(message, args...)})
}

// warnOfRoom warns from four fifths of the limit on.
func (t *Target) warnOfRoom(b *gitlayout.Branch, limit int64) {
	stored := t.Value.Stored
	if stored > 0 && stored >= limit/5*4 {
		const text = "%s holds %s of bodies, %d%% of the limit of %s. %s"
		used, all := humanize.Bytes(uint64(stored)), humanize.Bytes(uint64(limit))
		t.warn(SiteNearlyFull, text, b, used, 100*stored/limit, all, t.Value.RoomAdvice(limit))
	}
}

// warnOfUncompared sums up what a correction could not compare. The correction itself has the list.
func (t *Target) warnOfUncompared() {
	if t.Value.Correction == nil || len(t.Value.Correction.NotCompared) == 0 {
		return
	}
	t.warn(index.NotCompared, "%s of %s could not be compared with this database",
		english.Plural(len(t.Value.Correction.NotCompared), "earlier publication", ""), t.Name)
}

// warnOfGaps tells each repository that lacks entries of another how to get them.
// A mirror that is added late is given only the current generation, and could not start an older build.
func warnOfGaps(targets []Target) {
	for i := range targets {
		ours := &targets[i]
		for _, theirs := range targets {
			if ours.Err != nil || theirs.Err != nil {
				continue
			}
			if missing := missingEntries(ours.Value.Merged, theirs.Value.Merged); missing > 0 {
				const text = "%s lacks %s that %s has. Fill it with `%s --from-repo %s`."
				count, source := english.Plural(missing, "entry", "entries"), shellquote.Join(theirs.Repo)
				ours.warn(MirrorIncomplete, text, ours.Name, count, theirs.Name, ours.restoreCommand, source)
				break
			}
		}
	}
}

func missingEntries(ours, theirs *index.Index) (count int) {
	for generation := range theirs.Snapshots() {
		if _, exists := ours.Snapshot(generation); !exists {
			count++
		}
	}
	for stream := range theirs.Seeds() {
		if _, exists := ours.Seed(stream); !exists {
			count++
		}
	}
	return count
}
