package gitlayout

import (
	"context"
	"slices"

	"github.com/efgit/efgit/internal/layout"
)

// RemovePreviews removes the previews that choose names, with one commit each,
// and returns their names. After a lost race it asks again. The action, which the
// log shows, is [ActionPreviewRemove] or [ActionSweep].
func (b *Branch) RemovePreviews(
	ctx context.Context,
	action string,
	choose func([]PreviewState) ([]string, error),
) (names []string, w Written, err error) {
	w, err = b.apply(ctx, func(ctx context.Context, tip *Tip) ([]commit, error) {
		states, err := tip.Previews(ctx)
		if err != nil {
			return nil, err
		}
		names, err = choose(states)
		if err != nil {
			return nil, err
		}
		var commits []commit
		for _, name := range names {
			if !slices.ContainsFunc(states, func(s PreviewState) bool { return s.Name == name }) {
				return nil, b.noPreview(name)
			}
			edits, err := tip.removalOf(ctx, name)
			if err != nil {
				return nil, err
			}
			removal := event{Action: action, Preview: name}
			commits = append(commits, commit{subject: "Remove preview " + name, event: removal, edits: edits})
		}
		return commits, nil
	})
	return names, w, err
}

// removalOf removes a preview's files, and leaves those that another tool put in its folder.
func (t *Tip) removalOf(ctx context.Context, name string) ([]edit, error) {
	files, err := t.files(ctx, t.b.layout.Dir(name))
	if err != nil {
		return nil, err
	}
	roleOf := func(f stored) layout.Role {
		role, _ := t.b.layout.RoleOf(f.path)
		return role
	}
	// An index.html with none of the page's other files is an app's.
	hasPage := slices.ContainsFunc(files, func(f stored) bool { return roleOf(f) == layout.RolePageAsset })
	var edits []edit
	for _, f := range files {
		role := roleOf(f)
		if role != layout.RoleNone && (role != layout.RolePage || hasPage) {
			edits = append(edits, edit{path: f.path})
		}
	}
	return edits, nil
}
