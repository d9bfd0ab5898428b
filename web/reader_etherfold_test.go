package web_test

import (
	"net/http"
	"slices"
	"time"

	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/testkit/browser"
)

// An indexing is what the stand-in for etherfold ended with. Its state and its seed are content hashes.
type indexing struct{ Lookup, Outcome, Database, State, Seed, Failure string }

// index loads the page again, and starts an app that indexes with etherfold.
func (a app) index(changes options) indexing {
	a.t.Helper()
	a.tab.Visit(a.url)
	return browser.Call[indexing](a.tab, callExport, "/test/etherfold-app.js", "run", a.with(changes))
}

func (a app) databases() []string {
	return browser.Call[[]string](a.tab, callExport, "/test/etherfold-app.js", "databases", nil)
}

func (a app) expectIndexing(got indexing, outcome string, published *gitlayout.Publication) {
	a.t.Helper()
	seed := published.Seeds[0].Entry.ContentHash
	if got.Lookup+" "+got.Outcome != outcome || got.State != hashOf(published) || got.Seed != seed {
		a.t.Errorf("got %+v, want %s with %s and the seed %s", got, outcome, hashOf(published), seed)
	}
}

func (v laterVisit) etherfoldInTwoTabs() {
	wrong := v.publishWrong()
	first := v.branch.mirror(v.browser)
	site := options{"locations": []string{v.branch.frozen(v.browser), first.index}}
	old := v.index(site)
	v.expectIndexing(old, "found installed", wrong)

	v.branch.publish(9)
	other := v.inNewTab()
	v.expectIndexing(other.index(site), "found kept-local", wrong)

	// The first tab still has the old database open, and the first location still has the wrong state.
	v.branch.rollBack(v.first)
	v.expectIndexing(other.index(site), "found installed", v.first)
	if !slices.Contains(other.databases(), old.Database) {
		v.t.Errorf("%s was removed while a tab used it", old.Database)
	}

	first.answer("", dropConnection)
	v.expectIndexing(other.index(site), "no-entry kept-local", v.first)
	v.expectIndexing(other.index(options{"locations": v.deadHost()}), "unreachable kept-local", v.first)

	v.tab.Close()
	isOld := func(name string) bool { return name == old.Database || name == old.Database+"-stream" }
	for deadline := time.Now().Add(time.Minute); slices.ContainsFunc(other.databases(), isOld); {
		if time.Now().After(deadline) {
			v.t.Fatalf("the old databases are still among %q", other.databases())
		}
		other.index(site)
	}
}

func (v laterVisit) etherfoldWithBadBodies() {
	bad := v.branch.mirror(v.browser)
	bad.answer(".gz", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("{}")) })
	if got := v.index(options{"locations": bad.index}); got.Outcome != "unreachable" || got.State+got.Seed != "" {
		v.t.Errorf("with bodies that fail their hashes: %+v", got)
	}
	if got := v.index(options{"streamConfig": options{"finality": 13}}); got.Lookup != "stream-mismatch" {
		v.t.Errorf("with another finality: %+v", got)
	}
	v.expectIndexing(v.index(options{"locations": []string{bad.index, v.branch.index}}), "found installed", v.first)
}
