package main

import (
	"context"
	"fmt"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/internal/job/mirrors"
	"github.com/efgit/efgit/internal/job/operate"
	"github.com/efgit/efgit/internal/upkeep"
)

type pruneCmd struct {
	OlderThan *duration `placeholder:"DURATION" help:"Remove the bodies that were superseded longer ago than this: 1h at the least."`
	Fit       size      `placeholder:"SIZE" help:"Remove superseded bodies, oldest first, until the site holds no more than this."`
	KeepLast  uint      `placeholder:"N" help:"Keep the last N superseded bodies of each generation and stream, however old."`
	mirrorWriter
}

func (pruneCmd) Help() string {
	return `Give --older-than, --fit or both. It makes one ordinary commit, so history still has the bodies. ` +
		`It never removes an entry, a body that any index names or named in the last hour, ` +
		`the bundle of a processor that one names, a pinned body, or a file that is not a body.

Example:

	efgit prune --repo origin --older-than 7d --fit 800MB`
}

type pruneReport struct {
	act
	upkeep.Pruned
	Warnings []format.Warning `json:"warnings,omitempty"`
}

func (cmd *pruneCmd) Run(ctx context.Context, c *console) error {
	if cmd.OlderThan == nil && cmd.Fit == 0 {
		return usagef("missing flags: --older-than=DURATION, or --fit=SIZE above 0")
	}
	keep := upkeep.Retention{Fit: int64(cmd.Fit), KeepLast: int(cmd.KeepLast)}
	if cmd.OlderThan != nil {
		keep.OlderThan = max(time.Duration(*cmd.OlderThan), upkeep.PruneFloor)
		if keep.OlderThan > time.Duration(*cmd.OlderThan) {
			c.warnf("--older-than is raised to %s, since a cached index may still name a body until then",
				spanText(keep.OlderThan))
		}
	}
	repos, err := cmd.repos(c)
	if err != nil {
		return err
	}
	return reportEach(c, operate.Prune(ctx, repos, keep), func(o mirrors.Outcome[upkeep.Pruned]) any {
		done := o.Value
		if cmd.DryRun {
			for _, body := range done.Removed {
				c.printf("%s", body.Path)
			}
		}
		bodies := countText(len(done.Removed), "body", "bodies")
		what := fmt.Sprintf("%s (%s), leaving %s", bodies, bytesText(done.Freed), bytesText(done.Stored))
		return pruneReport{cmd.acted(c, o.Written, "pruned", what, nothingToPrune(keep, done.Stored)), done, o.Warnings}
	})
}

func nothingToPrune(keep upkeep.Retention, stored int64) string {
	fits := "the site's " + bytesText(stored) + " fit in " + bytesText(keep.Fit)
	young := "no body that may go was superseded more than " + spanText(keep.OlderThan) + " ago"
	switch {
	case keep.Fit == 0:
		return young
	case stored > keep.Fit:
		return "no body may go"
	case keep.OlderThan == 0:
		return fits
	}
	return fits + ", and " + young
}
