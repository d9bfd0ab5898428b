package main

import (
	"context"
	"fmt"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
)

type rollbackCmd struct {
	Generation string `arg:"" help:"The generation's digest, or its first digits."`
	To         string `xor:"act" required:"" placeholder:"COMMIT" help:"Put back the entry that this commit had, and hold it."`
	Release    bool   `xor:"act" required:"" help:"End the hold, so that the generation can be published again."`
	Note       string `placeholder:"TEXT" help:"Why, for the log."`
	repoWriter
}

func (rollbackCmd) Help() string {
	return `While a generation is held, publish and promote refuse it and restore keeps it where it is. A tab that has already installed the wrong state keeps it until a new bundle ships.

Example:

	efgit rollback 9bcf8890 --to 4f1c2a7 --repo origin
	efgit rollback 9bcf8890 --release --repo origin`
}

type rollbackReport struct {
	act
	Generation string         `json:"generation"`
	Snapshot   index.Snapshot `json:"snapshot"`
}

func (cmd *rollbackCmd) Run(ctx context.Context, c *console) error {
	return cmd.write(ctx, c, func(b *gitlayout.Branch) error {
		if cmd.Release {
			done, err := b.Release(ctx, cmd.Generation, cmd.Note)
			if err != nil {
				return err
			}
			name := "generation " + done.Generation
			return c.emit(
				rollbackReport{
					cmd.acted(c, done.Written, "released", name, name+" is not held"),
					done.Generation,
					done.Entry,
				},
			)
		}
		done, err := b.Rollback(ctx, cmd.Generation, cmd.To, cmd.Note)
		if err != nil {
			return err
		}
		held := fmt.Sprintf("generation %s to cut %d", done.Generation, done.Entry.Cut)
		r := rollbackReport{
			cmd.acted(c, done.Written, "rolled-back", held, "the generation is held there already"),
			done.Generation,
			done.Entry,
		}
		if done.Commit != "" {
			c.printf("It is held there until `efgit rollback %s --release`.", format.Short(done.Generation))
		}
		return c.emit(r)
	})
}
