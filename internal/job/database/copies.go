package database

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/internal/tool/forge"
)

const (
	// daysKept is how many days' good copies stay. A weekly audit can notice a wrong state a week late.
	daysKept   = 14
	auditsKept = 2
	heldPrefix = "held-"
	timeInName = "2006-01-02T150405Z"
)

// A storedCopy is an archive of the database, in one asset of a release or in several.
type storedCopy struct {
	name   string        // such as 2026-09-27T123700Z-9bcf8890.tar.gz; names sort by time
	assets []forge.Asset // in the archive's order
	parts  int           // how many assets it should have
}

// assetName also matches 2026-09-27.tar.gz, which the workflows of the first release write.
var assetName = regexp.MustCompile(`^((?:held-)?\d{4}-\d\d-\d\d(?:T\d{6}Z[\w-]*)?\.tar\.gz)(?:\.\d+-of-(\d+))?$`)

func copyName(now time.Time, generation string, held bool) string {
	name := now.UTC().Format(timeInName)
	if held {
		name = heldPrefix + name
	}
	if generation != "" {
		name += "-" + format.Short(generation)
	}
	return name + ".tar.gz"
}

// partName numbers the parts so that `cat NAME.*` joins them.
func partName(name string, part, parts int64) string {
	if parts == 1 {
		return name
	}
	return fmt.Sprintf("%s.%03d-of-%03d", name, part, parts)
}

func (c storedCopy) held() bool { return strings.HasPrefix(c.name, heldPrefix) }

func (c storedCopy) day() string { return strings.TrimPrefix(c.name, heldPrefix)[:len(time.DateOnly)] }

func (c storedCopy) complete() bool {
	unfinished := slices.ContainsFunc(c.assets, func(a forge.Asset) bool { return !a.Complete() })
	return len(c.assets) == c.parts && !unfinished
}

// copiesOf returns the copies among a release's assets: the good ones, newest first, and then the held ones.
func copiesOf(assets []forge.Asset) []storedCopy {
	byName := map[string]storedCopy{}
	for _, asset := range assets {
		match := assetName.FindStringSubmatch(asset.Name)
		if match == nil {
			continue
		}
		parts, _ := strconv.Atoi(cmp.Or(match[2], "1"))
		name := match[1]
		byName[name] = storedCopy{name: name, assets: append(byName[name].assets, asset), parts: parts}
	}
	var good, held []storedCopy
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(byName))) {
		c := byName[name]
		slices.SortFunc(c.assets, func(x, y forge.Asset) int { return strings.Compare(x.Name, y.Name) })
		if c.held() {
			held = append(held, c)
		} else {
			good = append(good, c)
		}
	}
	return append(good, held...)
}

// hasTodays reports whether there is a complete copy of the same day, generation and kind as the one called name.
func hasTodays(copies []storedCopy, name string) bool {
	withoutTime := func(name string) string { return timeOfDay.ReplaceAllString(name, "") }
	return slices.ContainsFunc(copies, func(c storedCopy) bool {
		return c.complete() && withoutTime(c.name) == withoutTime(name)
	})
}

// hasGoodSince reports whether a complete good copy was made at that time or later.
func hasGoodSince(copies []storedCopy, since time.Time) bool {
	return slices.ContainsFunc(copies, func(c storedCopy) bool {
		return c.complete() && !c.held() && c.name >= since.UTC().Format(timeInName)
	})
}

var timeOfDay = regexp.MustCompile(`T\d{6}Z`)

// outdated returns the copies that may go, now that the one called newest is complete.
// Good copies stay for that many days, one for each day. Only the newest held copy stays, until there is a good one.
func outdated(copies []storedCopy, newest string, days int) []storedCopy {
	fresh := storedCopy{name: newest}
	keptDays := map[string]bool{fresh.day(): true}
	var gone []storedCopy
	for _, c := range copies {
		switch {
		case c.name == newest:
			continue
		case c.held():
			gone = append(gone, c)
		case fresh.held():
			continue // a held copy never displaces a good one
		case !c.complete() || keptDays[c.day()] || len(keptDays) >= days:
			gone = append(gone, c)
		default:
			keptDays[c.day()] = true
		}
	}
	return gone
}
