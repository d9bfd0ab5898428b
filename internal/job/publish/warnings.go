package publish

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/layout"
	"github.com/efgit/efgit/internal/tool/span"
	"github.com/efgit/efgit/produce"
)

// The reasons of the job's own warnings.
const (
	// SiteNearlyFull means that the bodies take 80% of --max-site-size, or of the 1 GB that Pages serves.
	SiteNearlyFull = "site-nearly-full"
	// RepositoryGrows means that snapshots are large enough to make the repository grow quickly. Publish with
	// --floor-every.
	RepositoryGrows = "repository-grows"
	// NothingWithdrawn means that --correct wrote to a plain directory, which cannot record a withdrawal.
	NothingWithdrawn = "nothing-withdrawn"
	// HiddenByJekyll means that Pages will leave out the prefix because of its name, unless the site has a .nojekyll.
	HiddenByJekyll = "hidden-by-jekyll"
	// SlowToInstall says that a snapshot has so many blocks after its floor that etherfold's own tab needs over
	// a minute to apply them. A shorter --floor-every leaves fewer.
	SlowToInstall = "slow-to-install"
)

const (
	// PagesLimit is the most that GitHub Pages serves as one site.
	PagesLimit = 1_000_000_000
	// repositoryLimit is the size that GitHub asks a repository to stay under.
	repositoryLimit = 5_000_000_000
	// blockTime is what etherfold's IndexedDB store takes to apply one block, by etherfold's own measurement.
	blockTime = 45 * time.Millisecond
)

func warningf(reason, message string, args ...any) format.Warning {
	return format.Warning{Reason: reason, Message: fmt.Sprintf(message, args...)}
}

func size(bytes int64) string { return humanize.Bytes(uint64(bytes)) }

// IsNearlyFull reports whether a site's bodies take four fifths of its limit.
func IsNearlyFull(stored, limit int64) bool { return stored > 0 && stored >= limit/5*4 }

// OutgrowsRepository reports whether a year's growth takes a repository past the size that GitHub asks for.
// The repository holds at least what the site stores.
func OutgrowsRepository(stored, yearly int64) bool {
	return yearly > 0 && stored+yearly > repositoryLimit
}

// warningsOf warns of a site or a repository that is filling up. It also sums up what a correction could not compare.
func warningsOf(b *gitlayout.Branch, done *gitlayout.Publication, limit int64) (warnings []format.Warning) {
	if stored := done.Room.Stored; IsNearlyFull(stored, limit) {
		const text = "%s holds %s of bodies, %d%% of the limit of %s. %s"
		percent, advice := 100*stored/limit, done.Room.Advice(limit)
		warnings = append(warnings, warningf(SiteNearlyFull, text, b, size(stored), percent, size(limit), advice))
	}
	if yearly := done.Room.Yearly; OutgrowsRepository(done.Room.Stored, yearly) {
		const text = "at this rate the repository grows by %s a year, and passes %s within one. " +
			"No prune frees that. With --floor-every, git stores only what changes."
		warnings = append(warnings, warningf(RepositoryGrows, text, size(yearly), size(repositoryLimit)))
	}
	if done.Correction != nil && len(done.Correction.NotCompared) > 0 {
		const text = "%s of %s could not be compared with this run's state"
		count := english.Plural(len(done.Correction.NotCompared), "earlier publication", "")
		warnings = append(warnings, warningf(index.NotCompared, text, count, b))
	}
	return warnings
}

// warnOfSlowInstall warns of a steady floor that has fallen far behind the cut.
func warnOfSlowInstall(ctx context.Context, plan *produce.Plan) []format.Warning {
	// The publication has succeeded, so a database that cannot be read again is no failure.
	blocks, _ := plan.LaterBlocks(ctx)
	needed := time.Duration(blocks) * blockTime
	if needed <= time.Minute {
		return nil
	}
	const text = "the snapshot has %d blocks after its floor, and etherfold's own tab needs about %s to apply them. " +
		"Shorten --floor-every, and any --history, so that no more than %d follow it."
	return []format.Warning{warningf(SlowToInstall, text, blocks, span.Text(needed), int64(time.Minute/blockTime))}
}

// warnOfJekyll only warns that GitHub Pages will not serve the folder: a .nojekyll would break a site that Jekyll builds.
func warnOfJekyll(ctx context.Context, b *gitlayout.Branch) []format.Warning {
	if !layout.HiddenByJekyll(b.Layout.Prefix()) {
		return nil
	}
	// The publication has succeeded, so a branch that cannot be read again is no failure.
	tip, err := b.Tip(ctx)
	if err != nil {
		return nil
	}
	names, _ := tip.List(ctx, "")
	if len(names) == 0 || slices.Contains(names, ".nojekyll") {
		return nil
	}
	const text = "%s has no %s, so GitHub Pages runs Jekyll, which leaves out %s/. Add that file, or use another --prefix."
	return []format.Warning{warningf(HiddenByJekyll, text, b, b.Layout.NoJekyll(), b.Layout.Prefix())}
}
