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
	"github.com/efgit/efgit/internal/forge"
)

// daysKept is how many days' good copies stay. A weekly audit can notice a wrong state a week late.
const daysKept = 14

const heldPrefix = "held-"

// A backup is one copy of the database: an archive in one asset, or in several.
type backup struct {
	name   string        // such as 2026-09-27T123700Z-9bcf8890.tar.gz; names sort by time
	assets []forge.Asset // in the archive's order
	parts  int           // how many assets it should have
}

// assetName also matches 2026-09-27.tar.gz, which the workflows of the first release write.
var assetName = regexp.MustCompile(`^((?:held-)?\d{4}-\d\d-\d\d(?:T\d{6}Z[\w-]*)?\.tar\.gz)(?:\.\d+-of-(\d+))?$`)

func backupName(now time.Time, generation string, held bool) string {
	name := now.UTC().Format("2006-01-02T150405Z")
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

func (b backup) held() bool { return strings.HasPrefix(b.name, heldPrefix) }

func (b backup) day() string { return strings.TrimPrefix(b.name, heldPrefix)[:len(time.DateOnly)] }

func (b backup) complete() bool {
	unfinished := slices.ContainsFunc(b.assets, func(a forge.Asset) bool { return !a.Complete() })
	return len(b.assets) == b.parts && !unfinished
}

// backupsOf returns the copies among a release's assets: the good ones, newest first, and then the held ones.
func backupsOf(assets []forge.Asset) []backup {
	byName := map[string]backup{}
	for _, asset := range assets {
		match := assetName.FindStringSubmatch(asset.Name)
		if match == nil {
			continue
		}
		parts, _ := strconv.Atoi(cmp.Or(match[2], "1"))
		byName[match[1]] = backup{match[1], append(byName[match[1]].assets, asset), parts}
	}
	var good, held []backup
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(byName))) {
		b := byName[name]
		slices.SortFunc(b.assets, func(x, y forge.Asset) int { return strings.Compare(x.Name, y.Name) })
		if b.held() {
			held = append(held, b)
		} else {
			good = append(good, b)
		}
	}
	return append(good, held...)
}

// hasTodays reports whether there is a complete copy of the same day, generation and kind as the one called name.
func hasTodays(backups []backup, name string) bool {
	withoutTime := func(name string) string { return timeOfDay.ReplaceAllString(name, "") }
	return slices.ContainsFunc(backups, func(b backup) bool {
		return b.complete() && withoutTime(b.name) == withoutTime(name)
	})
}

var timeOfDay = regexp.MustCompile(`T\d{6}Z`)

// outdated returns the copies that may go, now that the one called newest is complete.
// Of good copies, the last of each of that many days stays. A held copy never displaces a good one.
func outdated(backups []backup, newest string, days int) []backup {
	fresh := backup{name: newest}
	keptDays := map[string]bool{fresh.day(): true}
	var gone []backup
	for _, b := range backups {
		switch {
		case b.name == newest:
		case b.held():
			gone = append(gone, b)
		case fresh.held():
		case !b.complete() || keptDays[b.day()] || len(keptDays) >= days:
			gone = append(gone, b)
		default:
			keptDays[b.day()] = true
		}
	}
	return gone
}
