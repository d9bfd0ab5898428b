package history

import (
	"slices"
	"strings"
	"time"

	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
)

// growthWindow is whole weeks, so that a weekly prune weighs the same on any day.
const growthWindow = 28 * 24 * time.Hour

// measureGrowth averages over the window, or since the first publication if that is later. That one is not growth.
func (s *Status) measureGrowth(b *gitlayout.Branch, events gitlayout.Events, sizes map[string]int64) {
	if len(events) == 0 {
		return
	}
	now := b.Options.Now()
	start := now.Add(-growthWindow)
	if first := events[len(events)-1].Time; first.After(start) {
		start = first
	}
	var site, repository int64
	onSite, inRepository := map[string]int64{}, map[string]bool{}
	for _, e := range slices.Backward(events) {
		added := addedBy(b, e, sizes)
		toSite, toRepository := growSite(onSite, b, e, added), growRepository(inRepository, e, added)
		if e.Time.After(start) && !e.Time.After(now) {
			site += toSite
			repository += toRepository
		}
	}
	// Less than an hour of history would turn two quick publications into a flood.
	days := max(now.Sub(start), time.Hour).Hours() / 24
	s.Growth, s.RepositoryGrowth = int64(float64(site)/days), int64(float64(repository)/days)
}

// growSite applies an event to the sizes of the bodies by path, and returns the bytes added less those removed.
// A body that a restore puts back is no growth, since its loss was not counted.
func growSite(present map[string]int64, b *gitlayout.Branch, e gitlayout.Event, added []gitlayout.Body) int64 {
	grown := -gitlayout.TotalSize(e.Removed)
	for _, body := range e.Removed {
		delete(present, body.Path)
	}
	for _, body := range added {
		grown += body.Size - present[body.Path]
		present[body.Path] = body.Size
	}
	if e.RemovesPreview() { // which lists no bodies
		dir := b.Layout.Dir(e.Preview) + "/"
		for file, size := range present {
			if strings.HasPrefix(file, dir) {
				grown -= size
				delete(present, file)
			}
		}
	}
	return grown
}

// growRepository adds to the hashes that were seen, and returns the bytes that git could not share with an earlier body.
// A prune takes none away, and a body that is promoted or put back adds none.
func growRepository(seen map[string]bool, e gitlayout.Event, added []gitlayout.Body) (grown int64) {
	for _, body := range added {
		if !seen[index.HashOf(body.Path)] {
			seen[index.HashOf(body.Path)] = true
			grown += body.Size
		}
	}
	for _, f := range e.Entries {
		grown -= f.Shared
	}
	return grown
}

// addedBy returns the bodies that an event added. Of another tool's commit, only those that it named are known.
func addedBy(b *gitlayout.Branch, e gitlayout.Event, sizes map[string]int64) []gitlayout.Body {
	if !e.Foreign {
		return e.Added
	}
	var added []gitlayout.Body
	for _, f := range e.Entries {
		if !f.Lost {
			file, _ := b.Layout.Resolve("", f.Body)
			added = append(added, gitlayout.Body{Path: file, Size: sizes[file]})
		}
	}
	return added
}

// FullAt returns when a site reaches its limit; the zero time if it does not grow, or not within a thousand years.
func FullAt(s *Status, limit int64, now time.Time) time.Time {
	const horizon = 365_000 // days
	now = now.UTC().Truncate(time.Second)
	room := limit - s.Stored
	switch {
	case room <= 0:
		return now
	case s.Growth <= 0 || room/s.Growth > horizon:
		return time.Time{}
	}
	return now.AddDate(0, 0, int(room/s.Growth))
}
