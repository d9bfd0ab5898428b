// Package preview keeps a pull request's generations on the branch, beside production.
// A preview is a publication of its own, on which each push acts as a correction.
package preview

import (
	"context"
	"strings"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/ledger"
	"github.com/efgit/efgit/internal/publication"
)

// The reasons for which a preview's command is refused.
const (
	// NoPreview means that there is no such preview.
	NoPreview = "no-preview"
	// Taken means that another repository's pull request has a preview of that number. Give this one a --name.
	Taken = "preview-taken"
	// NotPreviewed means that the merge built another bundle than any push of the pull request did.
	NotPreviewed = "not-previewed"
	// NothingToPreview means that there is no database, and production has neither a snapshot nor a seed for this
	// build.
	NothingToPreview = "nothing-to-preview"
)

// An ID says which preview is meant, and whose it is.
type ID struct {
	Name       string `json:"name"`
	SourceRepo string `json:"sourceRepo,omitempty"` // the URL of the repository that has the pull request
	PR         int    `json:"pr,omitempty"`
}

// A Summary is a preview as the branch has it.
type Summary struct {
	ID
	Generations []Generation `json:"generations"` // oldest first
	Seeds       []index.Seed `json:"seeds"`
	Bytes       int64        `json:"bytes"` // of its own bodies

	// Head is the generation of the latest push, and Baseline is production's that it was compared with.
	// A preview of an older release has neither.
	Head     string `json:"head,omitempty"`
	Baseline string `json:"baseline,omitempty"`
	// Faults says why production would not take an entry, by its generation or by a seed's stream.
	Faults map[string]format.Warning `json:"faults,omitempty"`
}

// A Generation is one entry of a preview's index.
type Generation struct {
	Generation string         `json:"generation"`
	Entry      index.Snapshot `json:"snapshot"`
	ledger.Origin
}

// checkOwner refuses to take another source repository's preview, since two repositories number their pull requests alike.
func (id ID) checkOwner(owner string) error {
	if owner == "" || id.SourceRepo == "" || strings.EqualFold(owner, id.SourceRepo) {
		return nil
	}
	return format.Refuse(Taken, "preview %s belongs to %s, not to %s", id.Name, owner, id.SourceRepo).
		Suggest("Check --source-repo, or give this repository's preview another --name.").
		With("owner", owner).
		With("sourceRepo", id.SourceRepo)
}

// List lists the previews by name.
// One whose index or ledger is unreadable is listed with what is left, so that it can be removed.
func List(ctx context.Context, tip *gitlayout.Tip) ([]Summary, error) {
	names, err := tip.Previews(ctx)
	if err != nil {
		return nil, err
	}
	production, err := tip.State(ctx, "")
	if err != nil {
		return nil, err
	}
	all := make([]Summary, len(names))
	for i, name := range names {
		all[i], err = summarize(ctx, tip, name, production)
		if err != nil {
			return nil, err
		}
	}
	return all, nil
}

// Read reads one preview. One that does not exist has only its name.
func Read(ctx context.Context, tip *gitlayout.Tip, name string) (Summary, error) {
	production, err := tip.State(ctx, "")
	if err != nil {
		return Summary{}, err
	}
	return summarize(ctx, tip, name, production)
}

func summarize(ctx context.Context, tip *gitlayout.Tip, name string, production publication.State) (Summary, error) {
	l, err := ledger.Salvage(ctx, tip.Site(name), tip.Branch.Options.Limits, nil)
	if err != nil {
		return Summary{}, err
	}
	in, err := tip.Entries(ctx, name)
	if err != nil {
		return Summary{}, err
	}
	facts := l.EnsurePreview()
	s := Summary{
		ID:          ID{Name: name, SourceRepo: facts.SourceRepo, PR: facts.PR},
		Head:        l.HeadGeneration(),
		Generations: []Generation{},
		Seeds:       []index.Seed{},
		Bytes:       l.Bytes,
	}
	if facts.Baseline != nil {
		s.Baseline = facts.Baseline.Generation
	}
	for _, e := range in.List {
		if e.IsSeed {
			s.Seeds = append(s.Seeds, e.Seed)
		} else {
			s.Generations = append(s.Generations, Generation{e.Key, e.Snapshot, facts.Generations[e.Key]})
		}
	}
	s.Faults, err = faultsOf(in.List, facts, production)
	return s, err
}
