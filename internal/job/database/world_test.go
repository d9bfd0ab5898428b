package database

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/identity"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/job/publish"
	"github.com/efgit/efgit/internal/testkit/etherfold"
	"github.com/efgit/efgit/internal/testkit/releasetest"
	"github.com/efgit/efgit/internal/tool/forge"
	"github.com/efgit/efgit/produce"
	"github.com/efgit/efgit/testrepos"
)

// A world is a project: its chain, its branch, its releases, and a database that stays between runs as in the cache.
type world struct {
	*testing.T
	job      Job
	releases *releasetest.Server
	server   string // its URL
	chain    etherfold.Chain
	dir      string
	now      time.Time
	bundle   int
	source   []byte
	seed     bool
	warnings []string // their reasons, since the last prepare
}

func newWorld(t *testing.T) *world {
	t.Parallel()
	w := &world{T: t, dir: t.TempDir(), bundle: 1, source: etherfold.Source(1)}
	w.now = time.Date(2026, time.September, 1, 0, 37, 0, 0, time.UTC)
	w.releases = &releasetest.Server{Dir: filepath.Join(w.dir, "releases"), Token: "secret"}
	w.releases.Caches, w.releases.Artifacts = filepath.Join(w.dir, "caches"), filepath.Join(w.dir, "artifacts")
	server := httptest.NewServer(w.releases.Handler(http.NotFoundHandler()))
	t.Cleanup(server.Close)
	w.server = server.URL
	w.job = Job{
		Path:     filepath.Join(w.dir, ".efgit", "indexer.db"),
		Label:    "release/1",
		PartSize: 1 << 30,
	}
	w.job.Site = gitlayout.Options{Repo: filepath.Join(w.dir, "site.git"), Now: func() time.Time { return w.now }}
	w.job.Site.Warn = func(warning string) {
		reason, _, _ := strings.Cut(warning, ":")
		w.warnings = append(w.warnings, reason)
	}
	w.retryFor(0)
	w.check(testrepos.NewBare(w.job.Site.Repo))
	w.chain.Play(2)
	return w
}

// retryFor gives the job a client with that patience. With none, a test of a lasting fault does not wait.
func (w *world) retryFor(patience time.Duration) {
	access := forge.Access{API: w.server + "/api/v3", Token: "secret", RetryFor: patience}
	client, err := forge.Open(w.Context(), forge.Repository{Server: w.server, Name: "acme/game"}, access)
	w.check(err)
	w.job.releases = client
}

func (w *world) check(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) equal(what string, got, want any) {
	w.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		w.Errorf("%s: %v, want %v", what, got, want)
	}
}

func (w *world) input() Input {
	source, err := identity.ParseSource(w.source)
	w.check(err)
	return Input{Source: source, Config: identity.Config{}.WithFinality(12)}
}

func (w *world) prepare(refold Start) (Prepared, error) {
	w.warnings = nil
	return w.job.Prepare(w.Context(), w.input(), refold)
}

// starts prepares a database, which must come from there.
func (w *world) starts(refold, want Start) Prepared {
	w.Helper()
	prepared, err := w.prepare(refold)
	w.check(err)
	w.equal("the database comes from", prepared.From, want)
	return prepared
}

func (w *world) fold(node etherfold.Node) {
	w.Helper()
	w.chain.SetNode("", node)
	chain, bundle := filepath.Join(w.dir, "chain.json"), filepath.Join(w.dir, "bundle.js")
	w.check(w.chain.Save(chain))
	w.check(os.WriteFile(bundle, etherfold.Bundle(w.bundle), 0o666))
	variables := map[string]string{"ETH_NODE_URI": chain, "STREAM_FINALITY": "12", "INDEXING_SOURCE": string(w.source)}
	args := []string{"build", "-p", bundle, "--store", "sqlite", "--db", "file:" + w.job.Path, "--override"}
	w.check(etherfold.Run(args, func(name string) string { return variables[name] }, io.Discard))
}

func (w *world) publish(correct bool) Result {
	w.Helper()
	job := publish.Job{
		Input:   publish.Input{DB: w.job.Path, Options: produce.Options{Seed: w.seed}},
		Repos:   []gitlayout.Options{w.job.Site},
		Options: gitlayout.PublishOptions{Rules: index.Rules{SkipIdle: 100 * time.Hour, Correct: correct}},
	}
	_, targets, err := job.Run(w.Context())
	if err == nil {
		err = targets[0].Err
	}
	if err != nil {
		return Result{Outcome: "refused", Reason: format.Explain(err).Reason}
	}
	done := targets[0].Value
	result := Result{Outcome: done.Outcome, Generation: done.Snapshots[0].Key, Compared: done.Snapshots[0].Compared}
	if done.Correction != nil {
		result.Correction = &struct{}{}
	}
	return result
}

// finish publishes and keeps, and compares both outcomes with those in want.
func (w *world) finish(want string) {
	w.Helper()
	result := w.publish(false)
	kept, err := w.job.Keep(w.Context(), result)
	outcome := kept.Outcome
	if err != nil {
		outcome = format.Explain(err).Reason
	}
	w.equal("publish and keep", cmp.Or(result.Reason, string(result.Outcome))+" "+outcome, want)
	w.now = w.now.Add(time.Hour)
}

// run is an hour with a sound node.
func (w *world) run(from Start, want string) {
	w.Helper()
	w.starts(NoRefold, from)
	w.fold(etherfold.Node{})
	w.finish(want)
}

func (w *world) nextDay() { w.now = w.now.Truncate(24 * time.Hour).Add(24 * time.Hour) }

func (w *world) loseCache() { w.check(os.RemoveAll(filepath.Dir(w.job.Path))) }

func (w *world) assets() []string {
	paths, _ := filepath.Glob(filepath.Join(w.releases.Dir, "*", "*"))
	return paths
}

// days returns each asset's name up to its time.
func (w *world) days() []string {
	days := w.assets()
	for i, path := range days {
		days[i], _, _ = strings.Cut(filepath.Base(path), "T")
	}
	return days
}
