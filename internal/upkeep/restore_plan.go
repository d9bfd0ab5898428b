package upkeep

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/ledger"
	"github.com/efgit/efgit/internal/publication"
)

// A restorer plans the return of what one publication has lost.
type restorer struct {
	tip       *gitlayout.Tip
	keeper    *gitlayout.Tip     // whose state wins over the tip's; nil unless the branch was forced
	other     *gitlayout.Tip     // whose state is adopted; may be nil
	theirUses map[string]lastUse // of the bodies that another repository has superseded

	lost       gitlayout.Losses
	sizes      map[string]int64  // of the bodies that the log knows, by path
	production publication.State // as it will be
}

// readOther reads another copy, which must have a publication.
func (r *restorer) readOther(ctx context.Context, other *gitlayout.Branch) (err error) {
	r.other, err = other.Tip(ctx)
	if err == nil {
		_, err = r.other.Index(ctx, "")
	}
	if err != nil {
		return err
	}
	events, err := r.other.AllEvents(ctx)
	if err != nil {
		return err
	}
	uses, named := lastUses(other.Layout, events)
	for _, file := range named {
		delete(uses, file)
	}
	r.theirUses = uses
	return nil
}

// planRepairs returns the commits of each folder that changes. Production goes first, since a preview may name its bodies.
func (r restorer) planRepairs(ctx context.Context, audit Auditor) (commits []gitlayout.Commit, err error) {
	r.lost, err = audit(ctx, r.tip)
	if err != nil {
		return nil, err
	}
	events, err := cmp.Or(r.keeper, r.tip).AllEvents(ctx)
	if err != nil {
		return nil, err
	}
	r.sizes = events.Sizes()
	folders, err := r.folders(ctx)
	if err != nil {
		return nil, err
	}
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
	folders := slices.AppendSeq(slices.Collect(maps.Keys(r.lost.Ledgers)), maps.Keys(r.lost.Entries))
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
	if err := r.recoverLost(ctx, d); err != nil {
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
	if err := r.recount(ctx, d); err != nil {
		return nil, err
	}
	adopted := d.NewlyWithdrawn() - ownWithdrawals
	return d.Commits(ctx, gitlayout.Event{Action: gitlayout.ActionRestore, Withdrawn: adopted})
}

// draft starts from the last good ledger, and from the first index that can be read.
func (r *restorer) draft(ctx context.Context, preview string) (*gitlayout.Draft, error) {
	byCommit := func(a, b *gitlayout.Tip) int { return cmp.Compare(a.Commit(), b.Commit()) }
	sources := slices.Compact(slices.SortedFunc(maps.Values(r.lost.Entries[preview]), byCommit))
	sources = append(sources, r.keeper, r.lost.Ledgers[preview], r.other)
	sources = slices.DeleteFunc(sources, func(t *gitlayout.Tip) bool { return t == nil })

	nothing := &gitlayout.Tip{Branch: r.tip.Branch, Git: r.tip.Branch.Git.Empty()}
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
