package operate

import (
	"cmp"
	"context"
	"fmt"

	"github.com/dustin/go-humanize"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/audit"
	"github.com/efgit/efgit/internal/job/mirrors"
	"github.com/efgit/efgit/internal/upkeep"
)

// DoesNotFit means that a prune removed all that it may, and the site is still larger than --fit.
const DoesNotFit = "does-not-fit"

// Pin pins a body, or ends its pin, and gives its content hash. The first repository decides, and the mirrors follow.
func Pin(ctx context.Context, repos []gitlayout.Options, body, note string, pinned bool) []mirrors.Outcome[string] {
	act := upkeep.Unpin
	if pinned {
		act = upkeep.Pin
	}
	onFirst := func(b *gitlayout.Branch) (string, gitlayout.Written, error) { return act(ctx, b, body, note) }
	return mirrors.Job[string]{Repos: repos, Act: onFirst}.Run(ctx)
}

// Prune prunes each repository by itself. Where a site is still larger than was asked, it says what takes the room.
func Prune(ctx context.Context, repos []gitlayout.Options, keep upkeep.Retention) []mirrors.Outcome[upkeep.Pruned] {
	act := func(b *gitlayout.Branch) (upkeep.Pruned, gitlayout.Written, error) { return upkeep.Prune(ctx, b, keep) }
	outcomes := mirrors.Job[upkeep.Pruned]{Repos: repos, Mode: mirrors.Apart, Act: act}.Run(ctx)
	for i, o := range outcomes {
		if o.Err == nil && keep.Fit > 0 && o.Value.Stored > keep.Fit {
			outcomes[i].Warnings = []format.Warning{{Reason: DoesNotFit, Message: whyTooLarge(o.Value, keep)}}
		}
	}
	return outcomes
}

func whyTooLarge(pruned upkeep.Pruned, keep upkeep.Retention) string {
	size := func(bytes int64) string { return humanize.Bytes(uint64(bytes)) }
	const tooLarge = "the site still holds %s of bodies, more than --fit %s."
	message := fmt.Sprintf(tooLarge, size(pruned.Stored), size(keep.Fit))
	if pruned.Spared > 0 {
		spared := "was superseded within the last hour"
		if keep.KeepLast > 0 {
			spared += " or is kept by --keep-last"
		}
		message += fmt.Sprintf(" Of that, %s %s.", size(pruned.Spared), spared)
	}
	if inUse := pruned.Stored - pruned.Spared; inUse > keep.Fit {
		message += fmt.Sprintf(" Entries, previews and pins need %s, which no prune frees:"+
			" `efgit status` lists them, and `efgit preview remove` or `efgit unpin` makes room.", size(inUse))
	}
	return message
}

// A Restore puts back what other tools took away, or only one pruned body.
type Restore struct {
	FromRepo, FromBranch string // another copy, if either is given
	Body                 string
}

// Run restores each repository by itself.
func (r Restore) Run(ctx context.Context, repos []gitlayout.Options) []mirrors.Outcome[upkeep.Restored] {
	act := func(b *gitlayout.Branch) (done upkeep.Restored, w gitlayout.Written, err error) {
		var other *gitlayout.Branch
		if r.FromRepo != "" || r.FromBranch != "" {
			other, err = openBeside(ctx, b, cmp.Or(r.FromRepo, repos[0].Repo), r.FromBranch)
			if err != nil {
				return done, w, err
			}
			defer other.Close()
		}
		if r.Body != "" {
			return upkeep.RestoreBody(ctx, b, other, r.Body)
		}
		return upkeep.Restore(ctx, b, other, audit.Losses)
	}
	return mirrors.Job[upkeep.Restored]{Repos: repos, Mode: mirrors.Apart, Act: act}.Run(ctx)
}

// Compact archives one repository's history, and replaces it with one commit.
func Compact(ctx context.Context, repo gitlayout.Options, archiveTo string) mirrors.Outcome[upkeep.Compacted] {
	act := func(b *gitlayout.Branch) (done upkeep.Compacted, w gitlayout.Written, err error) {
		archive, err := openBeside(ctx, b, archiveTo, "")
		if err != nil {
			return done, w, err
		}
		defer archive.Close()
		return upkeep.Compact(ctx, b, archive, audit.Losses)
	}
	return mirrors.Job[upkeep.Compacted]{Repos: []gitlayout.Options{repo}, Act: act}.Run(ctx)[0]
}
