package web_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/job/operate"
	"github.com/efgit/efgit/internal/job/publish"
	"github.com/efgit/efgit/internal/job/review"
	"github.com/efgit/efgit/internal/preview"
	"github.com/efgit/efgit/internal/testkit/browser"
	"github.com/efgit/efgit/internal/tool/statichost"
	"github.com/efgit/efgit/testrepos"
)

const previewPath = "/previews/pr-42/"

// pages is a branch that efgit's own jobs write, and a host that serves it.
type pages struct {
	t     *testing.T
	dir   string
	url   string
	start time.Time // of the sample game
	now   time.Time
	job   publish.Job // what each publication starts from

	mu        sync.Mutex
	requests  []string // of GET, each with its Range
	intercept func(http.ResponseWriter, *http.Request) (answered bool)
}

func newPages(t *testing.T) *pages {
	p := &pages{t: t, dir: t.TempDir(), job: publish.Job{Page: true}}
	p.start = time.Now().Add(-24 * time.Hour).Truncate(time.Second)
	p.now = p.start
	check(testrepos.NewBare(p.options().Repo))
	b := p.open()
	host := statichost.Host{Site: func(ctx context.Context) (statichost.Site, error) { return b.Tip(ctx) }}
	p.url = serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.URL.Path = strings.TrimPrefix(r.URL.Path, "/harvest")
		p.mu.Lock()
		intercept := p.intercept
		if r.Method == http.MethodGet {
			p.requests = append(p.requests, strings.TrimSpace(r.URL.Path+" "+r.Header.Get("Range")))
		}
		p.mu.Unlock()
		if intercept == nil || !intercept(w, r) {
			host.ServeHTTP(w, r)
		}
	})) + "/harvest"
	return p
}

func (p *pages) options() gitlayout.Options {
	now := p.now
	return gitlayout.Options{Repo: filepath.Join(p.dir, "pages.git"), Now: func() time.Time { return now }}
}

func (p *pages) open() *gitlayout.Branch {
	b := must(gitlayout.Open(p.t.Context(), p.options()))
	p.t.Cleanup(func() { b.Close() })
	return b
}

// interceptWith lets a function see each request before the host does. It replaces any earlier one.
func (p *pages) interceptWith(intercept func(http.ResponseWriter, *http.Request) (answered bool)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.intercept = intercept
}

// answer lets a function answer the requests whose paths end in a suffix. It replaces any earlier one.
func (p *pages) answer(suffix string, handler http.HandlerFunc) {
	p.interceptWith(func(w http.ResponseWriter, r *http.Request) bool {
		matches := handler != nil && strings.HasSuffix(r.URL.Path, suffix)
		if matches {
			handler(w, r)
		}
		return matches
	})
}

// wholeBodiesSent counts the downloads of a snapshot that asked for more than its start.
func (p *pages) wholeBodiesSent() (count int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, request := range p.requests {
		if strings.HasSuffix(request, ".ndjson.gz") {
			count++
		}
	}
	return count
}

// A database is one generation's, in a file of its own.
type database struct {
	testrepos.Folded
	path string
}

// fold plays the sample game with a version of its processor, in the database of that name.
func (p *pages) fold(name string, version, hours int) database {
	path := filepath.Join(p.dir, fmt.Sprint(name, version, ".db"))
	game := testrepos.Sample{Path: path, Version: version, Stream: true, Start: p.start}
	folded := must(game.FoldTo(hours))
	if folded.Time.After(p.now) {
		p.now = folded.Time
	}
	return database{folded, path}
}

func (p *pages) tick() { p.now = p.now.Add(time.Minute) }

func (p *pages) publish(db database, labels ...string) *gitlayout.Publication {
	p.tick()
	job := p.job
	job.Input.DB, job.Repos, job.Options.Labels = db.path, []gitlayout.Options{p.options()}, labels
	_, targets, err := job.Run(p.t.Context())
	check(err)
	return must(targets[0].Value, targets[0].Err)
}

func (p *pages) preview(db database) {
	input := p.job.Input
	input.DB = db.path
	p.review(review.Job{Input: input})
}

func (p *pages) review(job review.Job) {
	p.tick()
	job.Preview, job.Repos, job.Page = preview.ID{Name: "pr-42"}, []gitlayout.Options{p.options()}, true
	job.Warn, job.Note = func(text string) { p.t.Log(text) }, func(text string) { p.t.Log(text) }
	job.Redact = func(text string) string { return text }
	check(must(job.Run(p.t.Context())).Targets[0].Err)
}

func (p *pages) rollBack(generation, commit, note string) {
	p.tick()
	rollback := operate.Rollback{Generation: generation, Commit: commit, Note: note}
	check(rollback.Run(p.t.Context(), []gitlayout.Options{p.options()})[0].Err)
}

func (p *pages) release(generation string) { p.rollBack(generation, "", "") }

// runAll runs tests in one tab, each on a branch of its own.
func runAll(t *testing.T, tab browser.Tab, tests map[string]func(*testing.T, browser.Tab, *pages)) {
	t.Helper()
	for name, test := range tests {
		t.Run(name, func(t *testing.T) { test(t, tab.In(t), newPages(t)) })
	}
}

// comeBack tells the page what a browser tells it when its visitor returns to the tab.
func comeBack(tab browser.Tab) {
	browser.Call[any](tab, `() => document.dispatchEvent(new Event('visibilitychange'))`)
}

// press clicks the button with a text, once the page shows it.
func press(tab browser.Tab, within, text string) {
	tab.Await(within+" button", text)
	const click = `(selector, text) => [...document.querySelectorAll(selector)].find((e) => e.innerText.includes(text)).click()`
	browser.Call[any](tab, click, within+" button", text)
}

func wantWithout(t *testing.T, tab browser.Tab, selector, text string) {
	t.Helper()
	if shown := tab.Text(selector); strings.Contains(shown, text) {
		t.Errorf("%s shows %q, which has %q", selector, shown, text)
	}
}

// file returns one of production's files.
func (p *pages) file(path string) string {
	tip := must(p.open().Tip(p.t.Context()))
	r := must(tip.Site("").Open(p.t.Context(), path))
	defer r.Close()
	return string(must(io.ReadAll(r)))
}
