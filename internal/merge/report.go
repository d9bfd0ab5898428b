package merge

import (
	"slices"

	"github.com/efgit/efgit/format/digest"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/publication"
)

func (m *merger) reportSnapshots(state publication.State, decisions []publication.Decision) {
	processors := map[string][]string{} // by stream
	for line := range m.before.Lines() {
		if e := line.Entry.Snapshot; e.Processor != "" {
			processors[e.Stream] = append(processors[e.Stream], e.Processor)
		}
	}
	for _, list := range processors {
		slices.Sort(list)
	}
	for i, o := range m.Offer.Snapshots {
		entry := state.Line(o.Generation).Entry
		merged := mergedOf(m, state, o.Generation, entry.Snapshot, decisions[i])
		if !m.before.Line(o.Generation).Entry.Exists() && merged.Outcome == index.Published {
			merged.Siblings = processors[entry.Snapshot.Stream]
			m.warnIfEmpty(entry)
		}
		m.warnIfReinstated(entry)
		m.result.Snapshots = append(m.result.Snapshots, merged)
	}
}

func (m *merger) reportSeeds(state publication.State, decisions []publication.Decision) {
	for i, o := range m.Offer.Seeds {
		stream := o.Entry.Stream
		m.result.Seeds = append(m.result.Seeds, mergedOf(m, state, stream, state.Line(stream).Entry.Seed, decisions[i]))
	}
}

func mergedOf[E any](m *merger, state publication.State, key string, entry E, d publication.Decision) index.Merged[E] {
	merged := index.Merged[E]{Key: key, Outcome: d.Outcome, Why: d.Why, Entry: entry, Compared: d.Compared}
	if d.Why == "" {
		merged.Body = m.made[key].placed
	}
	old := m.before.Line(key).Entry
	if !old.Same(state.Line(key).Entry) {
		m.result.IndexChanged = true
	}
	// The rules saw an entry that was adopted from a site as one that was there already.
	if d.Why == "" && !old.Exists() {
		merged.Outcome, merged.Compared = index.Published, false
	}
	m.result.Warnings = append(m.result.Warnings, d.Warnings...)
	return merged
}

func (m *merger) warnIfEmpty(first index.Entry) {
	if first.Digest == new(digest.Sum).String() {
		const message = "the first snapshot of %s has no rows. " +
			"If the contracts have had events, check that the processor's handlers match them."
		m.warn(EmptyState, message, first)
	}
}

// warnIfReinstated tells an operator who gave --correct with the very database that was rolled back.
func (m *merger) warnIfReinstated(entry index.Entry) {
	if !m.Rules.Correct || m.IsPreview {
		return
	}
	// The rules have read the list if it matters, so this cannot fail.
	if wasWithdrawn, _ := m.before.IsWithdrawn(entry.Revision()); wasWithdrawn {
		const message = "the snapshot of %s at cut %d had been withdrawn, and is now the entry again. " +
			"If this is the wrong database, roll back once more."
		m.warn(index.Withdrawn, message, entry, entry.Cut())
	}
}
