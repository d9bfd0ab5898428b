package main

import (
	"context"

	"github.com/efgit/efgit/gitlayout"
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
	return cmd.writeEach(ctx, c, func(b *gitlayout.Branch) (actReport, error) {
		contentHash, written, err := b.Pin(ctx, cmd.Body, cmd.Note)
		if err != nil {
			return nil, err
		}
		done := cmd.acted(c, written, "pinned", contentHash, contentHash+" is pinned already")
		return pinReport{done, contentHash}, nil
	})
}

type unpinCmd struct{ pinFlags }

func (unpinCmd) Help() string {
	return `The body stays until a prune finds it superseded for long enough.

Example:

	efgit unpin 956652dae875 --repo origin`
}

func (cmd *unpinCmd) Run(ctx context.Context, c *console) error {
	return cmd.writeEach(ctx, c, func(b *gitlayout.Branch) (actReport, error) {
		contentHash, written, err := b.Unpin(ctx, cmd.Body, cmd.Note)
		if err != nil {
			return nil, err
		}
		done := cmd.acted(c, written, "unpinned", contentHash, cmd.Body+" is not pinned")
		return pinReport{done, contentHash}, nil
	})
}
