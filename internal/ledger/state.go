package ledger

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/publication"
)

// State returns what the ledger and its index's entries say. A question about withdrawals needs no entries.
// The list of withdrawals is read when a question needs it, and so within ctx.
func (l *Ledger) State(ctx context.Context, entries []index.Entry) publication.State {
	return l.StateWithPast(ctx, entries, nil)
}

// StateWithPast is for a writer. The list of an earlier layout has only content hashes, and the past has the rest.
func (l *Ledger) StateWithPast(ctx context.Context, entries []index.Entry, past publication.Past) publication.State {
	var lines []publication.Line
	hasEntry := map[string]bool{}
	for _, entry := range entries {
		lines = append(lines, l.line(entry.Key, entry))
		hasEntry[entry.Key] = true
	}
	keys := slices.Concat(sortedKeys(l.Withdrawals), sortedKeys(l.Epochs), sortedKeys(l.Holds))
	for _, key := range keys {
		if !hasEntry[key] {
			lines = append(lines, l.line(key, index.Entry{}))
		}
	}
	stored := *l // Set must not change what the list is read by
	return publication.Stored(lines, l.Labels, l.Pins, func() ([]publication.Withdrawal, error) {
		withdrawals, err := stored.readWithdrawals(ctx, past)
		return withdrawals, stored.excuse(err)
	})
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

func (l *Ledger) line(key string, entry index.Entry) publication.Line {
	line := publication.Line{Key: key, Entry: entry, Epoch: l.Epochs[key], Withdrawn: l.Withdrawals[key].decoded()}
	if hold, held := l.Holds[key]; held {
		line.Hold = &hold
	}
	// An entry that the ledger does not know was set by another tool, and so is no database's that efgit has seen.
	line.Copied = entry.Exists()
	if known := l.Digests[key]; entry.Exists() && known.ContentHash == entry.ContentHash() {
		line.Entry.Digest, line.Copied = known.Digest, known.Copied
	}
	if l.Layout < Layout {
		line.Copied = entry.Exists() && line.Withdrawn.Count == 0 && line.Hold == nil
		if line.Withdrawn.Count > 0 {
			line.Epoch = publication.BeforeEpochs
		}
	}
	return line
}

// Set makes the ledger say what a state does, in this release's layout.
func (l *Ledger) Set(s publication.State) {
	digests := l.Digests
	l.Layout, l.Labels, l.Pins = Layout, s.Labels(), s.Pins()
	l.Holds, l.Digests = map[string]publication.Hold{}, map[string]Digest{}
	l.Withdrawals, l.Epochs = map[string]Range{}, map[string]int64{}
	for line := range s.Lines() {
		if line.Hold != nil {
			l.Holds[line.Key] = *line.Hold
		}
		if line.Withdrawn.Count > 0 {
			l.Withdrawals[line.Key] = rangeOf(line.Withdrawn)
		}
		if line.Epoch > 0 {
			l.Epochs[line.Key] = line.Epoch
		}
		if !line.Entry.Exists() {
			continue
		}
		digest := Digest{ContentHash: line.Entry.ContentHash(), Digest: line.Entry.Digest, Copied: line.Copied}
		if old := digests[line.Key]; old.ContentHash == digest.ContentHash {
			digest.Shared = old.Shared
		}
		l.Digests[line.Key] = digest
	}
}

// Manifest returns the manifest of a line, whose entry the index has.
func Manifest(line publication.Line, ix *index.Index) index.Manifest {
	m := index.Manifest{Stream: line.Key, Epoch: line.Epoch, Entry: ix.Text(line.Key), Digest: line.Entry.Digest}
	if line.Entry.Exists() && !line.Entry.IsSeed {
		m.Generation, m.Stream = line.Key, ""
	}
	return m
}

// HasManifest is false for a key that is no digest, which only another tool can have written. No build asks for it.
func HasManifest(key string) bool {
	return len(key) == 32 && strings.Trim(key, "0123456789abcdef") == ""
}

// OtherDecisions names what differs between two ledgers, of the things that a routine run leaves alone; or "".
func (l *Ledger) OtherDecisions(old *Ledger) string {
	switch {
	case !maps.Equal(old.Pins, l.Pins), !maps.Equal(old.Holds, l.Holds):
		return "pins or holds"
	case !maps.EqualFunc(old.Withdrawals, l.Withdrawals, func(a, b Range) bool { return a.decoded() == b.decoded() }):
		return "withdrawals"
	case !maps.Equal(old.Epochs, l.Epochs):
		return "epochs"
	}
	return ""
}
