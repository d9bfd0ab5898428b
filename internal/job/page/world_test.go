package page_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/job/operate"
	"github.com/efgit/efgit/internal/job/publish"
	"github.com/efgit/efgit/internal/job/review"
	"github.com/efgit/efgit/internal/preview"
	"github.com/efgit/efgit/internal/tool/gittree"
	"github.com/efgit/efgit/internal/upkeep"
	"github.com/efgit/efgit/testrepos"
)

const (
	site        = "site.git"
	mirror      = "mirror.git"
	archive     = "archive.git"
	previewName = "pr-1"

	authorAddress = "ada@example.com"
)

func TestMain(m *testing.M) {
	for name, value := range map[string]string{
		"GIT_CONFIG_NOSYSTEM": "1", "GIT_CONFIG_GLOBAL": os.DevNull, "GIT_AUTHOR_EMAIL": authorAddress,
		"GIT_TEST_FSYNC": "0",
	} {
		if err := os.Setenv(name, value); err != nil {
			panic(err)
		}
	}
	m.Run()
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A world is a repository and its mirror, on which an operator and other tools act at random.
type world struct {
	t      *testing.T
	random *rand.Rand
	dir    string
	now    time.Time
	acts   []string

	hasPage   bool
	published []published // since the last compaction
	previewed testrepos.Folded
}

type published struct{ generation, commit, contentHash string }

func newWorld(t *testing.T, seed uint64) *world {
	w := &world{t: t, random: rand.New(rand.NewPCG(seed, 1)), dir: t.TempDir()}
	w.now = time.Date(2026, time.September, 2, 0, 0, 0, 0, time.UTC)
	for _, repo := range []string{site, mirror, archive} {
		check(t, testrepos.NewBare(w.path(repo)))
	}
	return w
}

func (w *world) path(name string) string { return filepath.Join(w.dir, name) }

// repos moves the clock on, and now and then gives a wrong time.
func (w *world) repos(names ...string) (repos []gitlayout.Options) {
	w.now = w.now.Add(time.Hour + time.Millisecond)
	now := w.now
	if w.random.IntN(10) == 0 {
		now = now.AddDate(w.random.IntN(21)-10, 0, 0)
	}
	for _, name := range names {
		repos = append(repos, gitlayout.Options{
			Repo: w.path(name), Now: func() time.Time { return now },
			SourceCommit: fmt.Sprintf("%040x", len(w.acts)), Run: fmt.Sprint("https://ci.example/", len(w.acts)),
			Warn: func(text string) {
				if strings.Contains(text, "timeline") {
					w.t.Error(text)
				}
			},
		})
	}
	return repos
}

func (w *world) open(repo string) *gitlayout.Branch {
	b, err := gitlayout.Open(w.t.Context(), w.repos(repo)[0])
	check(w.t, err)
	w.t.Cleanup(func() { b.Close() })
	return b
}

func (w *world) tip(repo string) *gitlayout.Tip {
	tip, err := w.open(repo).Tip(w.t.Context())
	check(w.t, err)
	return tip
}

func (w *world) git(args ...string) {
	check(w.t, exec.Command("git", append([]string{"-C", w.path(site)}, args...)...).Run())
}

// wrote takes a refusal for an answer, and reports whether the site was written.
func (w *world) wrote(written gitlayout.Written, err error) bool {
	w.t.Helper()
	if err != nil && !format.Explain(err).Refused {
		w.t.Fatalf("after %v: %v", w.acts, err)
	}
	return written.Changed
}

// playRound does each thing once, in a random order, and each after that many labels.
// It compares the timeline with the log whenever efgit wrote to a site that has the page.
func (w *world) playRound(labels int) {
	acts := []struct {
		name string
		do   func() (wrote bool)
	}{
		{"publish", w.publish},
		{"publish", w.publish},
		{"correct", w.correct},
		{"rollback", w.rollBack},
		{"release", w.release},
		{"pin", w.pin},
		{"prune", w.prune},
		{"preview", w.preview},
		{"promote", w.promote},
		{"remove the preview", w.removePreview},
		{"deploy an app", w.deploy},
		{"compact", w.compact},
		{"force and restore", w.forceAndRestore},
	}
	for _, i := range w.random.Perm(len(acts)) {
		w.label(labels)
		w.acts = append(w.acts, acts[i].name)
		if acts[i].do() && w.hasPage {
			w.wantLogOnPage(site, "")
		}
	}
}

func (w *world) fold(version int) (testrepos.Folded, publish.Input) {
	game := testrepos.Sample{Path: w.path(fmt.Sprint(version, ".db")), Version: version, Stream: true}
	folded, err := game.Advance(1)
	check(w.t, err)
	return folded, publish.Input{DB: game.Path}
}

func (w *world) publish() bool { return w.publishWith(index.Rules{}) }
func (w *world) correct() bool { return w.publishWith(index.Rules{Correct: true}) }

func (w *world) publishWith(rules index.Rules) bool {
	folded, input := w.fold(1 + w.random.IntN(2))
	job := publish.Job{Input: input, Repos: w.repos(site, mirror), Page: w.hasPage}
	job.Input.Options.Seed = w.random.IntN(3) == 0
	job.Options = gitlayout.PublishOptions{Rules: rules, Labels: []string{"main"}}
	_, targets, err := job.Run(w.t.Context())
	check(w.t, err)
	first := targets[0]
	if !w.wrote(first.Written, first.Err) {
		return false
	}
	check(w.t, targets[1].Err)
	w.published = append(
		w.published,
		published{folded.Generation, first.Commit, first.Value.Snapshots[0].Entry.ContentHash},
	)
	return true
}

func (w *world) earlier() published {
	if len(w.published) == 0 {
		w.correct()
	}
	return w.published[w.random.IntN(len(w.published))]
}

func (w *world) rollBack() bool {
	to := w.earlier()
	job := operate.Rollback{Generation: to.generation, Commit: to.commit, Note: "a \"note\"\n<b>"}
	done := job.Run(w.t.Context(), w.repos(site, mirror))[0]
	return w.wrote(done.Written, done.Err)
}

func (w *world) release() bool {
	done := operate.Rollback{Generation: w.earlier().generation}.Run(w.t.Context(), w.repos(site, mirror))[0]
	return w.wrote(done.Written, done.Err)
}

func (w *world) pin() bool {
	done := operate.Pin(w.t.Context(), w.repos(site, mirror), w.earlier().contentHash, "", w.random.IntN(3) > 0)[0]
	return w.wrote(done.Written, done.Err)
}

func (w *world) prune() bool {
	done := operate.Prune(w.t.Context(), w.repos(site), upkeep.Retention{KeepLast: 1})[0]
	return w.wrote(done.Written, done.Err)
}

func (w *world) preview() bool {
	job := review.Job{Preview: preview.ID{Name: previewName}, Repos: w.repos(site)}
	w.previewed, job.Input = w.fold(3 + w.random.IntN(2))
	job.Warn, job.Note, job.Redact = func(string) {}, func(string) {}, func(text string) string { return text }
	done, err := job.Run(w.t.Context())
	check(w.t, err)
	if w.wrote(done.Targets[0].Written, done.Targets[0].Err) && w.hasPage {
		w.wantLogOnPage(site, previewName)
	}
	return false
}

func (w *world) promote() bool {
	w.preview()
	bundle, err := os.ReadFile(w.previewed.Bundle)
	check(w.t, err)
	promotion := preview.Promotion{ID: preview.ID{Name: previewName}, Bundle: bundle}
	done := review.Promote(w.t.Context(), w.repos(site, mirror), promotion)[0]
	return w.wrote(done.Written, done.Err)
}

func (w *world) removePreview() bool {
	done := review.Remove(w.t.Context(), w.repos(site), preview.ID{Name: previewName})[0]
	w.wrote(done.Written, done.Err)
	return false
}

func (w *world) compact() bool {
	done := operate.Compact(w.t.Context(), w.repos(site)[0], w.path(archive))
	if w.wrote(done.Written, done.Err) {
		w.published = nil
	}
	return false
}

// forceAndRestore deletes the branch, or forces it back by a push.
func (w *world) forceAndRestore() bool {
	if len(w.published) < 2 || w.random.IntN(2) == 0 {
		w.git("update-ref", "-d", "refs/heads/gh-pages")
	} else {
		w.git("update-ref", "refs/heads/gh-pages", w.published[len(w.published)-2].commit)
	}
	done := operate.Restore{}.Run(w.t.Context(), w.repos(site))[0]
	check(w.t, done.Err)
	return true
}

// label makes a history long at little cost: one push has that many commits, each with a record.
func (w *world) label(commits int) {
	e := gitlayout.Event{Action: gitlayout.ActionLabel, Target: strings.Repeat("a", 32), Labels: []string{"filler"}}
	_, err := w.open(site).Apply(w.t.Context(), func(context.Context, *gitlayout.Tip) ([]gitlayout.Commit, error) {
		return slices.Repeat([]gitlayout.Commit{{Event: e}}, commits), nil
	})
	check(w.t, err)
}

func (w *world) deploy() bool {
	w.foreign("app.js", fmt.Sprint(len(w.acts)))
	return false
}

// foreign makes a commit that has no action, as another tool's has none.
func (w *world) foreign(file, text string) {
	edit, err := gitlayout.Write(file, []byte(text))
	check(w.t, err)
	_, err = w.open(site).Apply(w.t.Context(), func(context.Context, *gitlayout.Tip) ([]gitlayout.Commit, error) {
		return []gitlayout.Commit{{Subject: "Deploy", Edits: []gittree.Edit{edit}}}, nil
	})
	check(w.t, err)
}
