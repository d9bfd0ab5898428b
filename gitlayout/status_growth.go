package gitlayout

import (
	"slices"
	"time"
)

// growthWindow is whole weeks, so that a weekly prune weighs the same on any day.
const growthWindow = 28 * 24 * time.Hour

// siteGrowth returns the bytes a day that were added, less those that were removed.
func (b *Branch) siteGrowth(events past, sizes map[string]int64) int64 {
	stored := map[string]int64{} // by preview, since the removal of one lists no bodies
	return b.perDay(events, func(e event) int64 {
		if e.removesPreview() {
			freed := stored[e.Preview]
			stored[e.Preview] = 0
			return -freed
		}
		for preview, removed := range b.byPreview(e.Removed) {
			stored[preview] -= totalSize(removed)
		}
		added := totalSize(b.addedBy(e, sizes))
		stored[e.Preview] += added
		return added - totalSize(e.Removed)
	})
}

// repositoryGrowth returns the bytes a day that git could not share with an earlier body.
// A prune takes none away, and a body that is promoted or put back adds none.
func (b *Branch) repositoryGrowth(events past, sizes map[string]int64) int64 {
	seen := map[string]bool{}
	return b.perDay(events, func(e event) (added int64) {
		for _, body := range b.addedBy(e, sizes) {
			if !seen[hashOf(body.Path)] {
				seen[hashOf(body.Path)] = true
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
func (b *Branch) addedBy(e event, sizes map[string]int64) []Body {
	if !e.Foreign {
		return e.Added
	}
	var added []Body
	for _, f := range e.Entries {
		if !f.Lost {
			file, _ := b.layout.Resolve("", f.Body)
			added = append(added, Body{file, sizes[file]})
		}
	}
	return added
}

// perDay calls change for every event, oldest first. It averages the results since the
// window's start, or since the first publication if that is later. That one is not growth.
func (b *Branch) perDay(events past, change func(event) int64) int64 {
	if len(events) == 0 {
		return 0
	}
	now := b.options.Now()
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
