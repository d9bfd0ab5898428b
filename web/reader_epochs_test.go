package web_test

import (
	"net/http"
	"path/filepath"
	"slices"
	"strings"

	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/testkit/browser"
)

func hashOf(published *gitlayout.Publication) string { return published.Snapshots[0].Entry.ContentHash }

// onOpenStore calls a function of test/watching.js, whose store stays open.
func (a app) onOpenStore(function string, changes options) outcome {
	a.t.Helper()
	return browser.Call[outcome](a.tab, callExport, "/test/watching.js", function, a.with(changes))
}

func (v laterVisit) staleMirror() {
	wrong := v.publishWrong()
	first, stale := v.branch.mirror(v.browser), v.branch.frozen(v.browser)
	staleFirst := options{"locations": []string{stale, first.index}, "follow": true}
	v.expectEntry(v.start(staleFirst), wrong)
	v.branch.rollBack(v.first)

	v.expectEntry(v.revisit(staleFirst), v.first)
	v.expectEntry(v.revisit(staleFirst), v.first)
	first.answer("", dropConnection)
	v.expectEntry(v.revisit(staleFirst), v.first)
	staleFirst["replaceLocal"] = true
	v.expectEntry(v.revisit(staleFirst), v.first)
}

func (v laterVisit) restartedChain() {
	v.start(nil)
	v.start(options{"database": "following"})
	game := &v.branch.site.game
	game.Path = filepath.Join(filepath.Dir(game.Path), "restarted.db")
	restarted := v.branch.publishWith(2, gitlayout.PublishOptions{Rules: index.Rules{AllowOlder: true}})

	v.expectEntry(v.revisit(nil), restarted)
	v.expectEntry(v.revisit(options{"database": "following", "follow": true}), restarted)
}

func (v laterVisit) behindACacheFirstWorker(ignoreSearch bool) {
	v.onOpenStore("installCacheFirstWorker", options{"ignoreSearch": ignoreSearch})
	wrong := v.publishWrong()
	host := v.branch.mirror(v.browser)
	visit := options{"locations": host.index}

	// The worker keeps these 404s, and then the wrong state's files.
	for _, missing := range []string{"", ".gz"} {
		host.answer(missing, http.NotFound)
		if got := v.revisit(visit); got.Snapshot.Reason != "unreachable" {
			v.t.Fatalf("with no %q: %s", missing, got.Snapshot)
		}
	}
	host.answer("", nil)
	v.expectEntry(v.revisit(visit), wrong)
	v.revisit(visit)
	v.branch.rollBack(v.first)
	v.expectEntry(v.revisit(visit), v.first)
}

func (v laterVisit) productionAndPreviews() {
	v.expectEntry(v.onOpenStore("startOnTheOpenStore", nil), v.first)
	other := v.inNewTab()
	for version, name := range map[int]string{1: "pr-1", 2: "pr-2"} {
		v.branch.site.game.Version = version
		must(v.branch.site.game.FoldTo(9))
		location := strings.Replace(v.branch.index, index.FileName, "previews/"+name+"/"+index.FileName, 1)
		preview := options{"locations": location, "bundle": "/own/game.v" + name[3:] + ".js"}
		if got := other.start(preview); got.Installed != nil {
			v.t.Errorf("%s, before it is published, holds %v", name, got.Installed)
		}
		published := v.branch.preview(9, name)
		v.expectEntry(other.onOpenStore("startOnTheOpenStore", preview), published)
		v.expectEntry(v.onOpenStore("holdings", nil), v.first)

		v.expect(v.start(nil).Snapshot, "kept-local")
		v.expectEntry(other.onOpenStore("holdings", nil), published)
		v.expect(other.start(preview).Snapshot, "kept-local")
	}
}

func (v laterVisit) backToAnEarlierBuild() {
	before := v.start(nil)
	v.branch.site.game.Version = 2
	published := v.branch.publish(8)
	v.expectEntry(v.revisit(options{"bundle": "/own/game.v2.js"}), published)

	got := v.revisit(nil)
	v.expect(got.Snapshot, "kept-local")
	v.expectState(got, before)
}

func (v laterVisit) storageTakenAway() {
	v.onOpenStore("startOnTheOpenStore", nil)
	ways := []func(){func() { v.onOpenStore("deleteTheDatabase", nil) }}
	if strings.Contains(v.t.Name(), "Chromium") {
		// This closes the connection by force, as an eviction does.
		ways = append(ways, func() { browser.Call[any](v.tab, `async () => (await fetch('/clear-site-data')).status`) })
	}
	for _, takeAway := range ways {
		takeAway()
		got := v.onOpenStore("startOnTheOpenStore", nil)
		v.expect(got.Snapshot, "bootstrapped")
		v.expectEntry(got, v.first)
	}
}

// Only the visible tab looks, so the hidden one knows what it is told.
func (v laterVisit) watchingInTwoTabs() {
	tabs := []app{v.app, v.inNewTab()}
	tabs[0].onOpenStore("begin", options{"visibilityState": "hidden"})
	tabs[1].onOpenStore("begin", options{"visibilityState": "visible"})
	want := []string{"loading"}
	bothReach := func(published *gitlayout.Publication) {
		want = append(want, hashOf(published))
		for _, a := range tabs {
			told := browser.Call[[]string](a.tab, callExport, "/test/watching.js", "reaches", hashOf(published))
			if !slices.Equal(told, want) {
				v.t.Fatalf("a tab was told %q, want %q", told, want)
			}
			a.expectEntry(a.onOpenStore("holdings", nil), published)
		}
	}
	bothReach(v.first)
	bothReach(v.branch.publish(8))
	if downloads := v.branch.snapshotRequests.Load(); downloads != 2 {
		v.t.Errorf("two bodies took %d downloads", downloads)
	}
	v.branch.rollBack(v.first)
	bothReach(v.first)
	tabs[0].tab.Visit(v.url)
	tabs[1].tab.Visit(v.url)
}

func (v laterVisit) atRandom() {
	for seed := range 3 {
		story := options{"seed": 100 + seed, "steps": 30, "source": v.defaults["source"], "database": "model"}
		browser.Call[any](v.tab, callExport, "/test/model.js", "visitAtRandom", story)
	}
}
