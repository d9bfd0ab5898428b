package main

import (
	"context"

	"github.com/efgit/efgit/internal/job/mirrors"
	"github.com/efgit/efgit/internal/job/operate"
)

type pinFlags struct {
	Body string `arg:"" name:"hash" help:"The body's content hash, its first digits, or the body's name."`
	Note string `placeholder:"TEXT" help:"Why, for status and the log."`
	mirrorWriter
}

type pinReport struct {
	act
	ContentHash string `json:"contentHash,omitempty"`
}

type pinCmd struct{ pinFlags }

func (pinCmd) Help() string {
	return `Pin a body whose hash or URL is compiled into a released app, such as a seed.

Example:

	efgit pin 956652dae875 --repo origin --note "in app 1.4"`
}

func (cmd *pinCmd) Run(ctx context.Context, c *console) error {
	repos, err := cmd.repos(c)
	if err != nil {
		return err
	}
	return reportEach(c, operate.Pin(ctx, repos, cmd.Body, cmd.Note, true), func(o mirrors.Outcome[string]) any {
		return pinReport{cmd.acted(c, o.Written, "pinned", o.Value, o.Value+" is pinned already"), o.Value}
	})
}

type unpinCmd struct{ pinFlags }

func (unpinCmd) Help() string {
	return `The body stays until a prune finds it superseded for long enough.

Example:

	efgit unpin 956652dae875 --repo origin`
}

func (cmd *unpinCmd) Run(ctx context.Context, c *console) error {
	repos, err := cmd.repos(c)
	if err != nil {
		return err
	}
	return reportEach(c, operate.Pin(ctx, repos, cmd.Body, cmd.Note, false), func(o mirrors.Outcome[string]) any {
		return pinReport{cmd.acted(c, o.Written, "unpinned", o.Value, cmd.Body+" is not pinned"), o.Value}
	})
}
