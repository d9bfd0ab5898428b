package world

import (
	"testing"
	"time"

	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/audit"
	"github.com/efgit/efgit/internal/job/operate"
	"github.com/efgit/efgit/internal/preview"
	"github.com/efgit/efgit/internal/upkeep"
)

// Settled returns a world with two generations, a pin and a preview, and its first publication's commit.
func Settled(t testing.TB) (w *World, first string) {
	w = New(t)
	first = w.PublishWith(WithBundle(1, Offer(1, 100)), gitlayout.PublishOptions{})
	w.Publish(1, 200)
	w.Publish(2, 210)
	w.Pin(100)
	w.Preview("pr-1", 3, 220)
	return w, first
}

// Publish publishes an hour after the last time, and returns the final commit.
func (w *World) Publish(version int, cut int64) string {
	w.Helper()
	return w.PublishWith(Offer(version, cut), gitlayout.PublishOptions{})
}

// PublishWith is Publish for any offer.
func (w *World) PublishWith(o index.Offer, options gitlayout.PublishOptions) string {
	w.Helper()
	w.Now = w.Now.Add(time.Hour)
	done, err := w.Branch.Publish(w.Context(), o, options)
	w.OK(err)
	return done.Commit
}

// RefusesPublishing expects a refusal of a snapshot.
func (w *World) RefusesPublishing(reason string, version int, cut int64) {
	w.Helper()
	w.Refused(reason, func() error {
		return Err(w.Branch.Publish(w.Context(), Offer(version, cut), gitlayout.PublishOptions{}))
	})
}

// Preview pushes to a preview, an hour after the last time.
func (w *World) Preview(name string, version int, cut int64) {
	w.Helper()
	w.Now = w.Now.Add(time.Hour)
	push := preview.Push{ID: preview.ID{Name: name}, Offer: Offer(version, cut)}
	w.OK(Err(preview.Publish(w.Context(), w.Branch, push)))
}

// RemovePreview removes a preview.
func (w *World) RemovePreview(name string) {
	w.Helper()
	w.OK(Err(preview.Remove(w.Context(), w.Branch, preview.ID{Name: name})))
}

// Pin pins a snapshot of the first version.
func (w *World) Pin(cut int64) {
	w.Helper()
	_, _, err := upkeep.Pin(w.Context(), w.Branch, HashOf(1, cut)[:20], "in an app")
	w.OK(err)
}

// Prune returns the paths that a prune removed. For an age of 0, only the floor spares a body.
func (w *World) Prune(olderThan time.Duration, keepLast int) (removed []string) {
	w.Helper()
	pruned, _, err := upkeep.Prune(
		w.Context(),
		w.Branch,
		upkeep.Retention{OlderThan: max(olderThan, 1), KeepLast: keepLast},
	)
	w.OK(err)
	for _, body := range pruned.Removed {
		removed = append(removed, body.Path)
	}
	return removed
}

// RollBackTo rolls the first version back to a commit, an hour after the last time, and returns the new commit.
func (w *World) RollBackTo(commit string) string {
	w.Helper()
	w.Now = w.Now.Add(time.Hour)
	_, written, err := operate.Rollback{Generation: Generation(1), Commit: commit}.On(w.Context(), w.Branch)
	w.OK(err)
	return written.Commit
}

// Release ends the first version's hold.
func (w *World) Release() {
	w.Helper()
	_, _, err := operate.Rollback{Generation: Generation(1)}.On(w.Context(), w.Branch)
	w.OK(err)
}

// Restored is what a restore did.
type Restored struct {
	upkeep.Restored
	gitlayout.Written
}

// Restore restores the branch from its own history, and from a mirror unless that is nil.
func (w *World) Restore(mirror *gitlayout.Branch) Restored {
	w.Helper()
	done, written, err := upkeep.Restore(w.Context(), w.Branch, mirror, audit.Losses)
	w.OK(err)
	return Restored{done, written}
}

// Compact compacts the branch, and returns another world that acts on the archive.
func (w *World) Compact() *World {
	w.Helper()
	archive := New(w.TB)
	done, _, err := upkeep.Compact(w.Context(), w.Branch, archive.Branch, audit.Losses)
	w.OK(err)
	archive.Branch = archive.Open(gitlayout.Options{Branch: done.Archive.Branch})
	return archive
}
