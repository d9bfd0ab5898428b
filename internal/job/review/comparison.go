// Package review tells a pull request what its preview changes. It compares the
// preview with production, publishes that comparison with it, keeps the comment,
// and sweeps away the previews of closed pull requests.
package review

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/internal/layout"
	"github.com/efgit/efgit/internal/ledger"
	"github.com/efgit/efgit/internal/tool/excerpt"
	"github.com/efgit/efgit/verify"
)

// The limits that keep a published comparison small.
const (
	publishedExamples = 10      // of each kind of change, for each entity
	longestValue      = 200     // characters
	largestComparison = 100_000 // bytes, unless it is larger with no example at all
)

// A Comparison is the one answer to "what does this pull request change?". The
// comment, `efgit diff` and the page all show it. It is made at each push, when a
// database can be read at production's cut, and published as [layout.ComparisonName].
type Comparison struct {
	Head     Side  `json:"head"`
	Baseline *Side `json:"baseline,omitempty"` // nil if production had no snapshot, or was unreadable
	// Difference is from the baseline to the head. Long values are shortened in its examples.
	Difference *verify.Difference `json:"difference,omitempty"`
	// Why is a sentence that says why there is no Difference.
	Why string `json:"why,omitempty"`
}

// A Side is one of the two snapshots of a comparison. A head with only a seed has no ContentHash.
type Side struct {
	Generation  string   `json:"generation"`
	Stream      string   `json:"stream"`
	Processor   string   `json:"processor,omitempty"`
	ContentHash string   `json:"contentHash,omitempty"`
	Body        string   `json:"body,omitempty"` // of a baseline, relative to production's index
	Floor       int64    `json:"floor,omitempty"`
	Cut         int64    `json:"cut,omitempty"`
	Labels      []string `json:"labels,omitempty"` // production's, at the time
}

// LoadComparison reads the comparison beside a preview's index.
// It returns nil if there is none, as in a preview that an older release wrote.
func LoadComparison(ctx context.Context, preview ledger.Site, limits format.Limits) (*Comparison, error) {
	r, err := preview.Open(ctx, layout.ComparisonName)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer r.Close()
	text, err := io.ReadAll(format.Cap(r, limits.OrDefault().Index, layout.ComparisonName, "--max-index-size"))
	if err != nil {
		return nil, err
	}
	if err := format.CheckJSON(text, layout.ComparisonName, limits); err != nil {
		return nil, err
	}
	c := new(Comparison)
	if err := json.Unmarshal(text, c); err != nil {
		return nil, fmt.Errorf("cannot read the preview's %s: %w", layout.ComparisonName, err)
	}
	return c, nil
}

// encode returns the file's content. It first drops as many examples as make it small.
func (c *Comparison) encode() []byte {
	for examples := publishedExamples; ; examples /= 2 {
		if c.Difference != nil {
			for i, entity := range c.Difference.Entities {
				c.Difference.Entities[i].Examples = FirstOfEachKind(entity.Examples, examples)
			}
		}
		data, _ := json.Marshal(c) // it holds only strings and numbers
		if len(data) <= largestComparison || examples == 0 {
			return append(data, '\n')
		}
	}
}

// FirstOfEachKind keeps the first examples of added, of removed and of changed rows.
func FirstOfEachKind(examples []verify.RowDiff, most int) []verify.RowDiff {
	kept := []verify.RowDiff{}
	seen := map[string]int{}
	for _, row := range examples {
		seen[row.Change]++
		if seen[row.Change] <= most {
			kept = append(kept, row)
		}
	}
	return kept
}

// shortened returns a row whose long values keep only the part that differs.
func shortened(row verify.RowDiff, most int) verify.RowDiff {
	row.ID, row.Fields = slices.Clone(row.ID), slices.Clone(row.Fields)
	for i, column := range row.ID {
		row.ID[i] = excerpt.Start(column, most)
	}
	for i, field := range row.Fields {
		row.Fields[i].A, row.Fields[i].B = excerpt.Pair(field.A, field.B, most)
	}
	return row
}
