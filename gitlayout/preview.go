package gitlayout

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/layout"
	"github.com/efgit/efgit/internal/ledger"
)

// The reasons for which a preview's command is refused.
const (
	NoPreview    = "no-preview"
	PreviewTaken = "preview-taken"
)

// A Preview is an index of its own beside production's.
type Preview struct {
	Name       string `json:"name"`
	SourceRepo string `json:"sourceRepo,omitempty"` // the URL of the repository that has the pull request
	PR         int    `json:"pr,omitempty"`
}

// A PreviewState is a preview as the branch has it.
type PreviewState struct {
	Preview
	Generations []PreviewGeneration `json:"generations"` // oldest first
	Seeds       []index.Seed        `json:"seeds"`
	Bytes       int64               `json:"bytes"` // of its own bodies
}

// A PreviewGeneration is one entry of a preview's index.
type PreviewGeneration struct {
	Generation string         `json:"generation"`
	Entry      index.Snapshot `json:"snapshot"`
	Origin
}

// An Origin is what a preview's ledger knows of a generation.
type Origin struct {
	SourceCommit string `json:"sourceCommit,omitempty"`
	Size         int64  `json:"size,omitempty"`
}

// CheckPreviewName refuses a name that no preview can have.
func CheckPreviewName(name string) error { return layout.CheckPreviewName(name) }

// CheckOwner refuses to take another source repository's preview for p, since two repositories number their pull requests alike.
func (p Preview) CheckOwner(other Preview) error {
	if p.SourceRepo == "" || other.SourceRepo == "" || strings.EqualFold(p.SourceRepo, other.SourceRepo) {
		return nil
	}
	return format.Refuse(PreviewTaken, "preview %s belongs to %s, not to %s", other.Name, p.SourceRepo, other.SourceRepo).
		Suggest("Check --source-repo, or give this repository's preview another --name.").
		With("owner", p.SourceRepo).
		With("sourceRepo", other.SourceRepo)
}

// claimLedger makes l the ledger of a preview.
func claimLedger(l *ledger.Ledger, p Preview) error {
	if l.Preview == nil {
		l.Preview = new(ledger.Preview)
	}
	if err := previewOf(l).CheckOwner(p); err != nil {
		return err
	}
	l.Preview.Name = p.Name
	l.Preview.SourceRepo = cmp.Or(p.SourceRepo, l.Preview.SourceRepo)
	l.Preview.PR = cmp.Or(p.PR, l.Preview.PR)
	return nil
}

func previewOf(l *ledger.Ledger) Preview {
	return Preview{Name: l.Preview.Name, SourceRepo: l.Preview.SourceRepo, PR: l.Preview.PR}
}

// recordOrigins notes in a preview's ledger where the snapshots of a merge came from.
func recordOrigins(l *ledger.Preview, result *index.Result, sourceCommit string) {
	if l.Generations == nil {
		l.Generations = map[string]ledger.Origin{}
	}
	for _, merged := range result.Snapshots {
		if merged.Outcome == index.Published {
			l.Generations[merged.Key] = ledger.Origin{SourceCommit: sourceCommit, Size: merged.Body.Size}
		}
	}
}

// previewNames lists the folders under previews/. Some may be another tool's, with no index.
func (t *Tip) previewNames(ctx context.Context) ([]string, error) {
	children, err := t.children(ctx, t.b.layout.Previews())
	var names []string
	for _, child := range children {
		if child.Mode == filemode.Dir && CheckPreviewName(child.Name) == nil {
			names = append(names, child.Name)
		}
	}
	return names, err
}

// scopes returns "" for production, and then each preview that has an index, and fetches their indexes and ledgers.
func (t *Tip) scopes(ctx context.Context) ([]string, error) {
	names, err := t.previewNames(ctx)
	if err != nil {
		return nil, err
	}
	scopes := []string{""}
	all := slices.Concat(scopes, names)
	if err := t.b.prefetch(
		ctx,
		[]*Tip{t},
		slices.Concat(mapped(all, t.b.layout.Index), mapped(all, t.b.layout.Ledger)),
	); err != nil {
		return nil, err
	}
	for _, name := range names {
		if blob, err := t.blob(ctx, t.b.layout.Index(name)); err != nil {
			return nil, err
		} else if !blob.IsZero() {
			scopes = append(scopes, name)
		}
	}
	return scopes, nil
}

// Previews lists the previews by name. One whose index or ledger is unreadable is listed with what is left, so that it can be removed.
func (t *Tip) Previews(ctx context.Context) ([]PreviewState, error) {
	scopes, err := t.scopes(ctx)
	if err != nil {
		return nil, err
	}
	states := make([]PreviewState, len(scopes)-1)
	for i, name := range scopes[1:] {
		if states[i], err = t.Preview(ctx, name); err != nil {
			return nil, err
		}
	}
	return states, nil
}

// Preview reads one preview. One that does not exist has only its name.
func (t *Tip) Preview(ctx context.Context, name string) (PreviewState, error) {
	if err := CheckPreviewName(name); err != nil {
		return PreviewState{}, err
	}
	l, err := t.ledger(ctx, name)
	if format.Reason(err) == UnreadableLedger {
		l = ledger.New()
	} else if err != nil {
		return PreviewState{}, err
	}
	if err := claimLedger(l, Preview{Name: name}); err != nil {
		return PreviewState{}, err
	}
	state := PreviewState{
		Preview:     previewOf(l),
		Generations: []PreviewGeneration{},
		Seeds:       []index.Seed{},
		Bytes:       l.Bytes,
	}
	in, err := t.entries(ctx, name)
	for _, e := range in.list {
		if e.slot.seed {
			state.Seeds = append(state.Seeds, e.seed)
		} else {
			state.Generations = append(
				state.Generations,
				PreviewGeneration{e.slot.digest, e.snapshot, Origin(l.Preview.Generations[e.slot.digest])},
			)
		}
	}
	return state, err
}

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
		if names, err = choose(states); err != nil {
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
			commits = append(
				commits,
				commit{fmt.Sprintf("Remove preview %s", name), event{Action: action, Preview: name}, edits},
			)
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
	hasPage := slices.ContainsFunc(
		files,
		func(f stored) bool { r, _ := t.b.layout.RoleOf(f.path); return r == layout.RolePageAsset },
	)
	var edits []edit
	for _, f := range files {
		if r, _ := t.b.layout.RoleOf(f.path); r != layout.RoleNone && (r != layout.RolePage || hasPage) {
			edits = append(edits, edit{path: f.path})
		}
	}
	return edits, nil
}

func (b *Branch) noPreview(name string) error {
	return format.Refuse(NoPreview, "%s has no preview %s", b, name).
		Suggest("`efgit preview list` shows those that it has.").
		With("preview", name)
}
