package ledger

import (
	"slices"
	"time"

	"github.com/efgit/efgit/format/index"
)

// Last names the generation that was published last, where the entries' times would name another.
// A promotion and a copy keep an entry's savedAt, and a clock may have been wrong.
type Last struct {
	Generation string `json:"generation"`
	// Passed is the latest time that it overrules. An entry that was saved after it is another tool's news.
	Passed time.Time `json:"passed"`
}

// Latest returns the generation that stands for a whole index: a preview's head,
// or else the one that was published last. It is "" if there is none. web/page/site.js has the same rule.
func (l *Ledger) Latest(ix *index.Index) string {
	if head := l.HeadGeneration(); head != "" {
		return head
	}
	newest, saved := l.savedLast(ix, nil)
	if l.Last == nil || saved.After(l.Last.Passed) {
		return newest
	}
	if _, exists := ix.Snapshot(l.Last.Generation); !exists {
		return newest
	}
	return l.Last.Generation
}

// SetLatest makes the newest of the generations that one run has published the latest.
func (l *Ledger) SetLatest(ix *index.Index, published []string) {
	if len(published) == 0 {
		return
	}
	l.Last = nil
	latest, _ := l.savedLast(ix, published)
	if newest, saved := l.savedLast(ix, nil); newest != latest {
		l.Last = &Last{Generation: latest, Passed: saved.UTC()}
	}
}

// savedLast looks among some generations, or among all for nil. It counts a withdrawn snapshot too:
// a rollback gives a generation an older entry, but does not change which bundle the app runs.
func (l *Ledger) savedLast(ix *index.Index, among []string) (newest string, at time.Time) {
	for generation, entry := range ix.Snapshots() {
		if among != nil && !slices.Contains(among, generation) {
			continue
		}
		saved := entry.Saved()
		if withdrawn := l.Withdrawals[generation].Newest; withdrawn != nil && withdrawn.SavedAt.After(saved) {
			saved = withdrawn.SavedAt
		}
		if newest == "" || !saved.Before(at) {
			newest, at = generation, saved
		}
	}
	return newest, at
}
