package upkeep

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/ledger"
	"github.com/efgit/efgit/internal/publication"
	"github.com/efgit/efgit/verify"
)

// A restorer plans the return of what one publication has lost.
type restorer struct {
	tip    *gitlayout.Tip
	lost   gitlayout.Losses
	keeper *gitlayout.Tip   // whose state wins over the tip's; nil unless the branch was forced
	other  *gitlayout.Tip   // whose state is adopted; may be nil
	sizes  map[string]int64 // of the bodies that the log knows, by path

	production publication.State  // as it will be
	theirUses  map[string]lastUse // of the other copy's bodies; nil until they are needed
}

// plan returns the commits of each folder that changes. Production goes first, since a preview may name its bodies.
func (r *restorer) plan(ctx context.Context) ([]gitlayout.Commit, error) {
	folders, err := r.folders(ctx)
	if err != nil {
		return nil, err
	}
	var commits []gitlayout.Commit
	for _, preview := range folders {
		planned, err := r.planFolder(ctx, preview)
		if err != nil {
			return nil, err
		}
		commits = append(commits, planned...)
	}
	return commits, nil
}

func (r *restorer) folders(ctx context.Context) ([]string, error) {
	folders := slices.Concat(slices.Collect(maps.Keys(r.lost.Ledgers)), slices.Collect(maps.Keys(r.lost.Entries)))
	for file := range r.lost.Files {
		_, preview := r.tip.Branch.Layout.RoleOf(file)
		folders = append(folders, preview)
	}
	for _, tip := range []*gitlayout.Tip{r.tip, cmp.Or(r.other, r.tip)} {
		present, err := tip.Folders(ctx)
		if err != nil {
			return nil, err
		}
		folders = append(folders, present...)
	}
	slices.Sort(folders)
	return slices.Compact(folders), nil
}

func (r *restorer) planFolder(ctx context.Context, preview string) ([]gitlayout.Commit, error) {
	d, err := r.draft(ctx, preview)
	if err != nil {
		return nil, err
	}
	if err := r.recover(ctx, d); err != nil {
		return nil, err
	}
	if err := r.recoverSigned(ctx, d); err != nil {
		return nil, err
	}
	ownWithdrawals := d.NewlyWithdrawn()
	if err := r.adopt(ctx, d); err != nil {
		return nil, err
	}
	if preview == "" {
		r.production = d.State
	} else {
		d.State, err = d.State.FollowWithdrawals(r.production)
	}
	if err != nil {
		return nil, err
	}
	if err := r.bringFiles(ctx, d); err != nil {
		return nil, err
	}
	if d.Changed() {
		if err := r.recount(ctx, d); err != nil {
			return nil, err
		}
	}
	return d.Commits(
		ctx,
		gitlayout.Event{Action: gitlayout.ActionRestore, Withdrawn: d.NewlyWithdrawn() - ownWithdrawals},
	)
}

// draft starts from the last good ledger, and from the first index that can be read.
func (r *restorer) draft(ctx context.Context, preview string) (*gitlayout.Draft, error) {
	var sources []*gitlayout.Tip
	seen := map[string]bool{}
	for _, key := range slices.Sorted(maps.Keys(r.lost.Entries[preview])) {
		if good := r.lost.Entries[preview][key]; !seen[good.Commit()] {
			seen[good.Commit()] = true
			sources = append(sources, good)
		}
	}
	sources = append(sources, r.keeper, r.lost.Ledgers[preview], r.other)
	sources = slices.DeleteFunc(sources, func(t *gitlayout.Tip) bool { return t == nil })

	b := r.tip.Branch
	nothing := &gitlayout.Tip{Branch: b, Git: b.Git.Empty()}
	withLedger, withIndex := cmp.Or(r.lost.Ledgers[preview], r.tip), nothing
	if _, err := withLedger.Ledger(ctx, preview); format.Reason(err) == ledger.Unreadable {
		withLedger = nothing
	}
	for _, source := range append([]*gitlayout.Tip{cmp.Or(r.keeper, r.tip)}, sources...) {
		in, err := source.Entries(ctx, preview)
		if err != nil {
			return nil, err
		}
		if len(in.List) > 0 {
			withIndex = source
			break
		}
	}
	d, err := r.tip.DraftFrom(ctx, preview, withLedger, withIndex)
	if err != nil {
		return nil, err
	}
	d.Sources, d.Alone, d.Mends = sources, true, true
	return d, nil
}

// recover gives the draft the entries that the branch's own history has.
func (r *restorer) recover(ctx context.Context, d *gitlayout.Draft) (err error) {
	if r.keeper != nil {
		d.State, err = r.keeper.State(ctx, d.Preview)
		return err
	}
	var lines []publication.Line
	states := map[string]publication.State{} // by commit
	for key, good := range r.lost.Entries[d.Preview] {
		if _, known := states[good.Commit()]; !known {
			states[good.Commit()], err = good.State(ctx, d.Preview)
			if err != nil {
				return err
			}
		}
		line := states[good.Commit()].Line(key)
		available, err := r.hasBody(ctx, d, good, line.Entry)
		if err != nil {
			return err
		}
		if available {
			lines = append(lines, line)
		} else {
			r.tip.Branch.Warn("%s cannot be restored: no commit has its body %s", line.Entry, line.Entry.Body())
		}
	}
	slices.SortFunc(lines, func(a, b publication.Line) int {
		return cmp.Or(a.Entry.Saved().Compare(b.Entry.Saved()), cmp.Compare(a.Key, b.Key))
	})
	d.State, err = d.State.Recover(d.Act, lines)
	return err
}

// hasBody reports whether a lost entry's body is at the tip, comes back, or is in the commit that had the entry.
func (r *restorer) hasBody(
	ctx context.Context,
	d *gitlayout.Draft,
	good *gitlayout.Tip,
	entry index.Entry,
) (bool, error) {
	body, err := r.tip.BodyOf(ctx, d.Preview, entry.Body())
	if err != nil || body.Path == "" || !body.Blob.IsZero() || !r.lost.Files[body.Path].IsZero() {
		return true, err
	}
	return good.Git.Has(ctx, body.Path)
}

// adopt joins the other copy's state. That is another repository's data, so the body of each entry that it gives is checked.
func (r *restorer) adopt(ctx context.Context, d *gitlayout.Draft) error {
	if r.other == nil {
		return nil
	}
	theirs, err := r.otherState(ctx, d)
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

// otherState also gives the draft a preview's facts, if it has none. Only what was forced over the keeper may be unreadable.
func (r *restorer) otherState(ctx context.Context, d *gitlayout.Draft) (publication.State, error) {
	l, err := r.other.Ledger(ctx, d.Preview)
	if err == nil {
		d.Ledger.Preview = cmp.Or(d.Ledger.Preview, l.Preview)
	} else if r.keeper == nil {
		return publication.State{}, err
	}
	return r.other.State(ctx, d.Preview)
}
