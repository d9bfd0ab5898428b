package gitlayout_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/ledger"
	"github.com/efgit/efgit/internal/preview"
	"github.com/efgit/efgit/internal/publication"
	"github.com/efgit/efgit/internal/testkit/world"
)

// samples has the number of records in the log of each layout's sample. A sample, testdata/layout-N.bundle,
// is a branch as that layout's first release wrote it, with a preview pr-7. It is never written again.
var samples = map[int]int{
	1: 10,
	2: 8,
	3: 7,
}

func withSample(t *testing.T, layout int) *world.World {
	w := world.New(t)
	w.Now = w.Now.AddDate(0, 1, 0)
	w.Git(
		"fetch",
		"-q",
		world.Must(filepath.Abs(fmt.Sprintf("testdata/layout-%d.bundle", layout))),
		"gh-pages:gh-pages",
	)
	return w
}

// An object is JSON, read with none of efgit's types.
type object map[string]any

func (o object) at(member string) object {
	found, _ := o[member].(map[string]any)
	return found
}

// readJSON returns the first value in a file of the branch; nil if there is no such file.
func readJSON(w *world.World, file string) (o object) {
	if w.Has(file) {
		w.OK(json.NewDecoder(strings.NewReader(w.Git("show", "gh-pages:"+file))).Decode(&o))
	}
	return o
}

// stored returns what a folder has that its users and shipped apps rely on, less what a generation adds.
func stored(w *world.World, folder, without string) []any {
	ix, l := readJSON(w, folder+"publication.json"), readJSON(w, folder+"efgit.json")
	delete(ix.at("snapshots"), without)
	list := readJSON(w, folder+"efgit-withdrawn.json")
	return []any{ix, l["pins"], l["holds"], l["labels"], l["withdrawals"], list["contentHashes"]}
}

func hasEveryManifest(w *world.World, folder string) {
	w.Helper()
	ix, l := readJSON(w, folder+"publication.json"), readJSON(w, folder+"efgit.json")
	w.Equal("the layout", l["layout"], ledger.Layout)
	for _, section := range []string{"snapshots", "seeds"} {
		for key, entry := range ix.at(section) {
			manifest := readJSON(w, folder+"efgit-manifests/"+key+".txt")
			w.Equal("the manifest's entry", manifest["entry"], entry)
			w.Equal("the manifest's epoch", manifest["epoch"], cmp.Or(l.at("epochs")[key], 0))
			w.Equal(
				"a line has an epoch if it has withdrawals",
				l.at("epochs")[key] != nil,
				l.at("withdrawals")[key] != nil,
			)
		}
	}
}

func TestEverySampleOpensWholeAndRisesOnItsFirstWrite(t *testing.T) {
	for layout, records := range samples {
		t.Run(fmt.Sprint("layout ", layout), func(t *testing.T) {
			t.Parallel()
			w, added := withSample(t, layout), world.Generation(9)
			var warnings []string
			w.Branch = w.Open(gitlayout.Options{Warn: func(text string) { warnings = append(warnings, text) }})
			w.Sound()
			sample, log := w.Head(), w.Lines()
			w.Equal("records", len(log), records)
			production, previewed := stored(w, "", added), stored(w, "previews/pr-7/", added)

			w.Publish(9, 100)
			w.Equal(
				"a warning that it rose",
				strings.Contains(fmt.Sprint(warnings), "layout-raised"),
				layout < ledger.Layout,
			)
			w.Equal("production", stored(w, "", added), production)
			hasEveryManifest(w, "")
			w.Equal("removed files", w.Git("diff", "--name-only", "--diff-filter=D", sample, "gh-pages"), "")
			isKept(w, "after the first write")

			id := world.Must(preview.Read(w.Context(), w.Tip(), "pr-7")).ID
			world.Must(preview.Publish(w.Context(), w.Branch, preview.Push{ID: id, Offer: world.Offer(9, 200)}))
			w.Equal("the preview", stored(w, "previews/pr-7/", added), previewed)
			hasEveryManifest(w, "previews/pr-7/")

			now := w.Lines()
			w.Equal("the earlier log", now[len(now)-records:], log)
			w.Sound()
		})
	}
}

func TestTheHoldAndThePinOfLayout1StillWork(t *testing.T) {
	w := withSample(t, 1)
	w.Sound()
	w.Equal("the log", w.Lines(), []string{
		"preview-publish 600", "rollback 400 rollback", "publish 500", "publish 400",
		"prune 0", "publish 300", "pin 0", "publish 200", "publish 100", "publish 50 foreign",
	})
	want := preview.ID{Name: "pr-7", SourceRepo: "https://forge.invalid/team/game", PR: 7}
	w.Equal("the preview", world.Must(preview.Read(w.Context(), w.Tip(), "pr-7")).ID, want)

	w.Now = w.Now.AddDate(1, 0, 0)
	w.RefusesPublishing(publication.Held, 2, 700)
	w.Publish(1, 700)
	w.Now = w.Now.AddDate(0, 0, 2)
	w.Prune(world.Day, 0)
	w.Equal("the cuts", w.Cuts(2), []int64{700, 400})
	w.Equal("the pinned body is there", w.Has(world.PathOf(1, 100)), true)
	w.Equal("a superseded body is there", w.Has(world.PathOf(1, 300)), false)
	w.Sound()
}
