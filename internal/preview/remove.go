package preview

import (
	"context"
	"slices"

	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/layout"
	"github.com/efgit/efgit/internal/tool/gittree"
)

// Remove removes a preview, if the branch has it. It refuses a preview of another source repository.
func Remove(ctx context.Context, b *gitlayout.Branch, id ID) (gitlayout.Written, error) {
	if err := layout.CheckPreviewName(id.Name); err != nil {
		return gitlayout.Written{}, err
	}
	return remove(ctx, b, gitlayout.ActionPreviewRemove, func(all []Summary) ([]string, error) {
		at := slices.IndexFunc(all, func(s Summary) bool { return s.Name == id.Name })
		if at < 0 {
			return nil, nil
		}
		return []string{id.Name}, id.checkOwner(all[at].SourceRepo)
	})
}

// Sweep removes the previews that choose names, with one commit each. After a lost race it asks again.
func Sweep(
	ctx context.Context,
	b *gitlayout.Branch,
	choose func([]Summary) ([]string, error),
) (gitlayout.Written, error) {
	return remove(ctx, b, gitlayout.ActionSweep, choose)
}

func remove(
	ctx context.Context, b *gitlayout.Branch, action string, choose func([]Summary) ([]string, error),
) (gitlayout.Written, error) {
	return b.Apply(ctx, func(ctx context.Context, tip *gitlayout.Tip) ([]gitlayout.Commit, error) {
		all, err := List(ctx, tip)
		if err != nil {
			return nil, err
		}
		names, err := choose(all)
		if err != nil {
			return nil, err
		}
		var commits []gitlayout.Commit
		for _, name := range names {
			edits, err := removalOf(ctx, tip, name)
			if err != nil {
				return nil, err
			}
			removal := gitlayout.Event{Action: action, Prefix: b.Layout.Home, Preview: name}
			commits = append(commits, gitlayout.Commit{Event: removal, Edits: edits})
		}
		return commits, nil
	})
}

// removalOf removes a preview's files, and leaves those that another tool put in its folder.
func removalOf(ctx context.Context, tip *gitlayout.Tip, name string) ([]gittree.Edit, error) {
	paths := tip.Branch.Layout
	files, err := tip.Git.Files(ctx, paths.Dir(name))
	if err != nil {
		return nil, err
	}
	roleOf := func(f gittree.File) layout.Role {
		role, _ := paths.RoleOf(f.Path)
		return role
	}
	// An index.html with none of the page's other files is an app's.
	hasPage := slices.ContainsFunc(files, func(f gittree.File) bool { return roleOf(f) == layout.RolePageAsset })
	var edits []gittree.Edit
	for _, f := range files {
		role := roleOf(f)
		if role != layout.RoleNone && (role != layout.RolePage || hasPage) {
			edits = append(edits, gittree.Edit{Path: f.Path})
		}
	}
	return edits, nil
}
