package upkeep

import (
	"context"
	"maps"
	"slices"

	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/publication"
)

// recoverSigned puts back the last signed entry of each line that has had one.
// On a publication that is not signed, an entry that another tool has moved forward is no loss.
func (r *restorer) recoverSigned(ctx context.Context, d *gitlayout.Draft) error {
	if !d.IsSigned() || !r.tip.Branch.Options.Keys.CanSign() {
		return nil
	}
	var lines []publication.Line
	for _, key := range slices.Sorted(maps.Keys(d.Ledger.Signed)) {
		at, m, err := r.lastSigned(ctx, key)
		if err != nil {
			return err
		}
		if at == nil {
			continue
		}
		d.Sources = append(d.Sources, at)
		line := d.State.Line(key)
		signed, err := m.ParseEntry()
		if err != nil {
			return err
		}
		if signed.Exists() && signed != line.Entry && m.Epoch == line.Epoch {
			line.Entry = signed
			lines = append(lines, line)
		}
	}
	var err error
	d.State, err = d.State.Recover(d.Act, lines)
	return err
}

// lastSigned returns the keeper's manifest, or else the newest that one of efgit's commits has signed. The commit is nil if there is none.
func (r *restorer) lastSigned(ctx context.Context, key string) (*gitlayout.Tip, index.Manifest, error) {
	b, tip := r.tip.Branch, r.tip
	if r.keeper != nil {
		tip = r.keeper
	}
	const expected = 16 // it is usually the last
	for c, err := range tip.Git.History(ctx, expected) {
		if err != nil {
			return nil, index.Manifest{}, err
		}
		if gitlayout.EventOf(c).Foreign {
			continue
		}
		m, err := b.TipOf(c).Manifest(ctx, "", key)
		if err != nil || b.Options.Keys.Signed(m.Text) {
			return b.TipOf(c), m, err
		}
	}
	return nil, index.Manifest{}, nil
}
