package main

import (
	"context"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/job/export"
)

type exportCmd struct {
	Dir         string `arg:"" help:"A folder that is new or empty."`
	Generation  string `placeholder:"NAME" help:"Write only this generation's entry and body. Give a label, or a digest's start."`
	MaxSiteSize size   `group:"Limits" rare:"" default:"10GB" placeholder:"SIZE" help:"Refuse a larger site (10GB); 0 for no limit."`
	repoReader
}

func (exportCmd) Help() string {
	return `It writes every file that the host would serve, an app's too, but no link and no submodule.
With --generation it writes a publication of one entry, for an app to ship as a fallback.

Example:

	efgit export _site
	efgit export web/static/fallback --generation main`
}

func (cmd *exportCmd) Run(ctx context.Context, c *console) error {
	o := export.Options{Dir: cmd.Dir, Generation: cmd.Generation, MaxSize: int64(cmd.MaxSiteSize), Limits: cmd.limits()}
	return cmd.withTip(ctx, c, func(tip *gitlayout.Tip) error {
		r, err := export.Run(ctx, tip, o)
		if err != nil {
			return err
		}
		files := countText(r.Files, "file", "")
		c.printf("exported %s (%s) of commit %s to %s", files, bytesText(r.Bytes), format.Short(r.Commit), r.Dir)
		return c.emit(struct {
			Outcome string `json:"outcome"`
			*export.Result
		}{"exported", r})
	})
}
