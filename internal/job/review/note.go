package review

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/preview"
	"github.com/efgit/efgit/internal/tool/excerpt"
	"github.com/efgit/efgit/internal/tool/forge"
	"github.com/efgit/efgit/internal/tool/markdown"
)

// A note is what a reviewer reads: a comment, or the summary of a fork's job.
// Whatever comes from a branch or a database goes in as code.
type note struct {
	preview    preview.ID
	comparison *Comparison
	url, app   string
	state      preview.Summary
	warnings   []format.Warning // of the push
}

// A detail caps a note: the example rows of each entity, and the length of every other list.
type detail struct{ rows, items int }

// exampleRows is how many rows of each kind of change a note shows for an entity.
const exampleRows = 3

var details = []detail{{3 * exampleRows, 200}, {1, 200}, {0, 200}, {0, 40}, {0, 5}}

// markdown gives as much detail as fits in a comment. A notice takes the place of what was published.
func (n *note) markdown(notice string) (text string) {
	for _, d := range details {
		paragraphs := []string{"### Preview " + markdown.Code(n.preview.Name), notice}
		if notice == "" {
			paragraphs = slices.Concat(paragraphs, n.faults(), []string{n.links(), n.generationTable(d)})
		}
		paragraphs = append(paragraphs, comparisonParagraphs(n.comparison, d)...)
		text = strings.Join(slices.DeleteFunc(paragraphs, func(p string) bool { return p == "" }), "\n\n")
		if len(text) <= forge.LongestComment {
			break
		}
	}
	return text
}

var faultHeadlines = map[string]string{
	index.Contradicts: "**This preview's database contradicts what is published.**",
	index.Withdrawn:   "**This preview has a state that production has withdrawn as wrong.**",
}

// faults come first, since a reviewer must not merge without seeing them.
func (n *note) faults() []string {
	const mostLines, longestLine = 12, 300
	var paragraphs []string
	for _, warning := range n.warnings {
		headline, isFault := faultHeadlines[warning.Reason]
		if !isFault {
			continue
		}
		lines := strings.SplitN(warning.Message, "\n", mostLines)
		paragraphs = append(paragraphs, headline, markdown.Block("text", startsOf(lines, longestLine)))
	}
	return paragraphs
}

func (n *note) links() string {
	var lines []string
	if n.app != "" {
		lines = append(lines, "- **"+markdown.Link("Open the app on this preview", n.app)+"**")
	}
	address := markdown.Code("previews/"+n.preview.Name+"/"+index.FileName) + ", beside production's"
	if n.url != "" {
		address = markdown.Link(markdown.Code(n.url), n.url)
	}
	return strings.Join(append(lines, "- Index: "+address), "\n")
}

func (n *note) generationTable(d detail) string {
	all := n.state.Generations
	if len(all) == 0 {
		return ""
	}
	source, _ := forge.ParseRepository(n.preview.SourceRepo) // a comment is only written if it has one
	var rows [][]string
	for _, g := range all[max(0, len(all)-d.items):] {
		rows = append(rows, []string{
			n.generationCell(g.Generation),
			markdown.Code(format.Short(g.Entry.Processor)),
			commitCell(source, g.SourceCommit),
			fmt.Sprint(g.Entry.Cut),
			humanize.Bytes(uint64(max(g.Size, 0))),
		})
	}
	table := markdown.Table([]string{"generation", "processor", "commit", "cut", "size"}, rows)
	return table + leftOut(len(all)-len(rows), "earlier generations")
}

func (n *note) generationCell(generation string) string {
	cell := markdown.Code(format.Short(generation))
	if head := n.comparison.Head; generation == head.Generation {
		cell = nameOf(head) + " (latest)"
	}
	if fault, ok := n.state.Faults[generation]; ok {
		cell += " **" + markdown.Code(excerpt.Start(fault.Reason, 20)) + "**"
	}
	return cell
}

// nameOf names a generation, with a few of its labels.
func nameOf(side Side) string {
	const mostLabels, longestLabel = 5, 80
	names := []string{markdown.Code(format.Short(side.Generation))}
	for _, label := range startsOf(side.Labels[:min(len(side.Labels), mostLabels)], longestLabel) {
		names = append(names, markdown.Code(label))
	}
	return strings.Join(names, " ")
}

func commitCell(source forge.Repository, commit string) string {
	cell := markdown.Code(cmp.Or(format.Short(commit), "-"))
	if len(commit) < 7 || len(commit) > 64 || strings.Trim(commit, "0123456789abcdef") != "" {
		return cell
	}
	return markdown.Link(cell, source.CommitURL(commit))
}

func startsOf(texts []string, most int) []string {
	starts := make([]string, len(texts))
	for i, text := range texts {
		starts[i] = excerpt.Start(text, most)
	}
	return starts
}

func leftOut(count int, what string) string {
	if count == 0 {
		return ""
	}
	return fmt.Sprintf("\n\n%d %s are left out for size.", count, what)
}
