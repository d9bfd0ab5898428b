package web_test

import (
	"encoding/base64"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/job/publish"
	"github.com/efgit/efgit/internal/job/review"
	"github.com/efgit/efgit/internal/preview"
	"github.com/efgit/efgit/internal/testkit/browser"
	"github.com/efgit/efgit/produce"
)

func testTimeline(t *testing.T, tab browser.Tab) {
	runAll(t, tab, map[string]func(*testing.T, browser.Tab, *pages){
		"a promotion and a copy":      testLateArrivals,
		"a page after a release":      testPageAfterRelease,
		"corrections":                 testCorrections,
		"a clock that is years ahead": testWrongClock,
		"whether an entry is signed":  testSignatures,
	})
}

const latestGeneration = "#generations .choice:has(.tag.good)"

// openTimeline shows production's page with its list open, and returns the text of each row.
func (p *pages) openTimeline(tab browser.Tab) []string {
	tab.Visit(p.url + "/?events=1")
	tab.Await("#timeline tbody", "UTC")
	const rows = `() => [...document.querySelectorAll('#timeline tbody tr')].map((row) => row.innerText.replace(/\s+/g, ' '))`
	return browser.Call[[]string](tab, rows)
}

func wantRow(t *testing.T, row string, at time.Time, rest ...string) {
	t.Helper()
	want := at.UTC().Format("2006-01-02 15:04 UTC ") + strings.Join(rest, " ")
	if !strings.HasPrefix(row, want) {
		t.Errorf("the row is %q, and should start with %q", row, want)
	}
}

// Both keep the time at which their entry was first saved, which is before production's last publication.
func testLateArrivals(t *testing.T, tab browser.Tab, p *pages) {
	copied, previewed := p.fold("main", 3, 1), p.fold("main", 2, 1)
	out := filepath.Join(p.dir, "out")
	toDirectory := publish.Job{Input: publish.Input{DB: copied.path}, Out: produce.Output{Dir: out}}
	toDirectory.Options.Rules.Now = p.now
	_, _, err := toDirectory.Run(t.Context())
	check(err)
	p.preview(previewed)
	p.publish(p.fold("main", 1, 2))

	p.now = p.now.Add(4 * time.Hour)
	promotion := preview.Promotion{ID: preview.ID{Name: "pr-42"}, Bundle: must(os.ReadFile(previewed.Bundle))}
	check(review.Promote(t.Context(), []gitlayout.Options{p.options()}, promotion)[0].Err)
	name := format.Short(previewed.Generation)
	wantRow(t, p.openTimeline(tab)[0], p.now, name, humanize.Comma(previewed.Cut), "promoted from pr-42 · by ")
	tab.Await(latestGeneration, name)

	p.now = p.now.Add(3 * time.Hour)
	p.job.Input.From = out
	p.publish(database{})
	name = format.Short(copied.Generation)
	wantRow(t, p.openTimeline(tab)[0], p.now, name, humanize.Comma(copied.Cut), "published")
	tab.Await(latestGeneration, name)
}

func testPageAfterRelease(t *testing.T, tab browser.Tab, p *pages) {
	p.job.Page = false
	current := rolledBack(p)
	rollback := p.now
	p.release(current.Generation)
	release := p.now
	p.job.Page = true
	p.publish(p.fold("main", 1, 8))

	rows, name := p.openTimeline(tab), format.Short(current.Generation)+" main"
	wantRow(t, rows[1], release, name, "hold released")
	wantRow(t, rows[2], rollback, name, "1,001,788 rolled back withdrew 2 · 1 new epoch, so players' tabs start again")
	tab.Await("#timeline", "5 publications, 2 withdrawn, 1 rollback")
}

func testCorrections(t *testing.T, tab browser.Tab, p *pages) {
	first := p.fold("main", 1, 1)
	good := p.publish(first)
	p.publish(p.fold("wrong", 1, 3))
	p.rollBack(first.Generation, good.Commit, "")

	p.job.Options.Rules.Correct = true
	p.publish(first) // has the entry's very body
	unchanged := p.now
	later := p.fold("main", 1, 7)
	p.publish(later)

	rows, name := p.openTimeline(tab), format.Short(first.Generation)
	wantRow(t, rows[0], p.now, name, humanize.Comma(later.Cut), "published corrected")
	wantRow(t, rows[1], unchanged, name, "corrected")
	tab.Await("#timeline", "2 corrections")
}

func testWrongClock(t *testing.T, tab browser.Tab, p *pages) {
	ahead, sound := p.fold("main", 1, 1), p.fold("main", 2, 1)
	right := p.now
	p.now = right.AddDate(10, 0, 0)
	p.publish(ahead)
	p.now = right
	p.publish(sound)
	wantRow(t, p.openTimeline(tab)[0], p.now, format.Short(sound.Generation))
	tab.Await(latestGeneration, format.Short(sound.Generation))
}

func testSignatures(t *testing.T, tab browser.Tab, p *pages) {
	db := p.fold("main", 1, 1)
	p.publish(db)
	path := index.ManifestPath(db.Generation)
	earlier := p.file(path)
	p.publish(p.fold("main", 1, 2))
	tab.Visit(p.url + "/")
	tab.Await("#generations .signature", "not signed")

	signature := append([]byte{0x1a, 0x2b, 0x3c, 0x4d}, make([]byte, 64)...)
	signed := "\n— efgit " + base64.StdEncoding.EncodeToString(signature) + "\n"
	for want, answer := range map[string]http.HandlerFunc{
		"carries a signature of key 1a2b3c4d, not checked here": textOf(p.file(path) + signed),
		"signature unknown": textOf(earlier + signed),
		"unknown":           func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) },
	} {
		p.answer(path, answer)
		tab.Visit(p.url + "/")
		tab.Await("#generations .signature", want)
	}
	wantWithout(t, tab, "#generations", "not signed")
}
