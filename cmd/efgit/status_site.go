package main

import (
	"context"
	"io"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/verify"
)

// ofSite shows the entries of a directory or a served site.
func (cmd *statusCmd) ofSite(ctx context.Context, c *console) error {
	from, err := cmd.open(ctx, c)
	if err != nil {
		return err
	}
	defer from.close()
	site, err := from.site("")
	if err != nil {
		return err
	}
	ix, err := verify.ReadIndex(ctx, site, cmd.limits())
	if err != nil {
		return err
	}
	s := &gitlayout.Status{Generations: []gitlayout.GenerationStatus{}, Seeds: []gitlayout.SeedStatus{}}
	for generation, e := range ix.Snapshots() {
		s.Generations = append(
			s.Generations,
			gitlayout.GenerationStatus{Generation: generation, Snapshot: e, Size: cmd.weigh(ctx, c, site, e.Body)},
		)
	}
	for _, e := range ix.Seeds() {
		s.Seeds = append(s.Seeds, gitlayout.SeedStatus{Seed: e, Size: cmd.weigh(ctx, c, site, e.Body)})
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	c.printf("%s", from.name)
	cmd.printEntries(c, s)
	return c.emit(map[string]any{"generations": s.Generations, "seeds": s.Seeds})
}

// weigh returns a body's size, or 0 with a warning.
func (cmd *statusCmd) weigh(ctx context.Context, c *console, site verify.Site, body string) (size int64) {
	file, err := site.Open(ctx, body)
	if err == nil {
		defer file.Close()
		size, err = io.Copy(
			io.Discard,
			format.Cap(file, cmd.limits().OrDefault().Inflated, body, "--max-inflated-size"),
		)
	}
	if err != nil {
		c.warnf("%v", err)
		return 0
	}
	return size
}
