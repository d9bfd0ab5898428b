package main

import (
	"context"
	"fmt"

	"github.com/efgit/efgit/internal/job/operate"
	"github.com/efgit/efgit/internal/upkeep"
)

type compactCmd struct {
	ArchiveTo string `required:"" placeholder:"REPO" help:"Save the whole history here first, as a new branch."`
	Repo      string `group:"Where" required:"" placeholder:"REPO" help:"A URL, a path or a remote's name."`
	writeFlags
}

func (compactCmd) Help() string {
	return `This is the only command that rewrites the branch. ` +
		`A publication that lands meanwhile is kept, and the log stays as it was. ` +
		`The host frees the space when it next collects garbage.

Example:

	efgit compact --repo origin --archive-to ../archive.git`
}

type compactReport struct {
	act
	upkeep.Compacted
}

func (cmd *compactCmd) Run(ctx context.Context, c *console) error {
	repo, err := cmd.writeOptions(c, cmd.Repo)
	if err != nil {
		return err
	}
	o := operate.Compact(ctx, repo, cmd.ArchiveTo)
	if o.Err != nil {
		return o.Err
	}
	done := o.Value
	what := fmt.Sprintf("%d commits, which are archived up to %s as %s of %s",
		done.Commits, done.Archive.Tip, done.Archive.Branch, done.Archive.Repo)
	return c.emit(compactReport{cmd.acted(c, o.Written, "compacted", what, "the branch has one commit"), done})
}
