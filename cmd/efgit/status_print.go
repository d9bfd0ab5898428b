package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/internal/job/health"
	"github.com/efgit/efgit/internal/job/history"
	"github.com/efgit/efgit/internal/preview"
)

// printLinks writes a line for each link, and the answer last, where a terminal leaves it in sight.
func printLinks(c *console, report health.Report) {
	words := map[health.State]string{health.OK: "ok", health.Unchecked: "unchecked", health.Broken: "BROKEN"}
	names := map[health.State][]string{}
	var rows [][]string
	for _, link := range report.Links {
		name, message := link.Name, link.Message
		if link.Name == "ref" {
			name += " " + link.Subject
		}
		if link.Reason != "" {
			message = link.Reason + ": " + message
		}
		rows = append(rows, []string{words[link.State], name, message})
		if link.Fix != "" {
			rows = append(rows, []string{"", "", link.Fix})
		}
		names[link.State] = append(names[link.State], name)
	}
	c.printf("")
	c.table(nil, rows)
	list := func(state health.State) string { return strings.Join(slices.Compact(names[state]), ", ") }
	switch report.Health {
	case health.Broken:
		c.printf("\nBroken: %s.", list(health.Broken))
	case health.Unchecked:
		c.printf("\nNothing that was checked is broken. Not checked: %s.", list(health.Unchecked))
	case health.OK:
		c.printf("\nEverything is fine.")
	}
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
	generations := mostWanted(s)
	shortSection(c, []string{"GENERATION", "STREAM", "PROCESSOR", "CUT", "AGE", "SIZE"}, generations, generationRow)
	seeds := slices.SortedStableFunc(slices.Values(s.Seeds), func(a, b history.SeedStatus) int {
		return b.Saved().Compare(a.Saved())
	})
	shortSection(c, []string{"SEED", "BLOCKS", "EVENTS", "AGE", "SIZE"}, seeds, seedRow)
	shortSection(c, []string{"PREVIEW", "GENERATIONS", "SIZE", "SOURCE"}, s.Previews, previewRow)
	shortSection(c, []string{"PIN", "SINCE", "NOTE"}, s.Pins, pinRow)
}

// mostWanted puts first the generations that have a label or a hold, and among equals the newest.
func mostWanted(s *history.Status) []history.GenerationStatus {
	rank := func(g history.GenerationStatus) int {
		if g.Hold != nil || len(history.LabelsOf(g.Generation, s.Labels)) > 0 {
			return 0
		}
		return 1
	}
	return slices.SortedStableFunc(slices.Values(s.Generations), func(a, b history.GenerationStatus) int {
		return cmp.Or(rank(a)-rank(b), b.Saved().Compare(a.Saved()))
	})
}

// shortSection keeps a table short, so that the status of a project that has run for years still fits a screen.
func shortSection[T any](c *console, header []string, items []T, row func(T) []string) {
	const most = 6
	section(c, header, items[:min(len(items), most)], row)
	if len(items) > most {
		c.printf("and %d more, which --json lists", len(items)-most)
	}
}

func (cmd *statusCmd) age(saved time.Time) string {
	if saved.IsZero() {
		return "?"
	}
	return spanText(cmd.now().Sub(saved))
}
