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
func homesOf(ctx context.Context, tip *gitlayout.Tip) (homes []string, commits int, err error) {
	paths := tip.Branch.Layout
	published, err := tip.Git.Has(ctx, paths.Index(""))
	if err != nil {
		return nil, 0, err
	}
	if published {
		homes = append(homes, paths.Home)
	}
	for c, err := range tip.Git.History(ctx, gittree.Whole) {
		if err != nil {
			return nil, 0, err
		}
		commits++
		switch e := gitlayout.EventOf(c); {
		case e.Action == gitlayout.ActionCompact:
			summarized, err := summarizedHomes(ctx, tip.Branch.TipOf(c))
			if err != nil {
				return nil, 0, err
			}
			homes = append(homes, summarized...)
		case !e.Foreign:
			homes = append(homes, e.Prefix)
		}
	}
	slices.Sort(homes)
	return slices.Compact(homes), commits, nil
}

func summarizedHomes(ctx context.Context, tip *gitlayout.Tip) (homes []string, err error) {
	files, err := tip.Git.Files(ctx, "")
	for _, f := range files {
		if dir, name := gitpath.Split(f.Path); name == layout.SummaryName {
			homes = append(homes, dir)
		}
	}
	return homes, err
}

// movedTo returns the same commit as the publication in another folder sees it.
func movedTo(tip *gitlayout.Tip, home string) *gitlayout.Tip {
	b := *tip.Branch
	if home != b.Layout.Home {
		// Which folder is served is unknown there, so the whole branch is taken to be.
		b.Layout = layout.Layout{Home: home}
	}
	return &gitlayout.Tip{Branch: &b, Git: tip.Git}
}
