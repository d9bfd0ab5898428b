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

// siteGrowth returns the bytes a day that were added, less those that were removed. A body that a restore
// puts back is no growth, since its loss was not counted.
func siteGrowth(b *gitlayout.Branch, events gitlayout.Events, sizes map[string]int64) int64 {
	present := map[string]int64{} // the size of each body, by path
	return perDay(b, events, func(e gitlayout.Event) int64 {
		grown := -gitlayout.TotalSize(e.Removed)
		for _, body := range e.Removed {
			delete(present, body.Path)
		}
		for _, body := range addedBy(b, e, sizes) {
			grown += body.Size - present[body.Path]
			present[body.Path] = body.Size
		}
		if !e.RemovesPreview() {
			return grown
		}
		// The removal of a preview lists no bodies.
		dir := b.Layout.Dir(e.Preview) + "/"
		for file, size := range present {
			if strings.HasPrefix(file, dir) {
				grown -= size
				delete(present, file)
			}
		}
		return grown
	})
}

// repositoryGrowth returns the bytes a day that git could not share with an earlier body.
// A prune takes none away, and a body that is promoted or put back adds none.
func repositoryGrowth(b *gitlayout.Branch, events gitlayout.Events, sizes map[string]int64) int64 {
	seen := map[string]bool{}
	return perDay(b, events, func(e gitlayout.Event) (added int64) {
		for _, body := range addedBy(b, e, sizes) {
			if !seen[index.HashOf(body.Path)] {
				seen[index.HashOf(body.Path)] = true
				added += body.Size
			}
		}
		for _, f := range e.Entries {
			added -= f.Shared
		}
		return added
	})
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

// perDay calls change for every event, oldest first. It averages the results since the
// window's start, or since the first publication if that is later. That one is not growth.
func perDay(b *gitlayout.Branch, events gitlayout.Events, change func(gitlayout.Event) int64) int64 {
	if len(events) == 0 {
		return 0
	}
	now := b.Options.Now()
	start := now.Add(-growthWindow)
	if first := events[len(events)-1].Time; first.After(start) {
		start = first
	}
	var grown int64
	for _, e := range slices.Backward(events) {
		bytes := change(e)
		if e.Time.After(start) && !e.Time.After(now) {
			grown += bytes
		}
	}
	// Less than an hour of history would turn two quick publications into a flood.
	days := max(now.Sub(start), time.Hour).Hours() / 24
	return int64(float64(grown) / days)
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
