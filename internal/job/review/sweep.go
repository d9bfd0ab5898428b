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

// A Sweep removes the previews of closed pull requests.
type Sweep struct {
	Only  string // the source repository whose previews are judged; "" for any
	Now   time.Time
	Grace time.Duration

	data    gitlayout.Options // of the first repository
	sources map[string]*source
	// An open pull request is not asked about again, for a mirror or after a lost race: the forge limits requests.
	isOpen map[preview.ID]bool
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
}

// Swept is what a sweep did on one branch.
type Swept struct {
	Removed []string `json:"removed"`
	Rulings []Ruling `json:"previews"`
	Doubt   error    `json:"-"` // a preview stays because its forge could not tell
}

// Run sweeps the first repository, and then its mirrors.
func (s *Sweep) Run(ctx context.Context, repos []gitlayout.Options) []mirrors.Outcome[Swept] {
	s.sources, s.isOpen = map[string]*source{}, map[preview.ID]bool{}
	sweep := func(b *gitlayout.Branch) (Swept, gitlayout.Written, error) {
		if s.data.Repo == "" {
			s.data = repos[0]
			s.data.Repo = b.Repo() // the URL, where a remote's name was given
		}
		var swept Swept
		// After a lost race it judges anew: the winner may have been a pull request, reopened.
		written, err := preview.Sweep(ctx, b, func(previews []preview.Summary) ([]string, error) {
			swept = s.judgeAll(ctx, previews)
			return swept.Removed, ctx.Err()
		})
		return swept, written, err
	}
	return mirrors.Job[Swept]{Repos: repos, Mode: mirrors.Repeat, Act: sweep}.Run(ctx)
}

func (s *Sweep) judgeAll(ctx context.Context, previews []preview.Summary) Swept {
	swept := Swept{Removed: []string{}, Rulings: []Ruling{}}
	for _, p := range previews {
		remove, why, err := s.judge(ctx, p.ID)
		if err != nil {
			why = "cannot tell: " + err.Error()
			swept.Doubt = fmt.Errorf("cannot tell whether the pull request of %s is closed: %w", p.Name, err)
		}
		if remove {
			swept.Removed = append(swept.Removed, p.Name)
		}
		swept.Rulings = append(swept.Rulings, Ruling{p.Name, remove, why})
	}
	return swept
}

func (s *Sweep) judge(ctx context.Context, p preview.ID) (remove bool, why string, err error) {
	switch {
	case p.PR == 0:
		return false, "it records no pull request", nil
	case p.SourceRepo == "":
		return false, "it records no source repository", nil
	case s.Only != "" && !strings.EqualFold(s.Only, p.SourceRepo):
		return false, "it is from " + p.SourceRepo, nil
	case s.isOpen[p]:
		return false, "open", nil
	}
	pull, err := s.ask(ctx, p)
	closed := pull.ClosedAt.UTC()
	switch {
	case err != nil:
		return false, "", err
	case !pull.Closed():
		s.isOpen[p] = true
		return false, "open", nil
	case s.Now.Sub(closed) < s.Grace:
		return false, "closed, and spared until " + closed.Add(s.Grace).Format(time.RFC3339), nil
	}
	return true, "closed at " + closed.Format(time.RFC3339), nil
}

func (s *Sweep) ask(ctx context.Context, p preview.ID) (forge.PullRequest, error) {
	from := s.sources[p.SourceRepo]
	if from == nil {
		from = new(source)
		from.client, from.err = openForge(ctx, p.SourceRepo, s.data)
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
