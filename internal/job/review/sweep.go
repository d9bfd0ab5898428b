package review

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/job/mirrors"
	"github.com/efgit/efgit/internal/preview"
	"github.com/efgit/efgit/internal/tool/forge"
)

// A Sweep removes the previews of closed pull requests. One sweep serves a repository and then its mirrors.
type Sweep struct {
	Only   string // the source repository whose previews are judged; "" for any
	Now    time.Time
	Grace  time.Duration
	Forges Forges

	sources map[string]*source
	// kept outlives a lost race. A ruling to remove does not: the winner may have been the pull request, reopened.
	kept map[preview.ID]Ruling
}

// A source that has failed is not asked again, so a host that is down costs one wait, however many previews it has.
type source struct {
	client *forge.Client
	err    error
}

// A Ruling is why a sweep removes or keeps one preview.
type Ruling struct {
	Preview string `json:"preview"`
	Remove  bool   `json:"remove"`
	Why     string `json:"why"`
	err     error  // if the forge could not tell
}

// Swept is what a sweep did on one branch.
type Swept struct {
	Rulings []Ruling
	Removed []string
	Doubt   error // a preview stays because its forge could not tell
}

// Run sweeps the first repository, and then its mirrors.
func (s *Sweep) Run(ctx context.Context, repos []gitlayout.Options) []mirrors.Outcome[Swept] {
	s.sources, s.kept = map[string]*source{}, map[preview.ID]Ruling{}
	sweep := func(b *gitlayout.Branch) (Swept, gitlayout.Written, error) { return s.sweep(ctx, b) }
	return mirrors.Job[Swept]{Repos: repos, Mode: mirrors.Repeat, Act: sweep}.Run(ctx)
}

func (s *Sweep) sweep(ctx context.Context, b *gitlayout.Branch) (Swept, gitlayout.Written, error) {
	var swept Swept
	choose := func(previews []preview.Summary) ([]string, error) {
		swept = Swept{Rulings: []Ruling{}, Removed: []string{}}
		for _, p := range previews {
			swept.add(s.ruling(ctx, p.ID))
		}
		return swept.Removed, ctx.Err()
	}
	written, err := preview.Sweep(ctx, b, choose)
	return swept, written, err
}

func (s *Swept) add(ruling Ruling) {
	s.Rulings = append(s.Rulings, ruling)
	if ruling.Remove {
		s.Removed = append(s.Removed, ruling.Preview)
	}
	if ruling.err != nil {
		s.Doubt = fmt.Errorf("cannot tell whether the pull request of %s is closed: %w", ruling.Preview, ruling.err)
	}
}

func (s *Sweep) ruling(ctx context.Context, p preview.ID) Ruling {
	if ruling, known := s.kept[p]; known {
		return ruling
	}
	ruling := s.judge(ctx, p)
	ruling.Preview = p.Name
	if !ruling.Remove {
		s.kept[p] = ruling
	}
	return ruling
}

func (s *Sweep) judge(ctx context.Context, p preview.ID) Ruling {
	switch {
	case p.PR == 0:
		return Ruling{Why: "it records no pull request"}
	case p.SourceRepo == "":
		return Ruling{Why: "it records no source repository"}
	case s.Only != "" && !strings.EqualFold(s.Only, p.SourceRepo):
		return Ruling{Why: "it is from " + p.SourceRepo}
	}
	pull, err := s.ask(ctx, p)
	closed := pull.ClosedAt.UTC()
	switch {
	case err != nil:
		return Ruling{Why: "cannot tell: " + err.Error(), err: err}
	case !pull.Closed():
		return Ruling{Why: "open"}
	case s.Now.Sub(closed) < s.Grace:
		return Ruling{Why: "closed, and spared until " + closed.Add(s.Grace).Format(time.RFC3339)}
	}
	return Ruling{Remove: true, Why: "closed at " + closed.Format(time.RFC3339)}
}

func (s *Sweep) ask(ctx context.Context, p preview.ID) (forge.PullRequest, error) {
	from := s.sources[p.SourceRepo]
	if from == nil {
		from = new(source)
		from.client, from.err = s.Forges.open(ctx, p.SourceRepo)
		s.sources[p.SourceRepo] = from
	}
	if from.err != nil {
		return forge.PullRequest{}, from.err
	}
	pull, err := from.client.PullRequest(ctx, p.PR)
	if forge.Unavailable(err) {
		from.err = err
	}
	return pull, err
}
