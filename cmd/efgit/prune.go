package main

import (
	"context"
	"fmt"
	"time"

	"github.com/efgit/efgit/gitlayout"
)

type pruneCmd struct {
	OlderThan duration `required:"" placeholder:"DURATION" help:"Remove the bodies that were superseded longer ago than this: 1h at the least."`
	KeepLast  uint     `placeholder:"N" help:"Keep the last N superseded bodies of each generation and stream, however old."`
	repoWriter
}

func (pruneCmd) Help() string {
	return `It makes one ordinary commit, so history still has the bodies. It never removes an entry, a body that any index names, the bundle of a processor that one names, a pinned body, or a file that is not a body.

Example:

	efgit prune --repo origin --older-than 7d`
}

func (cmd *pruneCmd) Run(ctx context.Context, c *console) error {
	age := time.Duration(cmd.OlderThan)
	if age < gitlayout.PruneFloor {
		age = gitlayout.PruneFloor
		c.warnf("--older-than is raised to %s, since a cached index may still name a body until then", spanText(age))
	}
	return cmd.write(ctx, c, func(b *gitlayout.Branch) error {
		pruned, err := b.Prune(ctx, age, int(cmd.KeepLast))
		if err != nil {
			return err
		}
		var freed int64
		for _, body := range pruned.Removed {
			if freed += body.Size; cmd.DryRun {
				c.printf("%s", body.Path)
			}
		}
		what := fmt.Sprintf(
			"%s (%s), leaving %s",
			countText(len(pruned.Removed), "body", "bodies"),
			bytesText(freed),
			bytesText(pruned.Stored),
		)
		return c.emit(struct {
			act
			Removed []gitlayout.Body `json:"removed"`
			Freed   int64            `json:"bytesFreed"`
			Stored  int64            `json:"bytesStored"`
		}{
			cmd.acted(
				c,
				pruned.Written,
				"pruned",
				what,
				"no body that may go was superseded more than "+spanText(age)+" ago",
			),
			append([]gitlayout.Body{}, pruned.Removed...),
			freed,
			pruned.Stored,
		})
	})
}
