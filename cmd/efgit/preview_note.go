package main

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/forge"
	"github.com/efgit/efgit/internal/markdown"
	"github.com/efgit/efgit/verify"
)

// A previewNote is what a reviewer reads: a comment, or a fork's job summary.
// Whatever comes from a branch or a database goes in as code.
type previewNote struct {
	preview     gitlayout.Preview
	url, app    string
	generations []gitlayout.PreviewGeneration
	current     string // this run's generation
	stream      string // and its stream
	seedOnly    bool

	production *baseline // nil if it could not be read
	difference *verify.Difference
	failure    error // of the comparison
}

// A detail caps a note: the example rows of each entity, and the length of every other list.
type detail struct{ rows, items int }

// markdown gives as much detail as fits in a comment. A notice takes the place of what was published.
func (n *previewNote) markdown(notice string) (text string) {
	for _, d := range []detail{{3 * exampleRows, 200}, {1, 200}, {0, 200}, {0, 40}, {0, 5}} {
		paragraphs := []string{"### Preview " + markdown.Code(n.preview.Name), notice}
		if notice == "" {
			paragraphs = append(paragraphs, n.links(), n.generationTable(d))
		}
		paragraphs = append(paragraphs, n.comparison(d)...)
		text = strings.Join(slices.DeleteFunc(paragraphs, func(p string) bool { return p == "" }), "\n\n")
		if len(text) <= forge.LongestComment {
			break
		}
	}
	return text
}

func (n *previewNote) links() string {
	var lines []string
	if n.app != "" {
		lines = append(lines, "- **"+markdown.Link("Open the app on this preview", n.app)+"**")
	}
	if n.url != "" {
		lines = append(lines, "- Index: "+markdown.Link(markdown.Code(n.url), n.url))
	} else {
		lines = append(
			lines,
			"- Index: "+markdown.Code("previews/"+n.preview.Name+"/publication.json")+", beside production's",
		)
	}
	return strings.Join(lines, "\n")
}

func (n *previewNote) generationTable(d detail) string {
	all := n.generations
	if len(all) == 0 {
		return ""
	}
	source, _ := forge.ParseRepository(n.preview.SourceRepo) // --comment has checked it
	var rows [][]string
	for _, g := range all[max(0, len(all)-d.items):] {
		generation := markdown.Code(format.Short(g.Generation))
		if g.Generation == n.current {
			generation += " (latest)"
		}
		rows = append(
			rows,
			[]string{
				generation,
				markdown.Code(format.Short(g.Entry.Processor)),
				commitCell(source, g.SourceCommit),
				fmt.Sprint(g.Entry.Cut),
				bytesText(g.Size),
			},
		)
	}
	return markdown.Table(
		[]string{"generation", "processor", "commit", "cut", "size"},
		rows,
	) + leftOut(
		len(all)-len(rows),
		"earlier generations",
	)
}

var commitID = regexp.MustCompile(`^[0-9a-f]{7,64}$`)

func commitCell(source forge.Repository, commit string) string {
	cell := markdown.Code(cmp.Or(format.Short(commit), "-"))
	if !commitID.MatchString(commit) {
		return cell
	}
	return markdown.Link(cell, source.CommitURL(commit))
}

func (n *previewNote) comparison(d detail) []string {
	if n.production == nil {
		return []string{"Production could not be read, so there is no comparison."}
	}
	if n.production.generation == "" && !n.seedOnly {
		return []string{"Production has no snapshot to compare with."}
	}
	var paragraphs []string
	if p := n.production; p.generation != "" {
		paragraphs = []string{
			"#### Against production's generation " + markdown.Code(format.Short(p.generation)),
			n.streamChange(),
		}
	}
	switch {
	case n.seedOnly:
		return append(
			paragraphs,
			"This processor has no snapshot, so there are no rows to compare. An app can fold production's seed in the browser, if the stream has one.",
		)
	case n.failure != nil:
		return append(paragraphs, "The comparison failed: "+markdown.Code(clip(problemOf(n.failure).Message, 500)))
	case n.difference == nil:
		return paragraphs
	}
	return append(paragraphs, differenceParagraphs(n.difference, d)...)
}

func (n *previewNote) streamChange() string {
	switch was := n.production.entry.Stream; n.stream {
	case "":
		return ""
	case was:
		return "The stream is the same."
	default:
		return fmt.Sprintf(
			"**The stream changed too**, from %s to %s: the contracts, the events or the stream config differ.",
			markdown.Code(format.Short(was)),
			markdown.Code(format.Short(n.stream)),
		)
	}
}

func differenceParagraphs(diff *verify.Difference, d detail) []string {
	paragraphs := []string{fmt.Sprintf("Both are read at block %d, so any difference is the code's.", diff.BlockA)}
	if !diff.SameBlock {
		paragraphs[0] = fmt.Sprintf(
			"Production is at block %d and the preview at block %d, so the difference also has what the chain did in between.",
			diff.BlockA,
			diff.BlockB,
		)
	}
	if diff.Same() {
		paragraphs = append(paragraphs, "**No declaration or row differs.**")
	}
	if all := diff.Declarations; len(all) > 0 {
		var lines []string
		for _, change := range all[:min(len(all), d.items)] {
			lines = append(lines, clip(change, 300))
		}
		paragraphs = append(
			paragraphs,
			"Declarations:",
			markdown.Block("text", lines)+leftOut(len(all)-len(lines), "more changes"),
		)
	}
	// Those that differ come first, so they are the last to be left out.
	entities := slices.Concat(
		slices.DeleteFunc(slices.Clone(diff.Entities), func(e verify.EntityDiff) bool { return !e.Differs() }),
		slices.DeleteFunc(slices.Clone(diff.Entities), verify.EntityDiff.Differs))
	var rows [][]string
	var examples []string
	for _, e := range entities[:min(len(entities), d.items)] {
		name := markdown.Code(clip(e.Entity, 80))
		rows = append(
			rows,
			[]string{
				name,
				fmt.Sprint(e.RowsA),
				fmt.Sprint(e.RowsB),
				fmt.Sprint(e.Added),
				fmt.Sprint(e.Removed),
				fmt.Sprint(e.Changed),
			},
		)
		if shown := e.Examples[:min(len(e.Examples), d.rows)]; len(shown) > 0 {
			examples = append(
				examples,
				fmt.Sprintf("%s, %d of %d:", name, len(shown), e.Added+e.Removed+e.Changed),
				exampleBlock(shown),
			)
		}
	}
	table := markdown.Table(
		[]string{"entity", "rows in production", "in the preview", "added", "removed", "changed"},
		rows,
	)
	if d.rows == 0 {
		examples = []string{"Example rows are left out for size. `efgit diff` shows them."}
	}
	return slices.Concat(paragraphs, []string{table + leftOut(len(entities)-len(rows), "more entities")}, examples)
}

func exampleBlock(rows []verify.RowDiff) string {
	const longestValue = 100 // a u256 has 78 digits
	var lines []string
	for _, row := range rows {
		row.Fields = slices.Clone(row.Fields)
		for i, f := range row.Fields {
			row.Fields[i].A, row.Fields[i].B = clip(f.A, longestValue), clip(f.B, longestValue)
		}
		sign := cmp.Or(map[string]string{"added": "+", "removed": "-"}[row.Change], "!")
		lines = append(lines, sign+" "+clip(row.String(), 600))
	}
	return markdown.Block("diff", lines)
}

func clip(text string, most int) string {
	if short := fmt.Sprintf("%.*s", most, text); short != text {
		return short + "…"
	}
	return text
}

func leftOut(count int, what string) string {
	if count == 0 {
		return ""
	}
	return fmt.Sprintf("\n\n%d %s are left out for size.", count, what)
}
