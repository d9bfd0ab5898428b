package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/job/history"
	"github.com/efgit/efgit/internal/job/publish"
	"github.com/efgit/efgit/internal/preview"
)

type statusCmd struct {
	MaxSiteSize size `placeholder:"SIZE" help:"The host's limit (1GB, as on GitHub Pages)."`
	siteFlags
	clockFlag
}

func (statusCmd) Help() string {
	return `Sizes count the bodies, those of previews too, and not an app that shares the branch. ` +
		`With --dir or --url it shows no totals or growth, since those are read from the branch's history.

Example:

	efgit status`
}

type statusReport struct {
	*history.Status
	Limit  int64     `json:"limit"`
	FullAt time.Time `json:"fullAt,omitzero"` // absent if the site does not grow
}

func (cmd *statusCmd) Run(ctx context.Context, c *console) error {
	if cmd.Dir != "" || cmd.URL != "" {
		return cmd.ofSite(ctx, c)
	}
	reader := repoReader{cmp.Or(cmd.Repo, "origin"), cmd.branchFlags, cmd.limitFlags}
	return reader.read(ctx, c, cmd.now, func(b *gitlayout.Branch, tip *gitlayout.Tip) error {
		s, err := history.StatusOf(ctx, tip)
		if err != nil {
			return err
		}
		limit := cmp.Or(int64(cmd.MaxSiteSize), publish.PagesLimit)
		r := statusReport{s, limit, history.FullAt(s, limit, cmd.now())}
		c.printf("%s, at commit %s", b, format.Short(s.Commit))
		cmd.printEntries(c, s)
		printRoom(c, r)
		if !s.Keeper {
			c.printf("keeper: none, so a forced push would go unnoticed. A host that takes %s gets it with the next write", b.Keeper())
		}
		if s.Damage != "" {
			c.warnf("%s. Run `efgit restore`.", s.Damage)
		}
		return c.emit(r)
	})
}

// ofSite shows the entries of a directory or a served site.
func (cmd *statusCmd) ofSite(ctx context.Context, c *console) error {
	from, err := cmd.location(c).Open(ctx)
	if err != nil {
		return err
	}
	defer from.Close()
	site, err := from.Site("")
	if err != nil {
		return err
	}
	s, err := history.SiteStatus(ctx, site, cmd.limits(), func(err error) { c.warnf("%v", err) })
	if err != nil {
		return err
	}
	c.printf("%s", from.Name)
	cmd.printEntries(c, s)
	return c.emit(struct {
		Generations []history.GenerationStatus `json:"generations"`
		Seeds       []history.SeedStatus       `json:"seeds"`
		Pins        []history.PinStatus        `json:"pins"`
		Labels      map[string]string          `json:"labels,omitempty"`
		Withdrawn   int                        `json:"withdrawn"`
	}{s.Generations, s.Seeds, s.Pins, s.Labels, s.Withdrawn})
}

func (cmd *statusCmd) printEntries(c *console, s *history.Status) {
	generationRow := func(g history.GenerationStatus) []string {
		var notes rowNotes
		notes.addLabels(history.LabelsOf(g.Generation, s.Labels))
		notes.add(g.WithdrawnSnapshots > 0, fmt.Sprint(g.WithdrawnSnapshots, " withdrawn"))
		if g.Hold != nil {
			notes.add(true, "held since "+timeText(g.Hold.Since))
		}
		return []string{
			format.Short(g.Generation), format.Short(g.Stream), format.Short(g.Processor),
			fmt.Sprint(g.Cut), cmd.age(g.Saved()), bytesText(g.Size), notes.String(),
		}
	}
	seedRow := func(seed history.SeedStatus) []string {
		var notes rowNotes
		notes.add(seed.Withdrawn, "[withdrawn]")
		notes.add(seed.WithdrawnSeeds > 0, fmt.Sprint(seed.WithdrawnSeeds, " withdrawn"))
		blocks := fmt.Sprintf("%d-%d", seed.Coverage.FromBlock, seed.Coverage.ToBlock)
		return []string{
			format.Short(seed.Stream), blocks, fmt.Sprint(seed.Events),
			cmd.age(seed.Saved()), bytesText(seed.Size), notes.String(),
		}
	}
	previewRow := func(p preview.Summary) []string {
		var notes rowNotes
		for _, key := range slices.Sorted(maps.Keys(p.Faults)) {
			notes.add(true, fmt.Sprintf("[%s: %s]", p.Faults[key].Reason, format.Short(key)))
		}
		return []string{p.Name, fmt.Sprint(len(p.Generations)), bytesText(p.Bytes), p.SourceRepo, notes.String()}
	}
	pinRow := func(p history.PinStatus) []string {
		return []string{format.Short(p.ContentHash), timeText(p.Since), p.Note}
	}
	section(c, []string{"GENERATION", "STREAM", "PROCESSOR", "CUT", "AGE", "SIZE"}, s.Generations, generationRow)
	section(c, []string{"SEED", "BLOCKS", "EVENTS", "AGE", "SIZE"}, s.Seeds, seedRow)
	section(c, []string{"PREVIEW", "GENERATIONS", "SIZE", "SOURCE"}, s.Previews, previewRow)
	section(c, []string{"PIN", "SINCE", "NOTE"}, s.Pins, pinRow)
}

func (cmd *statusCmd) age(saved time.Time) string {
	if saved.IsZero() {
		return "?"
	}
	return spanText(cmd.now().Sub(saved))
}

func printRoom(c *console, r statusReport) {
	bodies := countText(r.Bodies, "body", "bodies")
	percent := 100 * float64(r.Stored) / float64(r.Limit)
	c.printf("\nstored: %s in %s, %.1f%% of %s; %s is superseded",
		bytesText(r.Stored), bodies, percent, bytesText(r.Limit), bytesText(r.Superseded))
	switch {
	case r.Stored >= r.Limit:
		c.printf("growth: %s a day; the limit is reached", bytesText(r.Growth))
	case r.FullAt.IsZero():
		c.printf("growth: %s a day; the limit is not in sight", bytesText(r.Growth))
	default:
		c.printf("growth: %s a day; the limit is reached on %s", bytesText(r.Growth), r.FullAt.Format(time.DateOnly))
	}
	c.printf("repository: grows by %s a day, or %s a year, which no prune frees",
		bytesText(r.RepositoryGrowth), bytesText(365*r.RepositoryGrowth))
}
