package main

import (
	"context"
	"fmt"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/job/mirrors"
	"github.com/efgit/efgit/internal/job/operate"
)

type rollbackCmd struct {
	Generation string `arg:"" help:"A label, or the generation's digest or its first digits."`
	To         string `xor:"act" placeholder:"COMMIT" help:"Put back the entry that this commit of the first --repo had."`
	Release    bool   `xor:"act" help:"Instead, end the hold, so that the generation can be published again."`
	Note       string `placeholder:"TEXT" help:"Why, for the log."`
	mirrorWriter
}

func (rollbackCmd) Help() string {
	return `It withdraws the generation's snapshots after that commit, and its stream's seeds, so
that tabs which installed them start again. The generation is then held: publish
refuses it until --release, or until publish --correct.

Example:

	efgit rollback 9bcf8890 --to 4f1c2a7 --repo origin
	efgit rollback 9bcf8890 --release --repo origin`
}

type rollbackReport struct {
	act
	operate.RolledBack
}

func (cmd *rollbackCmd) Run(ctx context.Context, c *console) error {
	if cmd.To == "" && !cmd.Release {
		return usagef("give --to, the last good commit, or --release")
	}
	repos, err := cmd.repos(c)
	if err != nil {
		return err
	}
	job := operate.Rollback{Generation: cmd.Generation, Commit: cmd.To, Note: cmd.Note}
	return reportEach(c, job.Run(ctx, repos), func(o mirrors.Outcome[operate.RolledBack]) any {
		return rollbackReport{cmd.print(c, o.Value, o.Written), o.Value}
	})
}

func (cmd *rollbackCmd) print(c *console, done operate.RolledBack, w gitlayout.Written) act {
	generation := format.Short(done.Generation)
	name := "generation " + generation
	if cmd.Release {
		return cmd.acted(c, w, "released", name, name+" is not held")
	}
	what := fmt.Sprintf("%s to cut %d", name, done.Entry.Cut)
	ending := cmd.acted(c, w, "rolled-back", what, "the generation is held there already")
	if w.Changed {
		c.printf("withdrawn: %s and %s",
			countText(done.WithdrawnSnapshots, "snapshot", ""), countText(done.WithdrawnSeeds, "seed", ""))
	}
	if w.Commit != "" {
		const held = "It is held there until `efgit publish --correct` from a good database, or `efgit rollback %s --release`."
		c.printf(held, generation)
	}
	return ending
}
