package gitlayout

import (
	"slices"
	"strings"
	"time"
)

// growthWindow is whole weeks, so that a weekly prune weighs the same on any day.
const growthWindow = 28 * 24 * time.Hour

// siteGrowth returns the bytes a day that were added, less those that were removed. A body that a restore
// puts back is no growth, since its loss was not counted.
func (b *Branch) siteGrowth(events past, sizes map[string]int64) int64 {
	present := map[string]int64{} // the size of each body, by path
	return b.perDay(events, func(e event) int64 {
		grown := -totalSize(e.Removed)
		for _, body := range e.Removed {
			delete(present, body.Path)
		}
		for _, body := range b.addedBy(e, sizes) {
			grown += body.Size - present[body.Path]
			present[body.Path] = body.Size
		}
		if !e.removesPreview() {
			return grown
		}
		// The removal of a preview lists no bodies.
		dir := b.layout.Dir(e.Preview) + "/"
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
