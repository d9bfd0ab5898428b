package review

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/internal/tool/excerpt"
	"github.com/efgit/efgit/internal/tool/markdown"
	"github.com/efgit/efgit/verify"
)

func comparisonParagraphs(c *Comparison, d detail) []string {
	var paragraphs []string
	if c.Baseline != nil {
		heading := "#### Against production's generation " + nameOf(*c.Baseline)
		paragraphs = []string{heading, streamChange(c.Baseline.Stream, c.Head.Stream)}
	}
	if c.Difference == nil {
		return append(paragraphs, whyParagraph(c.Why))
	}
	paragraphs = append(paragraphs, blocksOf(c.Difference))
	if c.Difference.Same() {
		paragraphs = append(paragraphs, "**No declaration or row differs.**")
	}
	return slices.Concat(paragraphs, declarationParagraphs(c.Difference, d), entityParagraphs(c.Difference, d))
}

// whyParagraph shows as code whatever is not one of our own sentences.
func whyParagraph(why string) string {
	if slices.Contains([]string{productionUnreadable, productionEmpty, seedOnly}, why) {
		return why
	}
	failure := strings.TrimPrefix(why, comparisonFailed)
	return comparisonFailed + markdown.Code(excerpt.Start(failure, longestFailure))
}

func streamChange(was, now string) string {
	if was == now {
		return "The stream is the same."
	}
	const changed = "**The stream changed too**, from %s to %s: the contracts, the events or the stream config differ."
	return fmt.Sprintf(changed, markdown.Code(format.Short(was)), markdown.Code(format.Short(now)))
}

func blocksOf(difference *verify.Difference) string {
	if difference.SameBlock {
		return fmt.Sprintf("Both are read at block %d, so any difference is the code's.", difference.BlockA)
	}
	const apart = "Production is at block %d and the preview at block %d, " +
		"so the difference also has what the chain did in between."
	return fmt.Sprintf(apart, difference.BlockA, difference.BlockB)
}

func declarationParagraphs(difference *verify.Difference, d detail) []string {
	const longest = 1000 // an enum's change has both lists of values
	all := difference.Declarations
	if len(all) == 0 {
		return nil
	}
	lines := startsOf(all[:min(len(all), d.items)], longest)
	return []string{"Declarations:", markdown.Block("text", lines) + leftOut(len(all)-len(lines), "more changes")}
}

func entityParagraphs(difference *verify.Difference, d detail) []string {
	// Those that differ come first, so they are the last to be left out.
	var differing, same []verify.EntityDiff
	for _, e := range difference.Entities {
		if e.Differs() {
			differing = append(differing, e)
		} else {
			same = append(same, e)
		}
	}
	entities := slices.Concat(differing, same)

	var rows [][]string
	var examples []string
	for _, e := range entities[:min(len(entities), d.items)] {
		name := markdown.Code(excerpt.Start(e.Entity, 80))
		row := []string{name}
		for _, count := range []int{e.RowsA, e.RowsB, e.Added, e.Removed, e.Changed} {
			row = append(row, fmt.Sprint(count))
		}
		rows = append(rows, row)

		shown := FirstOfEachKind(e.Examples, exampleRows)
		shown = shown[:min(len(shown), d.rows)]
		if len(shown) > 0 {
			heading := fmt.Sprintf("%s, %d of %d:", name, len(shown), e.Added+e.Removed+e.Changed)
			examples = append(examples, heading, exampleBlock(shown))
		}
	}
	if d.rows == 0 {
		examples = []string{"Example rows are left out for size. `efgit diff` shows them."}
	}
	header := []string{"entity", "rows in production", "in the preview", "added", "removed", "changed"}
	table := markdown.Table(header, rows)
	return append([]string{table + leftOut(len(entities)-len(rows), "more entities")}, examples...)
}

var signs = map[string]string{"added": "+", "removed": "-"}

func exampleBlock(rows []verify.RowDiff) string {
	const longestValue, longestLine = 100, 600 // a u256 has 78 digits
	var lines []string
	for _, row := range rows {
		sign := cmp.Or(signs[row.Change], "!")
		lines = append(lines, sign+" "+excerpt.Start(shortened(row, longestValue).String(), longestLine))
	}
	return markdown.Block("diff", lines)
}
