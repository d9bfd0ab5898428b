package web_test

import (
	"math/big"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/dustin/go-humanize"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/internal/testkit/browser"
)

func testViews(t *testing.T, tab browser.Tab) {
	runAll(t, tab, map[string]func(*testing.T, browser.Tab, *pages){
		"the address keeps the view":      testAddress,
		"a view is drawn whole":           testViewIsDrawnWhole,
		"a search does not come late":     testSearchDoesNotComeLate,
		"an address that asks for no row": testWrongAddress,
		"an address in every entity":      testSearch,
		"sorting":                         testSorting,
		"a sort stays with its entity":    testSortStaysWithItsEntity,
		"a gap in the timeline":           testTimelineGap,
	})
}

func keepHistory(p *pages) { check(p.job.Input.Options.History.UnmarshalText([]byte("all"))) }

// enter replaces what a field holds, by keyboard.
func enter(tab browser.Tab, selector, text string) {
	const selectAll = `(selector) => { const e = document.querySelector(selector); e.focus(); e.select() }`
	browser.Call[any](tab, selectAll, selector)
	tab.Do(chromedp.KeyEvent(text + kb.Enter))
}

func testAddress(t *testing.T, tab browser.Tab, p *pages) {
	keepHistory(p)
	p.publish(p.fold("main", 1, 20))
	tab.Visit(p.url + "/")
	tab.Await("#rows", "1–10 of")
	views := []string{tab.Text("#rows .card")}
	step := func(selector string, texts ...string) {
		tab.Await(selector, texts...)
		views = append(views, tab.Text("#rows .card"))
	}
	tab.Do(chromedp.Click(`#rows .choice:has([value=plot])`))
	step("#rows thead", "plantedAt")
	enter(tab, "#rows .block [type=number]", "1027000")
	step("#rows tbody, #rows .as-of", "Last log: block 1,026,")
	enter(tab, "#rows [type=search]", "0x")
	step("#rows .tabs", "All")
	enter(tab, `#rows [aria-label=Page]`, "3")
	step("#rows .pager", "21–30 of")

	tab.Do(chromedp.Reload())
	for i, view := range slices.Backward(views) {
		tab.Await("#rows .card", view)
		if i > 0 {
			browser.Call[any](tab, `() => history.back()`)
		}
	}
	const remains = `() => document.querySelector('[type=search]').value + location.search`
	if search := browser.Call[string](tab, remains); search != "" {
		t.Errorf("the first view still has %q", search)
	}
}

func testViewIsDrawnWhole(t *testing.T, tab browser.Tab, p *pages) {
	keepHistory(p)
	p.publish(p.fold("main", 1, 20))
	tab.Visit(p.url + "/?entity=plot")
	tab.Await("#rows", "1–10 of")
	const record = `() => {
		const card = document.querySelector('#rows .card');
		window.drawn = [];
		const note = () => drawn.push({text: card.innerText, busy: card.querySelector('[aria-busy=true]') !== null});
		new MutationObserver(note).observe(card, {subtree: true, childList: true, attributes: true});
		return card.innerText;
	}`
	before := browser.Call[string](tab, record)
	enter(tab, "#rows .block [type=number]", "1027000")
	tab.Await("#rows .as-of", "Last log: block 1,026,")

	type drawing struct {
		Text string
		Busy bool
	}
	drawn := browser.Call[[]drawing](tab, `() => drawn`)
	after := drawn[len(drawn)-1].Text
	if !slices.Contains(drawn, drawing{before, true}) {
		t.Error("the old rows were not marked as busy while the new ones were found")
	}
	for _, d := range drawn {
		if d.Text != before && d.Text != after {
			t.Errorf("the page showed parts of two blocks: %q", d.Text)
		}
	}
}

// A search that waited for its timer would undo what the visitor did next, such as turning a page.
func testSearchDoesNotComeLate(t *testing.T, tab browser.Tab, p *pages) {
	p.publish(p.fold("main", 1, 8))
	tab.Visit(p.url + "/")
	tab.Await("#rows", "1–10 of")
	browser.Call[any](tab, `() => { window.setTimeout = () => 1 }`)
	for _, key := range []struct{ name, code string }{{"Enter", kb.Enter}, {"Tab", kb.Tab}} {
		tab.Do(chromedp.Focus("#rows [type=search]"), chromedp.KeyEvent(key.name+key.code))
		if address := browser.Call[string](tab, `() => location.search`); !strings.HasSuffix(address, key.name) {
			t.Errorf("after %s the address is %q", key.name, address)
		}
	}
}

func testWrongAddress(t *testing.T, tab browser.Tab, p *pages) {
	keepHistory(p)
	old := p.fold("main", 1, 3)
	floor := p.publish(old, "v1").Snapshots[0].Entry.Floor
	p.publish(p.fold("main", 2, 3))
	for _, name := range []string{strings.ToUpper(old.Generation), "v1"} {
		tab.Visit(p.url + "/?generation=" + name)
		tab.Await("#rows", "The state in "+format.Short(old.Generation)+" v1")
	}
	tab.Visit(p.url + "/?generation=ffff")
	tab.Await("#generations .warning", "ffff, which this index does not have")
	wantWithout(t, tab, "main", "The state in")

	tab.Visit(p.url + "/")
	tab.Await("#rows", "1–9 of 9")
	enter(tab, "#rows .block [type=number]", "5")
	tab.Await("#rows .warning", "Block 5 is outside", humanize.Comma(floor)+" to "+humanize.Comma(old.Cut))
	wantWithout(t, tab, "#rows", "1–9 of 9")
	press(tab, "#rows", "Reset the block")
	tab.Await("#rows", "1–9 of 9")

	for query, message := range map[string]string{
		"page=7":      "There is no page 7",
		"entity=barn": "no entity barn",
		"sort=age":    "no column age",
	} {
		tab.Visit(p.url + "/?" + query)
		tab.Await("#rows .warning", message)
	}
}

func testSearch(t *testing.T, tab browser.Tab, p *pages) {
	p.publish(p.fold("main", 1, 8))
	tab.Visit(p.url + "/?entity=plot")
	tab.Await("#rows", "1–10 of")
	id := strings.Fields(tab.Text("#rows tbody tr:first-child"))
	account, slot := id[0], id[1]

	tab.Visit(p.url + "/")
	tab.Await("#rows", "1–10 of")
	enter(tab, "#rows [type=search]", "0x"+strings.ToUpper(account[2:]))
	tab.Await("#rows h3", "player plot")
	const shownRows = `() => Array.from(document.querySelectorAll('#rows tbody tr'), (e) => e.innerText)`
	rows := browser.Call[[]string](tab, shownRows)
	if len(rows) < 2 || slices.ContainsFunc(rows, func(row string) bool { return !strings.Contains(row, account) }) {
		t.Errorf("a search for %s gives %q", account, rows)
	}

	tab.Do(chromedp.Click("#rows [type=checkbox]"))
	enter(tab, "#rows [type=search]", account+", "+slot)
	tab.Await("#rows .tabs", "All 1 player 0 plot 1 crop 0")
	enter(tab, "#rows [type=search]", account[:20])
	tab.Await("#rows", "No row of any entity matches")
}

func testSorting(t *testing.T, tab browser.Tab, p *pages) {
	p.publish(p.fold("main", 1, 3))
	tab.Visit(p.url + "/")
	tab.Await("#rows", "1–9 of 9")
	gold := func() []*big.Int {
		var amounts []*big.Int
		for text := range strings.FieldsSeq(tab.Text(`#rows td[data-column=gold]`)) {
			amount, _ := new(big.Int).SetString(text, 10)
			amounts = append(amounts, amount)
		}
		return amounts
	}
	tab.Do(chromedp.Focus(`#rows [title="Sort by gold"]`))
	for _, order := range []string{"ascending", "descending"} {
		tab.Do(chromedp.KeyEvent(kb.Enter))
		tab.Await("#rows [aria-sort="+order+"]", "gold")
		amounts := gold()
		if order == "descending" {
			slices.Reverse(amounts)
		}
		if len(amounts) != 9 || !slices.IsSortedFunc(amounts, (*big.Int).Cmp) {
			t.Errorf("%s gives %v", order, gold())
		}
	}
}

func testSortStaysWithItsEntity(_ *testing.T, tab browser.Tab, p *pages) {
	p.publish(p.fold("main", 1, 3))
	tab.Visit(p.url + "/")
	press(tab, "#rows", "gold")
	tab.Await("#rows [aria-sort=ascending]", "gold")
	enter(tab, "#rows [type=search]", "0x")
	press(tab, "#rows", "Show all")
	tab.Await("#rows thead, #rows .pager", "plantedAt", "1–10 of")
}

func testTimelineGap(t *testing.T, tab browser.Tab, _ *pages) {
	s := newSite(t)
	s.hadHourly(349)
	s.play(1)
	const lost = "efgit-page/timeline/0/1.json"
	content := s.read(lost)
	check(os.Remove(filepath.Join(s.dir, lost)))
	s.show(t, tab, "/")
	tab.Await("#timeline", "250 publications", "a gap after 2026-08-21 15:00 UTC until 2026-08-25 20:00 UTC", lost)
	s.write(lost, content)
	press(tab, "#timeline", "Retry")
	tab.Await("#timeline", "350 publications")
}
