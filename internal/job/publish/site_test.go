package publish_test

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/audit"
	"github.com/efgit/efgit/internal/job/publish"
	testworld "github.com/efgit/efgit/internal/testkit/world"
	"github.com/efgit/efgit/testrepos"
)

func TestMain(m *testing.M) { testworld.Main(m) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// firstWrongHour is when the bad fold gains a crop that nobody planted.
const firstWrongHour = 3

// A fold is the sample game's database at the end of one hour.
type fold struct {
	testrepos.Folded
	path  string
	wrong bool
}

// foldTo makes a new database, and then runs statements on it.
func foldTo(t *testing.T, hours int, bad bool, statements ...string) fold {
	t.Helper()
	sample := testrepos.Sample{Path: filepath.Join(t.TempDir(), "game.db"), Stream: true}
	lastGood := must(sample.FoldTo(min(hours, firstWrongHour-1)))
	made := fold{Folded: must(sample.FoldTo(hours)), path: sample.Path, wrong: bad && hours >= firstWrongHour}
	if made.wrong {
		statements = append(statements, fmt.Sprintf(`INSERT INTO "<ns>_crop" (name, _lower)
			SELECT 'weed', min(number) FROM _<ns>_blocks WHERE number > %d`, lastGood.Tip))
	}
	db := must(sample.Open())
	for _, statement := range statements {
		db.Exec(statement)
	}
	must(0, db.Close())
	return made
}

// A site is a bare repository.
type site struct {
	t    *testing.T
	repo gitlayout.Options
}

func newSite(t *testing.T) site {
	repo := filepath.Join(t.TempDir(), "site.git")
	must(0, testrepos.NewBare(repo))
	return site{t, gitlayout.Options{Repo: repo}}
}

func (s site) job(f fold, rules index.Rules) publish.Job {
	job := publish.Job{Input: publish.Input{DB: f.path}, Repos: []gitlayout.Options{s.repo}}
	job.Input.Options.Seed, job.Options.Rules = true, rules
	return job
}

func (s site) run(job publish.Job) publish.Target {
	_, targets, err := job.Run(s.t.Context())
	return must(targets, err)[0]
}

func (s site) publish(f fold) {
	must(0, s.run(s.job(f, index.Rules{})).Err)
}

func (s site) open() *gitlayout.Branch {
	b := must(gitlayout.Open(s.t.Context(), s.repo))
	s.t.Cleanup(func() { _ = b.Close() })
	return b
}

func (s site) auditFindsNothing() {
	s.t.Helper()
	ctx := s.t.Context()
	report := must(audit.Run(ctx, must(s.open().Tip(ctx)), audit.Options{ReadBodies: true}))
	if len(report.Findings) > 0 {
		s.t.Errorf("the audit finds %+v", report.Findings)
	}
}
