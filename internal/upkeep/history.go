package upkeep

import (
	"context"
	"slices"

	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/layout"
	"github.com/efgit/efgit/internal/tool/gitpath"
	"github.com/efgit/efgit/internal/tool/gittree"
)

// homesOf returns the folder of every publication on the branch, since they share
// the one history, and the number of commits.
func homesOf(ctx context.Context, tip *gitlayout.Tip) (homes []string, count int, err error) {
	commits, _, err := tip.Git.Since(ctx, "")
	if err != nil {
		return nil, 0, err
	}
	for _, c := range commits {
		switch e := gitlayout.EventOf(c); {
		case e.Action == gitlayout.ActionCompact:
			files, err := tip.Branch.Git.Of(c).Files(ctx, "")
			if err != nil {
				return nil, 0, err
			}
			for _, f := range files {
				if dir, name := gitpath.Split(f.Path); name == layout.SummaryName {
					homes = append(homes, dir)
				}
			}
		case !e.Foreign:
			homes = append(homes, e.Prefix)
		}
	}
	published, err := tip.Git.Has(ctx, tip.Branch.Layout.Index(""))
	if published {
		homes = append(homes, tip.Branch.Layout.Home)
	}
	slices.Sort(homes)
	return slices.Compact(homes), len(commits), err
}

// bodiesEver returns each body that a commit has added or given other bytes, oldest first.
// It reads the tree of every commit, since no trailer tells what another tool has added.
func bodiesEver(ctx context.Context, tip *gitlayout.Tip) (bodies []gittree.File, _ error) {
	b := tip.Branch
	commits, _, err := tip.Git.Since(ctx, "")
	if err != nil || len(commits) == 0 {
		return nil, err
	}
	if err := b.Git.FetchTrees(ctx, tip.Git.ID, gittree.Whole); err != nil {
		return nil, err
	}
	before := b.Git.Empty()
	for _, c := range gittree.ParentsFirst(commits) {
		differences, err := b.Git.Of(c).Diff(ctx, before, b.Layout.Home)
		if err != nil {
			return nil, err
		}
		for _, d := range differences {
			if role, _ := b.Layout.RoleOf(d.Path); role == layout.RoleBody && !d.New.IsZero() {
				bodies = append(bodies, gittree.File{Path: d.Path, Blob: d.New})
			}
		}
		before = b.Git.Of(c)
	}
	return bodies, nil
}
