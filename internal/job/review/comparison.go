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
	"sort"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/layout"
	"github.com/efgit/efgit/internal/tool/excerpt"
	"github.com/efgit/efgit/verify"
)

// The limits that keep a published comparison small. It holds every row that differs if it can,
// because only the push has a database that gives both sides at one block.
const (
	mostRecorded      = 10_000    // rows of each kind of change, for each entity
	longestValue      = 200       // characters
	largestComparison = 2_000_000 // bytes, unless it is larger with no row at all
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
func LoadComparison(ctx context.Context, preview index.Source, limits format.Limits) (*Comparison, error) {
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

// encode returns the file's content. If the rows do not all fit, each entity
// keeps the same number of each kind of change, so that none crowds out another.
func (c *Comparison) encode() []byte {
	whole := c.encodeFirst(mostRecorded)
	if fits(whole) {
		return whole
	}
	most := sort.Search(mostRecorded, func(rows int) bool { return !fits(c.encodeFirst(rows + 1)) })
	return c.encodeFirst(most)
}

// encodeFirst returns the file with at most that many rows of each kind of change, for each entity.
func (c Comparison) encodeFirst(rows int) []byte {
	if c.Difference != nil {
		difference := *c.Difference
		difference.Entities = slices.Clone(difference.Entities)
		for i, entity := range difference.Entities {
			difference.Entities[i].Examples = FirstOfEachKind(entity.Examples, rows)
		}
		c.Difference = &difference
	}
	data, _ := json.Marshal(c) // it holds only strings and numbers
	return append(data, '\n')
}

// fits reports whether a file is small enough, and [LoadComparison] would take it under the default limits.
func fits(file []byte) bool {
	return len(file) <= largestComparison && format.CheckJSON(file, layout.ComparisonName, format.Limits{}) == nil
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
