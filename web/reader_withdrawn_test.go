package web_test

import (
	"path/filepath"
	"strings"

	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/testkit/browser"
)

// publishWrong publishes one more hour, in which the indexer has got the crops and the logs wrong.
func (v laterVisit) publishWrong() *gitlayout.Publication {
	tip := v.branch.folded.Tip
	must(v.branch.site.game.FoldTo(8))
	v.branch.site.change(`UPDATE "<ns>_crop" SET sacks = 4242 WHERE _lower > ?`, tip)
	v.branch.site.change(`UPDATE _emissions SET transactionIndex = 77 WHERE blockNumber > ?`, tip)
	return v.branch.publish(8)
}

// installWrong starts an app on a wrong snapshot and seed, with the reader "v1" or "v2", or else today's.
func (v laterVisit) installWrong(reader string) *gitlayout.Publication {
	wrong := v.publishWrong()
	if got := v.start(options{"seed": true, reader: true}); !hasWrongCrops(got) || got.Events == 0 {
		v.t.Fatalf("the wrong state was not installed: %+v", got)
	}
	return wrong
}

func hasWrongCrops(got outcome) bool {
	return strings.Contains(strings.Join(got.Rows["crop"], "\n"), " 4242")
}

// expectReplaced returns to the app twice. The first visit must replace the snapshot and the seed, and the second neither.
func (v laterVisit) expectReplaced(good *gitlayout.Publication) {
	got := v.revisit(options{"seed": true})
	v.expect(got.Snapshot, "bootstrapped")
	v.expect(got.Seed, "installed")
	v.expectEntry(got, good)
	if got.Snapshot.Replaced.Reason != "withdrawn" || got.Seed.Replaced.Reason != "withdrawn" {
		v.t.Errorf("the status does not say why: %+v %+v", got.Snapshot, got.Seed)
	}
	if want := good.Seeds[0].Entry.Events; hasWrongCrops(got) || got.Events != want {
		v.t.Errorf("the store holds %v and %d events, want %d", got.Rows["crop"], got.Events, want)
	}

	again := v.revisit(options{"seed": true})
	v.expect(again.Snapshot, "kept-local")
	v.expect(again.Seed, "not-installed subtree-not-empty")
}

func (v laterVisit) isWithdrawn(entry any) bool {
	const ask = `async (location, entry) => (await import('/reader/index.js')).isWithdrawn(location, entry)`
	return browser.Call[bool](v.tab, ask, v.branch.index, entry)
}

func (v laterVisit) rolledBack() {
	wrong := v.installWrong("today")
	// This leaves the ledger in the browser's cache.
	v.expect(v.revisit(nil).Snapshot, "kept-local")
	v.branch.rollBack(v.first)

	if !v.isWithdrawn(wrong.Snapshots[0].Entry) || !v.isWithdrawn(wrong.Seeds[0].Entry) {
		v.t.Error("isWithdrawn passes a withdrawn entry")
	}
	if v.isWithdrawn(v.first.Snapshots[0].Entry) || v.isWithdrawn(v.first.Seeds[0].Entry) {
		v.t.Error("isWithdrawn refuses a good entry")
	}
	v.expectReplaced(v.first)
}

func (v laterVisit) rolledBackSinceVersion1() {
	v.installWrong("v1")
	v.branch.rollBack(v.first)
	v.expectReplaced(v.first)
}

func (v laterVisit) rolledBackSinceVersion2() {
	v.installWrong("v2")
	v.branch.rollBack(v.first)
	v.expectReplaced(v.first)
}

// The tab's snapshot is not the newest that is withdrawn, and the good one's cut is in the range.
// So only the list can tell them apart.
func (v laterVisit) corrected() {
	v.installWrong("today")
	v.branch.publish(9)
	game := &v.branch.site.game
	game.Path = filepath.Join(filepath.Dir(game.Path), "again.db")
	v.expectReplaced(v.branch.publishWith(9, gitlayout.PublishOptions{Rules: index.Rules{Correct: true}}))
}

func (v laterVisit) goodSinceVersion1() {
	before := v.start(options{"seed": true, "v1": true})
	v.publishWrong()
	v.branch.rollBack(v.first)

	got := v.revisit(options{"seed": true})
	v.expect(got.Snapshot, "kept-local")
	v.expectState(got, before)
	// Version 1 kept no seed's hash, so nothing shows that its seed is the one that was put back.
	v.expect(got.Seed, "installed")
	if got.Events != before.Events {
		v.t.Errorf("the store holds %d events, want %d", got.Events, before.Events)
	}
}

func (v laterVisit) withdrawnFromAPreview() {
	preview := options{"locations": strings.Replace(v.branch.index, index.FileName, "previews/pr-7/"+index.FileName, 1)}
	v.publishWrong()
	v.branch.preview(8, "pr-7")
	v.expect(v.start(preview).Snapshot, "bootstrapped")
	v.branch.rollBack(v.first)

	got := v.revisit(preview)
	v.expect(got.Snapshot, "bootstrapped")
	v.expectEntry(got, v.first)
	offline := v.revisit(options{"locations": v.deadHost() + "/previews/pr-7/" + index.FileName})
	v.expect(offline.Local, "usable")
	v.expectEntry(offline, v.first)
}
