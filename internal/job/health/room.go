package health

import (
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/job/history"
	"github.com/efgit/efgit/internal/job/publish"
)

const (
	// notice is how long before a site is full that its room counts as broken.
	notice = 7 * 24 * time.Hour
	// horizon is how far ahead a date is worth giving.
	horizon = 10 * 365 * 24 * time.Hour
)

func size(bytes int64) string { return humanize.Bytes(uint64(max(bytes, 0))) }

// ofRoom checks that the site stays under its host's limit.
func (c Chain) ofRoom(tip *gitlayout.Tip, s *history.Status) Link {
	percent := 100 * float64(s.Stored) / float64(c.SiteLimit)
	bodies := english.Plural(s.Bodies, "body", "bodies")
	text := fmt.Sprintf("%s in %s is %.1f%% of %s", size(s.Stored), bodies, percent, size(c.SiteLimit))
	fullAt := history.FullAt(s, c.SiteLimit, c.Now)
	isFilling := !fullAt.IsZero() && fullAt.Sub(c.Now) < horizon
	if isFilling && s.Stored < c.SiteLimit {
		text += fmt.Sprintf("; at %s a day it is full on %s", size(s.Growth), fullAt.Format(time.DateOnly))
	}
	isFullSoon := isFilling && fullAt.Sub(c.Now) < notice
	if !isFullSoon && !publish.IsNearlyFull(s.Stored, c.SiteLimit) {
		return fine("%s", text)
	}
	link := broken(publish.SiteNearlyFull, "%s", text)
	if s.Superseded == 0 {
		return link.next("No body is superseded. Remove previews or pins, or drop a generation that no build uses.")
	}
	fit := strings.ReplaceAll(size(c.SiteLimit/4*3), " ", "")
	const prune = "Run `%s --older-than 7d --fit %s`, which can free up to %s."
	return link.next(prune, tip.Branch.Command("prune"), fit, size(s.Superseded))
}

// ofRepository checks the growth of the history, which no prune frees.
func ofRepository(s *history.Status) Link {
	yearly := 365 * s.RepositoryGrowth
	text := fmt.Sprintf("it grows by %s a day, or %s a year", size(s.RepositoryGrowth), size(yearly))
	if publish.OutgrowsRepository(s.Stored, yearly) {
		return broken(publish.RepositoryGrows, "%s, which no prune frees", text).
			next("Publish with --floor-every, so that git stores only what changes.")
	}
	return fine("%s", text)
}
