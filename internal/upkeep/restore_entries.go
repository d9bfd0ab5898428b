package upkeep

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/publication"
	"github.com/efgit/efgit/verify"
)

// recoverLost gives the draft the entries that the branch's own history has, unless their bodies are nowhere.
func (r *restorer) recoverLost(ctx context.Context, d *gitlayout.Draft) (err error) {
	if r.keeper != nil {
		d.State, err = r.keeper.State(ctx, d.Preview)
		return err
	}
	var lines []publication.Line
	states := map[*gitlayout.Tip]publication.State{}
	for key, good := range r.lost.Entries[d.Preview] {
		if _, known := states[good]; !known {
			states[good], err = good.State(ctx, d.Preview)
			if err != nil {
				return err
			}
		}
		line := states[good].Line(key)
		body, err := r.tip.BodyOf(ctx, d.Preview, line.Entry.Body())
		if err == nil && body.Blob.IsZero() {
			body, err = good.BodyOf(ctx, d.Preview, line.Entry.Body())
		}
		switch {
		case err != nil:
			return err
		case body.Path != "" && body.Blob.IsZero() && r.lost.Files[body.Path].IsZero():
			r.tip.Branch.Warn("%s cannot be restored: no commit has its body %s", line.Entry, line.Entry.Body())
		default:
			lines = append(lines, line)
		}
	}
	slices.SortFunc(lines, func(a, b publication.Line) int {
		return cmp.Or(a.Entry.Saved().Compare(b.Entry.Saved()), cmp.Compare(a.Key, b.Key))
	})
	d.State, err = d.State.Recover(d.Act, lines)
	return err
}

// recoverSigned puts back the last signed entry of each line that has had one.
// On a publication that is not signed, an entry that another tool has moved forward is no loss.
func (r *restorer) recoverSigned(ctx context.Context, d *gitlayout.Draft) (err error) {
	if !d.IsSigned() || !r.tip.Branch.Options.Keys.CanSign() {
		return nil
	}
	var lines []publication.Line
	for _, key := range slices.Sorted(maps.Keys(d.Ledger.Signed)) {
		signed, err := r.lastSigned(ctx, d, key)
		if err != nil {
			return err
		}
		line := d.State.Line(key)
		if signed.Entry.Exists() && signed.Entry != line.Entry && signed.Epoch == line.Epoch {
			line.Entry = signed.Entry
			lines = append(lines, line)
		}
	}
	d.State, err = d.State.Recover(d.Act, lines)
	return err
}

// lastSigned returns what the newest signed manifest in efgit's own commits says, and makes that commit a source.
func (r *restorer) lastSigned(ctx context.Context, d *gitlayout.Draft, key string) (line publication.Line, _ error) {
	b := r.tip.Branch
	const expected = 16 // it is usually the last
	for c, err := range cmp.Or(r.keeper, r.tip).Git.History(ctx, expected) {
		if err != nil {
			return line, err
		}
		if gitlayout.EventOf(c).Foreign {
			continue
		}
		m, err := b.TipOf(c).Manifest(ctx, "", key)
		if err != nil {
			return line, err
		}
		if b.Options.Keys.Signed(m.Text) {
			d.Sources = append(d.Sources, b.TipOf(c))
			entry, err := m.ParseEntry()
			return publication.Line{Entry: entry, Epoch: m.Epoch}, err
		}
	}
	return line, nil
}

// adopt joins the other copy's state, and gives the draft a preview's facts if it has none.
// That is another repository's data, so the body of each entry that it gives is checked.
func (r *restorer) adopt(ctx context.Context, d *gitlayout.Draft) error {
	if r.other == nil {
		return nil
	}
	l, err := r.other.Ledger(ctx, d.Preview)
	if err == nil {
		d.Ledger.Preview = cmp.Or(d.Ledger.Preview, l.Preview)
	} else if r.keeper == nil { // only what was forced over the keeper may be unreadable
		return err
	}
	theirs, err := r.other.State(ctx, d.Preview)
	if err != nil {
		return err
	}
	adopted, err := d.State.Adopt(theirs)
	if err != nil {
		return err
	}
	unsound := map[string]bool{}
	for _, entry := range adopted.Entries() {
		if entry.Same(d.State.Line(entry.Key).Entry) {
			continue
		}
		err := verify.CheckEntry(ctx, r.other.Site(d.Preview), entry, r.tip.Branch.Options.Limits)
		if format.Reason(err) == verify.UnsoundBody {
			r.tip.Branch.Warn("the other copy's entry is left out: %s", format.Explain(err).Problem)
			unsound[entry.Key] = true
		} else if err != nil {
			return err
		}
	}
	d.State, err = d.State.Adopt(theirs.Without(unsound))
	return err
}
