package review_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/job/publish"
	"github.com/efgit/efgit/internal/job/review"
	"github.com/efgit/efgit/internal/preview"
	"github.com/efgit/efgit/internal/testkit/forgetest"
	"github.com/efgit/efgit/testrepos"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A project has a branch with production on it, a mirror with nothing, and a forge.
type project struct {
	dir    string
	repos  []gitlayout.Options
	github *forgetest.GitHub
}

func newProject(t *testing.T) project {
	p := project{dir: t.TempDir(), github: forgetest.NewGitHub()}
	t.Cleanup(p.github.Close)
	t.Setenv("GITHUB_SERVER_URL", p.github.URL)
	t.Setenv("GITHUB_API_URL", "")
	t.Setenv("GITHUB_TOKEN", forgetest.JobToken)
	for _, name := range []string{"site.git", "mirror.git"} {
		p.repos = append(p.repos, gitlayout.Options{Repo: filepath.Join(p.dir, name)})
		check(t, testrepos.NewBare(filepath.Join(p.dir, name)))
	}
	_, targets, err := publish.Job{Input: p.fold(t, 1, 3), Repos: p.repos[:1]}.Run(t.Context())
	check(t, err)
	check(t, targets[0].Err)
	return p
}

func (p project) fold(t *testing.T, version, hours int) publish.Input {
	game := testrepos.Sample{Path: filepath.Join(p.dir, "game.db"), Version: version}
	_, err := game.FoldTo(hours)
	check(t, err)
	return publish.Input{DB: game.Path}
}

func (p project) push(t *testing.T, pr int) *review.Result {
	p.github.SetPullRequest(pr, forgetest.PullRequest{})
	preview, err := review.PreviewOf(pr, "", forgetest.Repository)
	check(t, err)
	log := func(text string) { t.Log(text) }
	result, err := review.Job{
		Preview: preview,
		Input:   p.fold(t, 2, 8),
		Repos:   p.repos,
		Comment: true,
		Warn:    log,
		Note:    log,
		Redact:  func(text string) string { return text },
	}.Run(t.Context())
	check(t, err)
	check(t, result.CommentErr)
	return result
}

func tipOf(t *testing.T, repo gitlayout.Options) *gitlayout.Tip {
	b, err := gitlayout.Open(t.Context(), repo)
	check(t, err)
	t.Cleanup(func() { b.Close() })
	tip, err := b.Tip(t.Context())
	check(t, err)
	return tip
}

func TestEveryRepositoryAndTheCommentGetOneComparison(t *testing.T) {
	p := newProject(t)
	p.push(t, 42)
	for _, repo := range p.repos {
		tip := tipOf(t, repo)
		comparison, err := review.LoadComparison(t.Context(), tip.Site("pr-42"), format.Limits{})
		check(t, err)
		d := comparison.Difference
		if !d.SameBlock || d.BlockA != comparison.Baseline.Cut || d.Entities[0].Changed != 3 {
			t.Errorf("%s has %+v", repo.Repo, d)
		}
	}
	if comment := p.github.Comments()[0].Body; !strings.Contains(comment, "| `player` | 9 | 9 | 0 | 0 | 3 |") {
		t.Errorf("the comment is:\n%s", comment)
	}
}

func TestAComparisonThatFailsDoesNotStopThePreview(t *testing.T) {
	p := newProject(t)
	p.repos = p.repos[:1]
	preview := preview.ID{Name: "small"}
	var warnings []string
	result, err := review.Job{
		Preview: preview,
		Input:   p.fold(t, 2, 3),
		Repos:   p.repos,
		Limits:  format.Limits{Line: 10},
		Warn:    func(text string) { warnings = append(warnings, text) },
		Redact:  func(string) string { return "redacted" },
	}.Run(t.Context())
	check(t, err)
	check(t, result.Targets[0].Err)
	tip := tipOf(t, p.repos[0])
	comparison, err := review.LoadComparison(t.Context(), tip.Site(preview.Name), format.Limits{})
	check(t, err)
	if comparison.Difference != nil || comparison.Why != "The comparison failed: redacted" || len(warnings) != 1 {
		t.Errorf("the comparison is %+v, with the warnings %q", comparison, warnings)
	}
}

func TestPromotingRefusesAnotherRepositorysPreview(t *testing.T) {
	p := newProject(t)
	p.push(t, 42)
	bundle, err := os.ReadFile(filepath.Join(p.dir, "game.v2.js"))
	check(t, err)
	other := preview.ID{Name: "pr-42", SourceRepo: "https://forge.example/acme/other"}
	targets := review.Promote(t.Context(), p.repos, preview.Promotion{ID: other, Bundle: bundle})
	if err := targets[0].Err; format.Reason(err) != preview.Taken {
		t.Errorf("got %v", err)
	}
}

func TestASweepRemovesOnlyWhatHasBeenClosedForLongEnough(t *testing.T) {
	p := newProject(t)
	for pr := 1; pr <= 3; pr++ {
		p.push(t, pr)
	}
	now := time.Now()
	p.github.SetPullRequest(2, forgetest.PullRequest{ClosedAt: now.Add(-time.Hour)})
	p.github.SetPullRequest(3, forgetest.PullRequest{ClosedAt: now.Add(-3 * time.Hour)})
	sweep := review.Sweep{Now: now, Grace: 2 * time.Hour}
	earlier := len(p.github.Requests())
	outcomes := sweep.Run(t.Context(), p.repos)
	if asked := strings.Join(p.github.Requests()[earlier:], "\n"); strings.Count(asked, "/pulls/1") != 1 {
		t.Errorf("the open pull request is not asked about once:\n%s", asked)
	}
	if len(outcomes) != len(p.repos) {
		t.Fatalf("got %+v", outcomes)
	}
	for _, o := range outcomes {
		check(t, o.Err)
		if !slices.Equal(o.Value.Removed, []string{"pr-3"}) || o.Value.Doubt != nil || o.Commit == "" {
			t.Errorf("%s: %+v", o.Repo, o)
		}
	}
}
