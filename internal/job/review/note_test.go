package review

import (
	"fmt"
	"strings"
	"testing"

	"github.com/efgit/efgit/internal/ledger"
	"github.com/efgit/efgit/internal/preview"
	"github.com/efgit/efgit/internal/tool/forge"
	"github.com/efgit/efgit/verify"
)

// largeNote has that many entities and generations, and the text wherever someone else's can be.
func largeNote(count int, text string) *note {
	difference := new(verify.Difference)
	n := &note{
		preview:    preview.ID{Name: "pr-1", SourceRepo: "https://forge.example/acme/game"},
		comparison: &Comparison{Baseline: &Side{Generation: text, Labels: []string{text}}, Difference: difference},
	}
	for i := range count {
		e := verify.EntityDiff{Entity: fmt.Sprint(i, text), Changed: 27}
		for range exampleRows {
			for _, change := range []string{"added", "removed", "changed"} {
				fields := []verify.FieldDiff{{Field: "f", A: "a" + text, B: "b" + text}}
				e.Examples = append(e.Examples, verify.RowDiff{Change: change, ID: []string{"id"}, Fields: fields})
			}
		}
		difference.Entities = append(difference.Entities, e)
		generation := preview.Generation{Generation: text, Origin: ledger.Origin{SourceCommit: text}}
		n.state.Generations = append(n.state.Generations, generation)
		if count > 1000 {
			difference.Declarations = append(difference.Declarations, text)
		}
	}
	return n
}

func TestANoteDropsDetailToFitInAComment(t *testing.T) {
	long := strings.Repeat("\u202e|", 5000) // grows sixfold once it is escaped
	for _, c := range []struct {
		count int
		text  string
		want  string
	}{
		{3, "short", "9 of 27:"},
		{20, long, "1 of 27:"},
		{60, long, "Example rows are left out"},
		{1200, long[:4000], "1195 more entities are left out"},
	} {
		text := largeNote(c.count, c.text).markdown("")
		endsEachBlock := strings.Count(text, "\n```")%2 == 0
		if len(text) > forge.LongestComment || !strings.Contains(text, c.want) || !endsEachBlock {
			const problem = "%d entities give %d bytes, which should have %q and end no block early:\n%.300s"
			t.Errorf(problem, c.count, len(text), c.want, text[len(text)-300:])
		}
	}
}

func TestWhyAComparisonHasNoDifferenceStaysText(t *testing.T) {
	for why, want := range map[string]string{
		productionEmpty:             productionEmpty,
		comparisonFailed + "@owner": comparisonFailed + "`@owner`",
		"@owner":                    comparisonFailed + "`@owner`",
	} {
		n := &note{comparison: &Comparison{Why: why}}
		if text := n.markdown(""); !strings.HasSuffix(text, "\n"+want) {
			t.Errorf("%q gives:\n%s", why, text)
		}
	}
}
