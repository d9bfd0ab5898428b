package main

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/gitlayout"
)

// pagesLimit is the most that GitHub Pages serves as one site.
const pagesLimit = 1_000_000_000

type statusCmd struct {
	MaxSiteSize size `placeholder:"SIZE" help:"The host's limit (1GB, as on GitHub Pages)."`
	siteFlags
	clockFlag
}

func (statusCmd) Help() string {
	return `Sizes count the bodies, those of previews too, and not an app that shares the branch. With --dir or --url it shows the entries alone, since the rest is read from the branch's history.

Example:

	efgit status`
}

type statusReport struct {
	*gitlayout.Status
	Limit  int64     `json:"limit"`
	FullAt time.Time `json:"fullAt,omitzero"` // absent if the site does not grow
}

func (cmd *statusCmd) Run(ctx context.Context, c *console) error {
	if cmd.Dir != "" || cmd.URL != "" {
		return cmd.ofSite(ctx, c)
	}
	return repoReader{
		cmp.Or(cmd.Repo, "origin"),
		cmd.branchFlags,
		cmd.limitFlags,
	}.read(
		ctx,
		c,
		cmd.now,
		func(b *gitlayout.Branch, tip *gitlayout.Tip) error {
			s, err := tip.Status(ctx)
			if err != nil {
				return err
			}
			r := statusReport{Status: s, Limit: cmp.Or(int64(cmd.MaxSiteSize), pagesLimit)}
			r.FullAt = fullAt(cmd.now(), r.Limit-s.Stored, s.Growth)
			c.printf("%s, at commit %s", b, format.Short(s.Commit))
			cmd.printEntries(c, s)
			cmd.printRoom(c, r)
			if s.Damage != "" {
				c.warnf("%s. Run `efgit restore`.", s.Damage)
			}
			return c.emit(r)
		},
	)
}

// fullAt returns the zero time for a site that does not grow, or not within a thousand years.
func fullAt(now time.Time, room, perDay int64) time.Time {
	now = now.UTC().Truncate(time.Second)
	switch {
	case room <= 0:
		return now
	case perDay <= 0 || room/perDay > 365_000:
		return time.Time{}
	}
	return now.AddDate(0, 0, int(room/perDay))
}

func (cmd *statusCmd) printEntries(c *console, s *gitlayout.Status) {
	age := func(saved time.Time) string {
		if saved.IsZero() {
			return "?"
		}
		return spanText(cmd.now().Sub(saved))
	}
	section(
		c,
		[]string{"GENERATION", "STREAM", "PROCESSOR", "CUT", "AGE", "SIZE"},
		s.Generations,
		func(g gitlayout.GenerationStatus) []string {
			row := []string{
				format.Short(g.Generation),
				format.Short(g.Stream),
				format.Short(g.Processor),
				fmt.Sprint(g.Cut),
				age(g.Saved()),
				bytesText(g.Size),
			}
			if g.Hold != nil {
				row = append(row, "held since "+timeText(g.Hold.Since))
			}
			return row
		},
	)
	section(c, []string{"SEED", "BLOCKS", "EVENTS", "AGE", "SIZE"}, s.Seeds, func(seed gitlayout.SeedStatus) []string {
		return []string{
			format.Short(seed.Stream),
			fmt.Sprintf("%d-%d", seed.Coverage.FromBlock, seed.Coverage.ToBlock),
			fmt.Sprint(seed.Events),
			age(seed.Saved()),
			bytesText(seed.Size),
		}
	})
	section(
		c,
		[]string{"PREVIEW", "GENERATIONS", "SIZE", "SOURCE"},
		s.Previews,
		func(p gitlayout.PreviewState) []string {
			return []string{p.Name, fmt.Sprint(len(p.Generations)), bytesText(p.Bytes), p.SourceRepo}
		},
	)
	section(c, []string{"PIN", "SINCE", "NOTE"}, s.Pins, func(p gitlayout.PinStatus) []string {
		return []string{format.Short(p.ContentHash), timeText(p.Since), p.Note}
	})
}

func (*statusCmd) printRoom(c *console, r statusReport) {
	c.printf(
		"\nstored: %s in %s, %.1f%% of %s; %s is superseded",
		bytesText(
			r.Stored,
		),
		countText(r.Bodies, "body", "bodies"),
		100*float64(r.Stored)/float64(r.Limit),
		bytesText(r.Limit),
		bytesText(r.Superseded),
	)
	switch {
	case r.Stored >= r.Limit:
		c.printf("growth: %s a day; the limit is reached", bytesText(r.Growth))
	case r.FullAt.IsZero():
		c.printf("growth: %s a day; the limit is not in sight", bytesText(r.Growth))
	default:
		c.printf("growth: %s a day; the limit is reached on %s", bytesText(r.Growth), r.FullAt.Format(time.DateOnly))
	}
}
