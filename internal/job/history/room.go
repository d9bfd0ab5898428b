package history

import (
	"context"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/gitlayout"
)

// DoesNotFit is the reason of a warning that a prune could not bring the site down to the size asked for.
const DoesNotFit = "does-not-fit"

// FullAt returns when a site reaches its limit; the zero time if it does not grow, or not within a thousand years.
func FullAt(s *gitlayout.Status, limit int64, now time.Time) time.Time {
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

// Prune prunes a branch. If the site is still larger than was asked, it warns and says what takes the room.
func Prune(
	ctx context.Context,
	b *gitlayout.Branch,
	keep gitlayout.Retention,
) (*gitlayout.Pruned, []format.Warning, error) {
	pruned, err := b.PruneTo(ctx, keep)
	if err != nil || keep.Fit == 0 || pruned.Stored <= keep.Fit {
		return pruned, nil, err
	}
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
	return pruned, []format.Warning{{Reason: DoesNotFit, Message: message}}, nil
}

func size(bytes int64) string { return humanize.Bytes(uint64(bytes)) }
