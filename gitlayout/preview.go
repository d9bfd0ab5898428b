package gitlayout

import (
	"cmp"
	"context"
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

	// Head is the generation of the latest push, and Baseline is production's that it was compared with.
	// A preview of an older release has neither.
	Head     string `json:"head,omitempty"`
	Baseline string `json:"baseline,omitempty"`
	// Faults says why production would not take an entry, by its generation or by a seed's stream.
	Faults map[string]format.Warning `json:"faults,omitempty"`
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

// CheckOwner refuses to take another source repository's preview for p,
// since two repositories number their pull requests alike.
func (p Preview) CheckOwner(other Preview) error {
	if p.SourceRepo == "" || other.SourceRepo == "" || strings.EqualFold(p.SourceRepo, other.SourceRepo) {
		return nil
	}
	const problem = "preview %s belongs to %s, not to %s"
	return format.Refuse(PreviewTaken, problem, other.Name, p.SourceRepo, other.SourceRepo).
		Suggest("Check --source-repo, or give this repository's preview another --name.").
		With("owner", p.SourceRepo).
		With("sourceRepo", other.SourceRepo)
}

// claimLedger makes l the ledger of a preview.
func claimLedger(l *ledger.Ledger, p Preview) error {
	l.EnsurePreview()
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

// Previews lists the previews by name.
// One whose index or ledger is unreadable is listed with what is left, so that it can be removed.
func (t *Tip) Previews(ctx context.Context) ([]PreviewState, error) {
	names, err := t.productionAndPreviews(ctx)
	if err != nil {
		return nil, err
	}
	states := []PreviewState{}
	for _, name := range names[1:] {
		state, err := t.Preview(ctx, name)
		if err != nil {
			return nil, err
		}
		states = append(states, state)
	}
	return states, nil
}

// Preview reads one preview. One that does not exist has only its name.
func (t *Tip) Preview(ctx context.Context, name string) (PreviewState, error) {
	l, err := t.previewLedger(ctx, name)
	if err != nil {
		return PreviewState{}, err
	}
	in, err := t.entries(ctx, name)
	if err != nil {
		return PreviewState{}, err
	}
	state := PreviewState{
		Preview:     previewOf(l),
		Head:        l.HeadGeneration(),
		Generations: []PreviewGeneration{},
		Seeds:       []index.Seed{},
		Bytes:       l.Bytes,
	}
	if l.Preview.Baseline != nil {
		state.Baseline = l.Preview.Baseline.Generation
	}
	for _, e := range in.list {
		if e.slot.seed {
			state.Seeds = append(state.Seeds, e.seed)
			continue
		}
		origin := Origin(l.Preview.Generations[e.slot.digest])
		state.Generations = append(state.Generations, PreviewGeneration{e.slot.digest, e.snapshot, origin})
	}
	state.Faults, err = t.previewFaults(ctx, in, l.Preview)
	return state, err
}

// previewLedger reads a preview's ledger. One that is missing or unreadable has only the name.
func (t *Tip) previewLedger(ctx context.Context, name string) (*ledger.Ledger, error) {
	if err := CheckPreviewName(name); err != nil {
		return nil, err
	}
	l, err := t.ledger(ctx, name)
	if format.Reason(err) == UnreadableLedger {
		l, err = ledger.New(), nil
	}
	if err != nil {
		return nil, err
	}
	return l, claimLedger(l, Preview{Name: name})
}

func (b *Branch) noPreview(name string) error {
	return format.Refuse(NoPreview, "%s has no preview %s", b, name).
		Suggest("`efgit preview list` shows those that it has.").
		With("preview", name)
}
