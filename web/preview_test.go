package web_test

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/dustin/go-humanize"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/identity"
	"github.com/efgit/efgit/format/snapshot"
	"github.com/efgit/efgit/internal/job/review"
	"github.com/efgit/efgit/internal/testkit/browser"
	"github.com/efgit/efgit/internal/testkit/dbgen"
	"github.com/efgit/efgit/testrepos"
)

func testPreviewsPage(t *testing.T, tab browser.Tab) {
	runAll(t, tab, map[string]func(*testing.T, browser.Tab, *pages){
		"it opens on the latest push":         testLatestPush,
		"a return to an older bundle":         testOlderBundle,
		"production moves on":                 testProductionMovesOn,
		"an enum and the end of a long text":  testEnumAndLongText,
		"production is empty or unreadable":   testNoProduction,
		"only a seed":                         testOnlyASeed,
		"a large state":                       testLargeState,
		"every changed row":                   testEveryChangedRow,
		"more rows than were recorded":        testMoreThanRecorded,
		"a contradiction, and then withdrawn": testFaultyPreview,
	})
}

func testLatestPush(t *testing.T, tab browser.Tab, p *pages) {
	p.publish(p.fold("main", 1, 3))
	a, b := p.fold("pr", 2, 3), p.fold("pr", 3, 3)
	for _, db := range []database{a, b, a} {
		p.preview(db)
	}
	tab.Visit(p.url + previewPath)
	tab.Await("#generations .choice:has(:checked)", format.Short(a.Generation), "latest push")
	tab.Await("#rows", "The state in "+format.Short(a.Generation))
	tab.Await("#difference", format.Short(a.Generation)+" against")
	wantWithout(t, tab, "#difference", format.Short(b.Generation))
}

func testOlderBundle(_ *testing.T, tab browser.Tab, p *pages) {
	old, current := p.fold("main", 1, 3), p.fold("main", 2, 3)
	p.publish(old, "v1")
	p.publish(current, "main")
	p.preview(old)
	tab.Visit(p.url + previewPath)
	pair := format.Short(old.Generation) + " v1 against production's " + format.Short(current.Generation) + " main"
	tab.Await("#difference", pair, "0 added · 0 removed · 3 changed")
}

func testProductionMovesOn(_ *testing.T, tab browser.Tab, p *pages) {
	first := p.fold("main", 1, 3)
	p.publish(first)
	p.preview(p.fold("pr", 1, 7))
	p.publish(p.fold("main", 1, 9))
	tab.Visit(p.url + previewPath)
	tab.Await("#difference", "No declaration or row differs", "both at block "+humanize.Comma(first.Cut))
}

// storyField has a name of 40 characters.
const storyField = "theStoryOfHowThisPetCameToLiveOnThisFarm"

// pets returns a database with one row, whose processor declares an enum with these values.
func (p *pages) pets(story string, moods ...string) database {
	const bundle = `export const createProcessor = {entities: [` +
		`{name: 'pet', id: 'name', fields: {mood: {storage: 'text', enum: %s}, ` + storyField + `: 'text'}}]}`
	fields := []snapshot.Field{
		{Name: "mood", Storage: snapshot.Text, Enum: moods},
		{Name: storyField, Storage: snapshot.Text},
	}
	pet := snapshot.Declaration{Name: "pet", ID: []string{"name"}, Fields: fields}
	path := filepath.Join(p.dir, strings.Join(moods, "-")+".db")
	fold := must(testrepos.OpenFold(path, testrepos.Processor{
		Indexer:  "default",
		Bundle:   fmt.Appendf(nil, bundle, must(json.Marshal(moods))),
		Entities: []snapshot.Declaration{pet},
		Source:   must(identity.ParseSource([]byte(dbgen.Source))),
		Config:   identity.Config{}.WithFinality(12),
	}))
	fold.Block(format.Block{Number: 1000, Hash: "0x01", Timestamp: 1})
	fold.Put(pet, "rex", moods[0], story)
	fold.Advance(2000, 2000)
	check(fold.Close())
	return database{path: path}
}

func testEnumAndLongText(_ *testing.T, tab browser.Tab, p *pages) {
	start := strings.Repeat("once upon a time ", 300)
	p.publish(p.pets(start+"he stayed", "calm"))
	p.preview(p.pets(start+"he stayed", "calm", "cross"))
	tab.Visit(p.url + previewPath)
	tab.Await("#difference .declarations", "pet.mood", "cross")
	tab.Await("#difference", "No row differs")

	p.preview(p.pets(start+"he left", "calm", "glad"))
	tab.Visit(p.url + previewPath)
	tab.Await("#difference del", "he stayed")
	tab.Await("#difference ins", "he left")
}

func testNoProduction(t *testing.T, tab browser.Tab, p *pages) {
	p.preview(p.fold("pr", 2, 3))
	tab.Visit(p.url + previewPath)
	tab.Await("#difference", "Production has no snapshot to compare with")
	tab.Await(".masthead nav", "No production yet")
	wantWithout(t, tab, "main", "cannot be read")
	wantWithout(t, tab, ".masthead a", "Production")

	p.publish(p.fold("main", 1, 3))
	p.preview(p.fold("pr", 2, 3))
	p.interceptWith(func(w http.ResponseWriter, r *http.Request) bool {
		isProduction := r.URL.Path == "/publication.json"
		if isProduction {
			w.WriteHeader(http.StatusBadGateway)
		}
		return isProduction
	})
	tab.Visit(p.url + previewPath)
	tab.Await("#warnings", "Production's index cannot be read", "502")
	tab.Await("#difference", "3 changed")
	tab.Await(".masthead a", "Production")
}

func testOnlyASeed(t *testing.T, tab browser.Tab, p *pages) {
	p.job.Input.Options.Seed = true
	p.publish(p.fold("main", 1, 3))
	other := p.fold("pr", 2, 1)
	borrow := review.Job{Borrow: &review.Borrow{Bundle: must(os.ReadFile(other.Bundle)), Stream: other.Stream}}
	p.review(borrow)
	tab.Visit(p.url + previewPath)
	tab.Await(".masthead, #generations", "1 seed on 1 stream", "Stream "+format.Short(other.Stream)+" has a seed")
	tab.Await("#difference", "This processor has no snapshot")
	wantWithout(t, tab, "main", "Nothing is published")

	// An earlier push's snapshot does not stand in for the missing one.
	p.preview(p.fold("pr", 3, 3))
	p.review(borrow)
	tab.Visit(p.url + previewPath)
	tab.Await("#generations", "The latest publication has no snapshot")
	if browser.Call[bool](tab, `() => document.querySelector('#generations :checked') !== null`) {
		t.Error("the page opened on an abandoned push")
	}
}

func testLargeState(t *testing.T, tab browser.Tab, p *pages) {
	for _, salt := range []string{"main", "pr"} {
		check(dbgen.Synthetic{Path: filepath.Join(p.dir, salt+".db"), Rows: 15_000, Salt: salt}.Create())
	}
	p.publish(database{path: filepath.Join(p.dir, "main.db")})
	p.preview(database{path: filepath.Join(p.dir, "pr.db")})
	tab.Visit(p.url + previewPath)
	tab.Await("#difference", "No declaration or row differs")
	tab.Await("#rows", "Read the snapshot (")
	tab.Await("#app", fmt.Sprint("finality: ", dbgen.Finality))
	if sent := p.wholeBodiesSent(); sent > 0 {
		t.Errorf("%d snapshots were downloaded unasked", sent)
	}
	press(tab, "#rows", "Read the snapshot")
	tab.Await("#rows", "1–10 of 15,000")
}

// With the default history, the snapshot of a preview that is ahead lacks production's block.
func testEveryChangedRow(t *testing.T, tab browser.Tab, p *pages) {
	production := dbgen.Synthetic{Path: filepath.Join(p.dir, "main.db"), Rows: 1389, Salt: "main"}
	ahead := dbgen.Synthetic{Path: filepath.Join(p.dir, "pr.db"), Rows: 1389, Salt: "pr"}
	check(production.Create())
	check(ahead.Create())
	must(ahead.Advance(dbgen.Hour{Rows: 5}))
	db := must(sql.Open("sqlite", ahead.Path))
	var table string
	check(db.QueryRow(`SELECT name FROM sqlite_schema WHERE type = 'table' AND name GLOB '*_token'`).Scan(&table))
	must(db.Exec(`UPDATE "` + table + `" SET uri = 'moved/' || id`))
	check(db.Close())
	p.publish(database{path: production.Path})
	p.preview(database{path: ahead.Path})

	tab.Visit(p.url + previewPath)
	tab.Await("#difference", "1,389 changed", "1–10 of 1,389", "any difference is the code's")
	press(tab, "#difference", "»")
	tab.Await("#difference", "1,381–1,389 of 1,389", "moved/")
	wantWithout(t, tab, "#difference", "examples")
}

// withTenRows returns an interceptor that cuts the preview's comparison short, as if no more rows had fitted.
func withTenRows(p *pages) func(http.ResponseWriter, *http.Request) bool {
	comparison := decode[review.Comparison]([]byte(p.file("previews/pr-42/efgit-comparison.json")))
	for i, entity := range comparison.Difference.Entities {
		comparison.Difference.Entities[i].Examples = review.FirstOfEachKind(entity.Examples, 10)
	}
	return func(w http.ResponseWriter, r *http.Request) bool {
		isComparison := strings.HasSuffix(r.URL.Path, "efgit-comparison.json")
		if isComparison {
			fmt.Fprintf(w, "%s", must(json.Marshal(comparison)))
		}
		return isComparison
	}
}

func testMoreThanRecorded(t *testing.T, tab browser.Tab, p *pages) {
	p.publish(p.fold("main", 1, 20))
	p.preview(p.fold("pr", 2, 20))
	p.interceptWith(withTenRows(p))
	tab.Visit(p.url + previewPath)
	tab.Await("#difference", "10 examples", "1–10 of 10")
	tab.Await("#rows", "1–10 of")
	counts, caption := tab.Text("#difference .counts strong"), tab.Text("#difference .footnote")
	recorded := tab.Text("#difference tbody")

	p.answer(".gz", http.NotFound)
	press(tab, "#difference", "show every changed row")
	tab.Await("#difference", "cannot be compared", counts, recorded, caption)
	p.answer(".gz", hang)
	press(tab, "#difference", "Retry")
	press(tab, "#difference", "Cancel")
	tab.Await("#difference", "Cancelled", counts, recorded, caption)
	p.answer("", nil)
	press(tab, "#difference", "Start again")
	tab.Await("#difference", counts, caption, "1–10 of "+strings.Fields(counts)[6])

	// The snapshots alone would now show the chain's changes too, so the page does not offer them.
	p.preview(p.fold("pr", 2, 25))
	p.interceptWith(withTenRows(p))
	tab.Do(chromedp.Reload())
	tab.Await("#difference", counts, "push again with a --history")
	wantWithout(t, tab, "#difference", "show every changed row")

	keepHistory(p)
	p.preview(p.fold("pr", 2, 25))
	p.interceptWith(withTenRows(p))
	tab.Do(chromedp.Reload())
	press(tab, "#difference", "show every changed row")
	tab.Await("#difference", counts, caption, "1–10 of "+strings.Fields(counts)[6])
}

func testFaultyPreview(_ *testing.T, tab browser.Tab, p *pages) {
	good := p.publish(p.fold("main", 1, 3))
	emptied := p.fold("emptied", 1, 7)
	fold := must(testrepos.Sample{Path: emptied.path}.Open())
	fold.Exec(`DELETE FROM "<ns>_plot"`)
	check(fold.Close())
	p.preview(emptied)
	tab.Visit(p.url + previewPath)
	tab.Await("#difference .warning", "cannot be promoted", "contradicts production")
	tab.Await("#generations", "contradicts production")

	later := p.fold("main", 1, 8)
	p.publish(later)
	p.preview(later)
	p.rollBack(later.Generation, good.Commit, "")
	comeBack(tab)
	press(tab, "#news", "Show")
	// The preview had borrowed production's body, and so follows the rollback.
	tab.Await("#difference .warning", "compared with a snapshot that is now withdrawn")
	tab.Await("#generations", "1,005,388", "as in production")
}
