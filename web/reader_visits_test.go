package web_test

import (
	"net/http"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/testkit/browser"
	"github.com/efgit/efgit/internal/testkit/needs"
)

// A laterVisit begins with a branch that has one publication, and an app that has not started yet.
type laterVisit struct {
	app
	branch *pagesBranch
	first  *gitlayout.Publication
}

func testLaterVisits(t *testing.T, b *browser.Browser) {
	visitAgain(t, b, map[string]func(laterVisit){
		"a new build, within ten minutes": laterVisit.newBuild,
		"withdrawn by a rollback":         laterVisit.rolledBack,
	})
	t.Run("at length", func(t *testing.T) {
		needs.LongRun(t)
		visitAgain(t, b, map[string]func(laterVisit){
			"two tabs at once":                          laterVisit.twoTabs,
			"a tab that closes during its turn":         laterVisit.closedDuringItsTurn,
			"a steady floor":                            laterVisit.steadyFloor,
			"withdrawn since version 1":                 laterVisit.rolledBackSinceVersion1,
			"withdrawn, but not the state of version 1": laterVisit.goodSinceVersion1,
			"a cache-first service worker":              func(v laterVisit) { v.behindACacheFirstWorker(false) },
			"a service worker that ignores the query":   func(v laterVisit) { v.behindACacheFirstWorker(true) },
			"production and previews on one origin":     laterVisit.productionAndPreviews,
			"back to an earlier build":                  laterVisit.backToAnEarlierBuild,
			"the storage is taken away":                 laterVisit.storageTakenAway,
			"watching in two tabs":                      laterVisit.watchingInTwoTabs,
			"etherfold in two tabs":                     laterVisit.etherfoldInTwoTabs,
			"etherfold with keys":                       laterVisit.etherfoldWithKeys,
			"etherfold with bad bodies":                 laterVisit.etherfoldWithBadBodies,
			"withdrawn since version 2":                 laterVisit.rolledBackSinceVersion2,
			"replaceLocal after a rollback":             laterVisit.replaceLocalAfterRollback,
			"newer publications":                        laterVisit.newerPublications,
			"a new build that has no entry":             laterVisit.newBuildWithoutEntry,
			"a first location that hangs, and offline":  laterVisit.hangingLocation,
			"withdrawn by a correction":                 laterVisit.corrected,
			"withdrawn, and named by a preview":         laterVisit.withdrawnFromAPreview,
			"a stale mirror":                            laterVisit.staleMirror,
			"a restarted chain":                         laterVisit.restartedChain,
			"at random":                                 laterVisit.atRandom,
		})
	})
}

func visitAgain(t *testing.T, b *browser.Browser, tests map[string]func(laterVisit)) {
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			branch := newPagesBranch(t, b)
			branch.site.game.Stream, branch.site.options.Seed = true, true
			first := branch.publish(7)
			test(laterVisit{openApp(t, b, branch.folded, branch.index), branch, first})
		})
	}
}

func (v laterVisit) newBuild() {
	v.expect(v.start(nil).Snapshot, "bootstrapped")
	v.branch.site.game.Version = 2
	published := v.branch.publish(8)

	got := v.revisit(options{"bundle": "/own/game.v2.js"})
	v.expect(got.Snapshot, "bootstrapped")
	v.expect(got.Local, "usable")
	v.expectEntry(got, published)
}

func (v laterVisit) replaceLocalAfterRollback() {
	second := v.branch.publish(8)
	v.expectEntry(v.start(nil), second)
	v.branch.rollBack(v.first)

	got := v.revisit(options{"replaceLocal": true})
	v.expect(got.Snapshot, "bootstrapped")
	v.expectEntry(got, v.first)
}

func (v laterVisit) newerPublications() {
	v.start(nil)
	if level := v.revisit(nil); level.Snapshot.Behind != 0 || !level.Local.Checked {
		v.t.Errorf("with nothing new: %+v %+v", level.Snapshot, level.Local)
	}
	newer := v.branch.publish(9)

	kept := v.revisit(nil)
	v.expect(kept.Snapshot, "kept-local")
	v.expectEntry(kept, v.first)
	if want := newer.Snapshots[0].Entry.Cut - v.first.Snapshots[0].Entry.Cut; kept.Snapshot.Behind != want {
		v.t.Errorf("it is %d blocks behind, want %d", kept.Snapshot.Behind, want)
	}

	followed := v.revisit(options{"follow": true})
	v.expect(followed.Snapshot, "bootstrapped")
	v.expectEntry(followed, newer)
}

func (v laterVisit) steadyFloor() {
	v.branch.publish(26)
	plain := v.start(nil)
	v.branch.site.options.FloorEvery = 30 * 24 * time.Hour
	steady := v.branch.publish(26)
	if entry := steady.Snapshots[0].Entry; !index.IsSteady(entry.Body) || entry.Floor == entry.TakenAt.Number {
		v.t.Fatalf("the entry has no steady floor: %+v", entry)
	}

	got := v.revisit(options{"follow": true})
	v.expectEntry(got, steady)
	if !reflect.DeepEqual(got.Rows, plain.Rows) {
		v.t.Errorf("its blocks end in %v, want %v", got.Rows, plain.Rows)
	}
}

func (v laterVisit) newBuildWithoutEntry() {
	before := v.start(nil)
	v.branch.site.game.Version = 2
	must(v.branch.site.game.FoldTo(1))

	got := v.revisit(options{"bundle": "/own/game.v2.js"})
	v.expect(got.Local, "other-generation")
	v.expect(got.Snapshot, "not-bootstrapped no-entry")
	v.expectState(got, before)
}

func (v laterVisit) twoTabs() {
	location, release := v.branch.heldUp(v.browser, isSnapshotRequest)
	other := v.inNewTab()
	v.call("begin", options{"locations": location, "until": "downloading"})
	other.call("begin", options{"locations": location, "until": "waiting"})
	release()

	first, second := v.call("finish", nil), other.call("finish", nil)
	v.expect(first.Snapshot, "bootstrapped")
	v.expect(second.Snapshot, "kept-local")
	v.expectEntry(first, v.first)
	v.expectState(second, first)
	if downloads := v.branch.snapshotRequests.Load(); downloads != 1 {
		v.t.Errorf("the snapshot was asked for %d times", downloads)
	}
}

func (v laterVisit) closedDuringItsTurn() {
	location, _ := v.branch.heldUp(v.browser, isSnapshotRequest)
	other := v.inNewTab()
	v.call("begin", options{"locations": location, "until": "downloading"})
	other.call("begin", options{"until": "waiting"})
	v.tab.Close()

	got := other.call("finish", nil)
	v.expect(got.Snapshot, "bootstrapped")
	v.expectEntry(got, v.first)
}

func (v laterVisit) hangingLocation() {
	const never = 600_000 // a timeout that outlasts the test
	before := v.start(nil)
	hanging, release := v.branch.heldUp(v.browser, func(*http.Request) bool { return true })

	v.tab.Visit(v.url)
	overtaken := v.start(options{"locations": []string{hanging, v.branch.index}, "timeout": never})
	v.expect(overtaken.Publication, "found, after unreachable")
	v.expect(overtaken.Snapshot, "kept-local")
	if !strings.Contains(overtaken.Publication.Attempts[0].Message, "had not answered") {
		v.t.Errorf("the first location was given up with %+v", overtaken.Publication.Attempts)
	}

	v.tab.Visit(v.url)
	atOnce := v.call("begin", options{"locations": hanging, "timeout": never, "until": "usable"})
	v.expect(atOnce.Publication, "reading")
	v.expectState(atOnce, before)
	release()
	if answered := v.call("finish", nil); atOnce.Local.Checked || !answered.Local.Checked {
		v.t.Errorf("the state was %+v before the answer, and %+v after it", atOnce.Local, answered.Local)
	}

	offline := v.revisit(options{"locations": v.deadHost()})
	v.expect(offline.Local, "usable")
	v.expect(offline.Snapshot, "kept-local")
	v.expectState(offline, before)
	if offline.Local.Checked {
		v.t.Error("the state is said to be checked, with no index")
	}
}
