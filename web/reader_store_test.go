package web_test

import (
	"testing"

	"github.com/efgit/efgit/internal/testkit/needs"
)

func (f firstVisits) testStore(t *testing.T) {
	f.run(t, "a state is replaced only by a commit", func(a app) { a.checkStore("replacesAState", nil) })
	t.Run("at length", f.testStoreAtLength)
}

func (f firstVisits) testStoreAtLength(t *testing.T) {
	needs.LongRun(t)
	f.run(t, "patches make an overlay, which is merged", func(a app) { a.checkStore("takesPatches", nil) })
	f.run(t, "two writers that take no lock", func(a app) { a.checkStore("keepsTwoWritersApart", nil) })
	f.run(t, "rows that are long unused", func(a app) { a.checkStore("dropsWhatIsLongUnused", nil) })

	for _, stop := range []string{"stopWhileStaging", "stopWhileCommitting"} {
		f.run(t, "a closed tab/"+stop, func(a app) {
			a.checkStore("fill", options{})
			a.checkStore(stop, nil)
			a.tab.Close()
			a = a.inNewTab()
			a.checkStore("holds", options{"name": "small"})
			a.checkStore("installsAgain", nil)
		})
	}
	f.run(t, "a closed tab/stopWhileUpgrading", func(a app) {
		a.checkStore("fill", options{"v1": true})
		a.checkStore("stopWhileUpgrading", nil)
		a.tab.Close()
		a = a.inNewTab()
		a.checkStore("holds", options{"name": "small", "v1": true})
		a.checkStore("holds", options{"name": "small"})
	})

	f.run(t, "version 1, installed twice and still open in another tab", func(a app) {
		a.checkStore("fill", options{"v1": true, "times": 2})
		a = a.inNewTab()
		a.checkStore("holds", options{"name": "small"})
		a.checkStore("installsAgain", nil)
	})
	f.run(t, "version 1 with nothing installed", func(a app) {
		a.expect(a.start(options{"v1": true, "locations": []string{}}).Publication, "refused no-locations")
		f.started(a, a.revisit(nil), "bootstrapped")
	})
	for _, version := range []string{"v1", "v2"} {
		f.run(t, version+" with a state and a seed", func(a app) {
			old := a.start(options{version: true, "seed": options{"maxEventsPerBatch": 20}})
			a.expect(old.Seed, "installed")
			offline := a.revisit(options{"locations": a.deadHost()})
			f.started(a, offline, "kept-local")
			if want := f.published.Seeds[0].Entry.Events; offline.Events != want {
				a.t.Errorf("the seed has %d events, want %d", offline.Events, want)
			}
			online := a.revisit(options{"seed": true})
			f.started(a, online, "kept-local")
			a.expect(online.Seed, "not-installed subtree-not-empty")
		})
	}
}
