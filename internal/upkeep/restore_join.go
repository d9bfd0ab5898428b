package upkeep

import (
	"context"
	"path"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/layout"
	"github.com/efgit/efgit/internal/tool/gittree"
)

// planJoin gives the keeper's history back to a branch that was deleted or forced; it plans nothing for any other.
// Every publication on the branch shares that history, so each is restored.
// The keeper's state wins, and adopts what only the branch has.
func planJoin(ctx context.Context, tip *gitlayout.Tip) ([]gitlayout.Commit, error) {
	keeper, err := tip.LostKeeper(ctx)
	if err != nil || keeper == nil {
		return nil, err
	}
	if tip.Commit() == "" {
		e := gitlayout.Event{
			Action: gitlayout.ActionRestore,
			Prefix: tip.Branch.Layout.Home,
			Note:   "the branch had been deleted",
		}
		return []gitlayout.Commit{{Subject: "Restore the deleted branch", Event: e, Joins: keeper}}, nil
	}
	commits := []gitlayout.Commit{
		{Subject: "Join efgit's history to the branch that was forced over it", Joins: keeper},
	}
	homes, _, err := homesOf(ctx, keeper)
	if err != nil {
		return nil, err
	}
	for _, home := range homes {
		r := &restorer{tip: movedTo(tip, home), keeper: movedTo(keeper, home)}
		if err := r.compareWithKeeper(ctx); err != nil {
			return nil, err
		}
		planned, err := r.plan(ctx)
		if err != nil {
			return nil, err
		}
		commits = append(commits, planned...)
	}
	return commits, nil
}

// compareWithKeeper takes for lost the keeper's ledgers, and those of its files that the state does not write.
func (r *restorer) compareWithKeeper(ctx context.Context) error {
	paths := r.tip.Branch.Layout
	events, err := r.keeper.AllEvents(ctx)
	if err != nil {
		return err
	}
	folders, err := r.keeper.Folders(ctx)
	if err != nil {
		return err
	}
	differences, err := r.tip.Git.Diff(ctx, r.keeper.Git, paths.Home)
	if err != nil {
		return err
	}
	r.sizes, r.other = events.Sizes(), r.tip
	r.lost = gitlayout.Losses{Files: map[string]plumbing.Hash{}, Ledgers: map[string]*gitlayout.Tip{}}
	for _, preview := range folders {
		r.lost.Ledgers[preview] = r.keeper
	}
	for _, d := range differences {
		wanted, err := r.comesBack(ctx, d)
		if err != nil {
			return err
		}
		if wanted && !d.Old.IsZero() {
			r.lost.Files[d.Path] = d.Old
		}
	}
	return nil
}

func (r *restorer) comesBack(ctx context.Context, d gittree.Difference) (bool, error) {
	switch role, preview := r.tip.Branch.Layout.RoleOf(d.Path); role {
	case layout.RoleBody, layout.RoleSummary, layout.RoleComparison, layout.RolePageAsset:
		return true, nil
	case layout.RolePage:
		// One that the branch has now may be an app's, and so may one with none of the page's other files.
		assets, err := r.keeper.Git.Names(ctx, path.Join(r.tip.Branch.Layout.Dir(preview), layout.PageDir))
		return d.New.IsZero() && len(assets) > 0, err
	default:
		return false, nil
	}
}
