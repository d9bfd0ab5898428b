package upkeep

import (
	"context"
	"path"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/layout"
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
		const note = "the branch had been deleted"
		e := gitlayout.Event{Action: gitlayout.ActionRestore, Prefix: tip.Branch.Layout.Home, Note: note}
		return []gitlayout.Commit{{Subject: "Restore the deleted branch", Event: e, Joins: keeper}}, nil
	}
	homes, _, err := homesOf(ctx, keeper)
	if err != nil {
		return nil, err
	}
	const subject = "Join efgit's history to the branch that was forced over it"
	commits := []gitlayout.Commit{{Subject: subject, Joins: keeper}}
	for _, home := range homes {
		r := restorer{tip: tip.Under(home), keeper: keeper.Under(home), other: tip.Under(home)}
		planned, err := r.planRepairs(ctx, r.lostSinceKeeper)
		if err != nil {
			return nil, err
		}
		commits = append(commits, planned...)
	}
	return commits, nil
}

// lostSinceKeeper takes for lost the keeper's ledgers, and those of its files that the state does not write.
func (r restorer) lostSinceKeeper(ctx context.Context, tip *gitlayout.Tip) (gitlayout.Losses, error) {
	paths := tip.Branch.Layout
	lost := gitlayout.Losses{Files: map[string]plumbing.Hash{}, Ledgers: map[string]*gitlayout.Tip{}}
	folders, err := r.keeper.Folders(ctx)
	if err != nil {
		return lost, err
	}
	for _, preview := range folders {
		lost.Ledgers[preview] = r.keeper
	}
	differences, err := tip.Git.Diff(ctx, r.keeper.Git, paths.Home)
	for _, d := range differences {
		comesBack := false
		switch role, preview := paths.RoleOf(d.Path); role {
		case layout.RoleBody, layout.RoleSummary, layout.RoleComparison, layout.RolePageAsset:
			comesBack = true
		case layout.RolePage:
			// One that the branch has now may be an app's, and so may one with none of the page's other files.
			assets, err := r.keeper.Git.Names(ctx, path.Join(paths.Dir(preview), layout.PageDir))
			if err != nil {
				return lost, err
			}
			comesBack = d.New.IsZero() && len(assets) > 0
		}
		if comesBack && !d.Old.IsZero() {
			lost.Files[d.Path] = d.Old
		}
	}
	return lost, err
}
