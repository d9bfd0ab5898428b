// Package review tells a pull request what its preview changes. It compares the
// preview with production, publishes that comparison with it, keeps the comment,
// and sweeps away the previews of closed pull requests.
package review

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/internal/layout"
	"github.com/efgit/efgit/internal/ledger"
	"github.com/efgit/efgit/verify"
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
	ContentHash string   `json:"contentHash,omitempty"`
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
	capped := format.Cap(r, limits.OrDefault().Index, layout.ComparisonName, "--max-index-size")
	c := new(Comparison)
	if err := json.NewDecoder(capped).Decode(c); err != nil {
		return nil, fmt.Errorf("cannot read the preview's %s: %w", layout.ComparisonName, err)
	}
	return c, nil
}
