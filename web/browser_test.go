package web_test

import (
	"bytes"
	"net/http"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/dustin/go-humanize"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/testkit/browser"
	"github.com/efgit/efgit/internal/testkit/needs"
	"github.com/efgit/efgit/internal/tool/statichost"
)

// change runs SQL on the game's database, where <ns> is its generation.
func (s *site) change(statements string, args ...any) {
	fold := must(s.game.Open())
	fold.Exec(statements, args...)
	check(fold.Close())
}

// show opens the page, and returns the paths that its host has been asked for so far.
func (s *site) show(t *testing.T, tab browser.Tab, path string) (asked func() []string) {
	var mu sync.Mutex
	var paths []string
	host := statichost.Dir(s.dir).Host()
	tab.Visit(serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		paths = append(paths, r.URL.Path)
		mu.Unlock()
		host.ServeHTTP(w, r)
	})) + path)
	return func() []string {
		mu.Lock()
		defer mu.Unlock()
		return slices.Clone(paths)
	}
}

// drop lets a file fall on the top of the page, far from the box that invites it.
func drop(tab browser.Tab, file string) {
	browser.Call[any](tab, `() => scrollTo(0, 0)`)
	data := &input.DragData{Items: []*input.DragDataItem{}, Files: []string{file}, DragOperationsMask: 1}
	for _, kind := range []input.DispatchDragEventType{"dragEnter", "dragOver", "drop"} {
		event := input.DispatchDragEventParams{Type: kind, X: 200, Y: 100, Data: data}
		must(chromedp.Call(tab, input.DispatchDragEvent, event))
	}
}

// The quick tests share one browser, since starting it costs more than most of them do.
// The others change their tab's size and history, and so have their own.
func TestInChromium(t *testing.T) {
	t.Parallel()
	b := browser.Chromium(t)
	t.Run("the reader", func(t *testing.T) { testReader(t, b) })
	t.Run("the example", func(t *testing.T) { testExample(t, b) })
	t.Run("the page", func(t *testing.T) { testDirectories(t, b.Open(t, "about:blank")) })
	for name, test := range map[string]func(*testing.T, browser.Tab){
		"production":    testProductionsPage,
		"previews":      testPreviewsPage,
		"timeline":      testTimeline,
		"views":         testViews,
		"place":         testVisitorsPlace,
		"screens":       testEveryScreen,
		"narrow screen": testLongNamesOnANarrowScreen,
	} {
		t.Run(name, func(t *testing.T) {
			needs.LongRun(t)
			test(t, browser.Chromium(t).Open(t, "about:blank"))
		})
	}
}

func testDirectories(t *testing.T, tab browser.Tab) {
	for name, test := range map[string]func(*testing.T, browser.Tab, *site){
		"generations, rows and builds": testGenerations,
		"a long timeline":              testLongTimeline,
		"a tampered body":              testTamperedBody,
		"a preview":                    testPreview,
		"a preview on a branch":        testPreviewOnABranch,
		"text stays text":              testHostileText,
	} {
		t.Run(name, func(t *testing.T) { test(t, tab.In(t), newSite(t)) })
	}
}

func testGenerations(t *testing.T, tab browser.Tab, s *site) {
	old, oldPublished := s.play(8)
	s.game.Version = 2
	s.keepHistory()
	now, published := s.play(20)
	s.show(t, tab, "/")
	size := humanize.Bytes(uint64(published.Snapshots[0].Body.Size))
	tab.Await("#generations", format.Short(old.Generation), humanize.Comma(old.Cut), humanize.Comma(now.Cut), size)
	tab.Await("#timeline", format.Short(old.Generation), format.Short(now.Generation), "2 publications")
	tab.Await("#app", "/publication.json", "finality: 12")

	// By keyboard alone: the next page, the last entity, a search, and an earlier block.
	tab.Await("#rows", "1–10 of")
	tab.Do(chromedp.Focus(`#rows [aria-label="Next page"]`), chromedp.KeyEvent(kb.Enter))
	tab.Await("#rows", "11–20 of")
	tab.Do(chromedp.Focus("#rows :checked"), chromedp.KeyEvent(kb.ArrowRight+kb.ArrowRight))
	tab.Await("#rows", "averageYield", "1–3 of 3")
	tab.Do(chromedp.KeyEvent(kb.Tab + "PUMP"))
	tab.Await("#rows", "pumpkin", "1–1 of 1")
	latest := tab.Text("#rows tbody")
	tab.Do(chromedp.KeyEvent(kb.Tab + kb.Tab + kb.Tab + strconv.FormatInt(old.Cut, 10) + kb.Enter))
	tab.Await("#rows .as-of", humanize.Comma(oldPublished.Snapshots[0].Entry.TakenAt.Number))
	earlier := tab.Text("#rows tbody")

	// The first generation was published at that very block, and counts crops in the same way.
	tab.Do(chromedp.Focus("#generations :checked"), chromedp.KeyEvent(kb.ArrowDown))
	tab.Await("#rows", format.Short(old.Generation), "1–10 of")
	tab.Do(chromedp.Click("#rows .choice:last-child"))
	tab.Await("#rows tbody", "pumpkin")
	if first := tab.Text("#rows tbody"); earlier == latest || !strings.Contains(first, earlier) {
		t.Errorf("pumpkins are %q now and %q earlier, when the crops were %q", latest, earlier, first)
	}

	drop(tab, old.Bundle)
	tab.Await("#build", "has an entry", format.Short(old.Generation))
	s.write("new.js", []byte(`document.title = "ran"`))
	drop(tab, filepath.Join(s.dir, "new.js"))
	tab.Await("#build", "new.js", "has no entry")
	if title := browser.Call[string](tab, `() => document.title`); title == "ran" {
		t.Error("the bundle was run")
	}
}

func testLongTimeline(t *testing.T, tab browser.Tab, s *site) {
	s.hadHourly(10_549)
	s.play(1)
	s.show(t, tab, "/")
	tab.Await("#timeline", "850 publications")
	tab.Do(chromedp.Click("#timeline .more"))
	tab.Await("#timeline", "1,650 publications")
}

func testTamperedBody(t *testing.T, tab browser.Tab, s *site) {
	s.play(8)
	s.game.Version = 2
	_, published := s.play(9)
	body := published.Snapshots[0].Entry.Body
	s.write(body, tampered(s.read(body)))
	s.show(t, tab, "/")
	tab.Await("#rows", "integrity-mismatch")
	tab.Do(chromedp.Click("#check button"))
	tab.Await("#check", "1 of 2 match", "integrity-mismatch")
}

func testPreview(t *testing.T, tab browser.Tab, s *site) {
	production, _ := s.play(8)
	preview := *s
	preview.dir, preview.game.Path = filepath.Join(s.dir, "previews", "pr-7"), s.game.Path+"2"
	must(preview.game.FoldTo(9))
	preview.keepHistory()
	preview.change(`UPDATE "<ns>_crop" SET sacks = 4242 WHERE name = 'wheat'`)
	preview.change(`UPDATE "<ns>_crop" SET name = 'turnip' WHERE name = 'carrot'`)
	preview.play(9)
	s.show(t, tab, "/previews/pr-7/")
	tab.Await("#difference", "1 added · 1 removed · 1 changed", "4242", "added turnip", "removed carrot")
	tab.Await("#difference", "both at block "+humanize.Comma(production.Cut))
	if entities := tab.Text("#difference .tabs"); entities != "crop 3" {
		t.Errorf("the entities that differ are %q", entities)
	}
}

func testHostileText(t *testing.T, tab browser.Tab, s *site) {
	const markup = `<img src=/injected onerror=alert(1)>`
	elsewhere := serve(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		t.Errorf("another host was asked for %s", r.URL)
	}))
	must(s.game.FoldTo(8))
	s.change(`UPDATE "<ns>_player" SET harvests = ?`, markup)
	folded, _ := s.play(8)
	hostile := `"snapshots": {"` + markup + `": {"stream": "` + markup + `", "processor": {}, ` +
		`"cut": "x", "body": "` + elsewhere + `/x.gz"}, "null": null,`
	s.write(index.FileName, bytes.Replace(s.read(index.FileName), []byte(`"snapshots": {`), []byte(hostile), 1))
	s.write(timelineFile, bytes.ReplaceAll(s.read(timelineFile), []byte(folded.Generation), []byte(markup)))

	asked := s.show(t, tab, "/")
	tab.Await("#rows tbody", markup)
	tab.Await("#timeline", markup[:12])
	tab.Do(chromedp.Click("#generations .choice:last-child"))
	tab.Await("#rows", markup[:12], "unreachable")
	images := browser.Call[int](tab, `() => document.querySelectorAll('main img').length`)
	if images > 0 || slices.Contains(asked(), "/injected") {
		t.Error("text became an element")
	}
}
