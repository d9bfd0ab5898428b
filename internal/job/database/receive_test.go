package database

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/testkit/etherfold"
	"github.com/efgit/efgit/internal/tool/forge"
)

// newSplitWorld returns a world whose workflow folds in one job, and publishes in another.
func newSplitWorld(t *testing.T) *world {
	w := newWorld(t)
	w.job.CacheKey, w.job.Artifact = "db:one:", "db-one"
	w.job.storage, w.job.run = w.job.releases, forge.Job{Ref: "main", Run: "7"}
	return w
}

// save adds an entry of that age to the cache of a ref.
func (w *world) save(ref, key string, age time.Duration) {
	name := fmt.Sprintf("%d-%s", w.now.Add(-age).UnixNano(), key)
	w.check(os.MkdirAll(filepath.Join(w.releases.Caches, ref, name), 0o777))
}

// cached returns the keys in the cache, oldest first within each ref.
func (w *world) cached() []string {
	keys, _ := filepath.Glob(filepath.Join(w.releases.Caches, "*", "*"))
	for i, path := range keys {
		_, keys[i], _ = strings.Cut(filepath.Base(path), "-")
	}
	return keys
}

func (w *world) put(name, text string) {
	path := filepath.Join(filepath.Dir(w.job.Path), name)
	w.check(os.MkdirAll(filepath.Dir(path), 0o777))
	w.check(os.WriteFile(path, []byte(text), 0o666))
}

func (w *world) fetches(refold, want Start) {
	w.Helper()
	fetched, err := w.job.Fetch(w.Context(), "", refold)
	w.check(err)
	w.equal("the database is fetched from", fetched.From, want)
}

// trims runs Trim as the job that folds does, which can reach neither the forge nor the branch.
func (w *world) trims(seedURL string, want Start) {
	w.Helper()
	reader := Job{Path: w.job.Path, Site: gitlayout.Options{Warn: w.job.Site.Warn}}
	trimmed, err := reader.Trim(w.Context(), w.input(), seedURL)
	w.check(err)
	w.equal("the fold starts from", trimmed.From, want)
}

func (w *world) receives(wantReason string) (commit string) {
	w.Helper()
	commit, err := w.job.Receive(w.Context())
	reason := ""
	if err != nil {
		reason = format.Explain(err).Reason
	}
	w.equal("receive", reason, wantReason)
	return commit
}

func TestALostDatabaseIsFetchedForTheFold(t *testing.T) {
	w := newSplitWorld(t)
	w.seed = true
	for _, from := range []Start{Nothing, Copy, Seed} {
		w.trims("", "")
		w.receives(DatabaseLost)
		w.loseCache()
		w.fetches(NoRefold, from)
		w.trims("", from)
		w.fold(etherfold.Node{})
		w.finish("published copied")

		w.chain.Play(1)
		w.loseCache()
		if from == Copy {
			w.check(os.RemoveAll(w.releases.Dir))
		}
	}
}

func TestOnlyARefoldPassesOverTheCache(t *testing.T) {
	w := newSplitWorld(t)
	w.save("main", "db:one:1", time.Hour)
	w.fetches(NoRefold, Cache)
	w.fetches(Nothing, Nothing)

	w.releases.Fail("/actions/caches", 1000)
	if _, err := w.job.Fetch(t.Context(), "", NoRefold); err == nil {
		t.Error("a list of caches that fails is taken for an empty one")
	}
}

func TestACacheThatFailsIsNotALostDatabase(t *testing.T) {
	w := newSplitWorld(t)
	w.save("main", "db:one:1", time.Hour)
	w.trims("", "")
	w.receives(CacheFailed)
	w.equal("the cache", w.cached(), "[db:one:1]")

	w.now = w.now.Add(5 * time.Hour)
	w.receives(DatabaseLost)
	w.equal("six hours on, the cache", w.cached(), "[]")
}

func TestABadDatabaseLeavesTheCache(t *testing.T) {
	w := newSplitWorld(t)
	w.save("main", "db:one:1", time.Hour)
	w.put("indexer.db", strings.Repeat("damaged ", 1000))
	w.trims("", "")
	w.receives(DatabaseLost)
	w.equal("after damage, the cache", w.cached(), "[]")

	w.save("main", "db:one:2", time.Hour)
	_, err := w.job.Keep(t.Context(), Result{Outcome: "refused", Reason: index.Contradicts})
	w.check(err)
	w.equal("after a contradiction, the cache", w.cached(), "[]")
}

func TestOldCachesAndTheArtifactAreDeleted(t *testing.T) {
	w := newSplitWorld(t)
	for hours := range 168 {
		w.save("main", fmt.Sprint("db:one:", hours), time.Duration(hours)*time.Hour)
	}
	w.save("main", "db:other:1", 200*time.Hour)
	w.save("pull", "db:one:pull", 200*time.Hour)
	for _, artifact := range []string{"7/db-one", "7/db-other", "8/db-one"} {
		w.check(os.MkdirAll(filepath.Join(w.releases.Artifacts, artifact), 0o777))
	}
	w.put(bundleFile, "")
	w.receives("")
	w.equal("the cache", w.cached(), "[db:other:1 db:one:1 db:one:0 db:one:pull]")
	left, _ := filepath.Glob(filepath.Join(w.releases.Artifacts, "*", "*"))
	w.equal("the artifacts", len(left), 2)

	w.releases.Fail("/actions/", 1000)
	w.receives("")
	w.equal("while the forge fails, the warnings", w.warnings, []string{NotTidied})
}

func TestWhatIsHandedOverIsOnlyData(t *testing.T) {
	w := newSplitWorld(t)
	w.receives(NotFolded)
	w.put(bundleFile, "")
	commit := strings.Repeat("a1", 20)
	w.put(commitFile, commit+"\n")
	w.equal("the commit", w.receives(""), commit)

	w.put(commitFile, commit+"\n--correct")
	w.put("indexer.db"+journalEnding, "anything")
	w.equal("a commit with more text", w.receives(""), "")
	_, err := os.Stat(w.job.Path + journalEnding)
	w.equal("the journal is gone", os.IsNotExist(err), true)
}

func TestAPreviewWithNoCacheStartsFromTheSite(t *testing.T) {
	w := newSplitWorld(t)
	site := filepath.Join(w.dir, "site")
	server := httptest.NewServer(http.FileServer(http.Dir(site)))
	defer server.Close()
	w.trims(server.URL, Nothing)

	w.seed = true
	w.fold(etherfold.Node{})
	w.publish(false)
	w.check(exec.Command("git", "clone", "--quiet", "--branch", "gh-pages", w.job.Site.Repo, site).Run())
	w.loseCache()
	w.trims(server.URL, Seed)
}
