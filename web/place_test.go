package web_test

import (
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/internal/testkit/browser"
	"github.com/efgit/efgit/testrepos"
)

func testVisitorsPlace(t *testing.T, tab browser.Tab) {
	runAll(t, tab, map[string]func(*testing.T, browser.Tab, *pages){
		"news changes nothing":          testNewsChangesNothing,
		"a reload, a link and Back":     testScrollAndTimeline,
		"a preview's entity and page":   testPreviewsView,
		"the older generations stay on": testOlderGenerations,
	})
}

// until waits for a JavaScript expression to be true.
func until(tab browser.Tab, expression string) {
	browser.Call[any](tab, `async () => { while (!(`+expression+`)) await new Promise(requestAnimationFrame) }`)
}

// follow opens an address as a link from another page does.
func follow(tab browser.Tab, address string) {
	tab.Visit("about:blank")
	tab.Visit(address)
}

func address(tab browser.Tab) string { return browser.Call[string](tab, `() => location.href`) }

func testNewsChangesNothing(t *testing.T, tab browser.Tab, p *pages) {
	keepHistory(p)
	old := p.fold("main", 1, 8)
	p.publish(old)
	tab.Visit(p.url + "/")
	tab.Await("#rows, #generations, #app", "1–10 of", " kB", "finality: 12")
	tab.Do(chromedp.Click("#timeline summary"))
	until(tab, `location.search.includes('events=1')`)
	tab.Await("#timeline tbody", "published")

	const beBusy = `() => {
		document.querySelector('#rows .block [type=number]').value = '10';
		document.querySelector('#rows [aria-label=Page]').value = '2';
		getSelection().selectAllChildren(document.querySelector('#rows tbody td'));
		scrollTo(0, 300);
		window.changes = 0;
		const everything = {subtree: true, childList: true, attributes: true, characterData: true};
		new MutationObserver(() => changes++).observe(document.querySelector('.sections'), everything);
	}`
	const state = `() => JSON.stringify([
		changes, String(getSelection()), document.querySelector('#rows').getBoundingClientRect().top,
		Array.from(document.querySelectorAll('[type=number]'), (field) => field.value),
	])`
	browser.Call[any](tab, `() => { const now = Date.now(); Date.now = () => now }`)
	comeBack(tab) // so that each age is that of the stopped clock
	browser.Call[any](tab, beBusy)
	before := browser.Call[string](tab, state)
	next := p.fold("main", 2, 8)
	p.publish(next)
	comeBack(tab)
	tab.Await("#news", "A new generation, "+format.Short(next.Generation))
	if after := browser.Call[string](tab, state); after != before {
		t.Errorf("the visitor had %s, and now has %s", before, after)
	}
	until(tab, `document.querySelector('#news').getBoundingClientRect().bottom < innerHeight`)

	press(tab, "#news", "Show")
	tab.Await("#generations", format.Short(next.Generation)+" latest")
	tab.Await("#timeline tbody", format.Short(old.Generation), format.Short(next.Generation))
	wantWithout(t, tab, "#news", "Show")
}

func testScrollAndTimeline(t *testing.T, tab browser.Tab, _ *pages) {
	const rowsTop = `Math.round(document.querySelector('#rows').getBoundingClientRect().top)`
	s := newSite(t)
	s.hadHourly(1049)
	s.play(8)
	s.show(t, tab, "/#rows")
	tab.Await("#rows, #timeline", "1–10 of", "850 publications")
	until(tab, rowsTop+` === 0`)

	tab.Do(chromedp.Click("#timeline .more"))
	tab.Await("#timeline", "1,050 publications")
	tab.Do(chromedp.Click("#timeline summary"))
	press(tab, "#timeline", "»")
	const lastPage = "1,041–1,050 of 1,050"
	tab.Await("#timeline", lastPage)
	browser.Call[any](tab, `() => scrollBy(0, `+rowsTop+` + 40)`)
	until(tab, `location.hash === '#rows' && Math.round(history.state?.offset) === 40`)

	tab.Do(chromedp.Reload())
	tab.Await("#rows, #timeline, #app", "1–10 of", lastPage, "finality: 12")
	until(tab, rowsTop+` === -40`)

	press(tab, "#rows", "›")
	tab.Await("#rows", "11–18 of")
	link := address(tab)
	browser.Call[any](tab, `() => scrollTo(0, 0)`)
	until(tab, `location.hash === ''`)
	browser.Call[any](tab, `() => history.back()`)
	until(tab, rowsTop+` === -40`)

	follow(tab, link)
	tab.Await("#rows, #timeline", "11–18 of", lastPage)
	until(tab, rowsTop+` === 0`)
}

func testPreviewsView(_ *testing.T, tab browser.Tab, p *pages) {
	p.publish(p.fold("main", 1, 8))
	db := p.fold("pr", 2, 8)
	fold := must(testrepos.Sample{Path: db.path, Version: 2}.Open())
	fold.Exec(`UPDATE "<ns>_plot" SET plantedAt = 1`)
	check(fold.Close())
	p.preview(db)
	tab.Visit(p.url + previewPath)
	tab.Do(chromedp.Click("#difference .choice:has([value=plot])"))
	tab.Await("#difference tbody", "plantedAt")
	press(tab, "#difference", "›")
	tab.Await("#difference", "11–20 of")
	shown := tab.Text("#difference")

	follow(tab, address(tab))
	tab.Await("#difference", shown)
	tab.Await("#difference .choice:has(:checked)", "plot")
}

func testOlderGenerations(_ *testing.T, tab browser.Tab, p *pages) {
	oldest := p.fold("main", 1, 1)
	p.publish(oldest)
	for version := 2; version <= 6; version++ {
		p.publish(p.fold("main", version, 1))
	}
	tab.Visit(p.url + "/")
	press(tab, "#generations", "Show 1 older")
	// :focus would match only once a real click had given the window the focus.
	until(tab, `document.activeElement.value === '`+oldest.Generation+`'`)
	follow(tab, address(tab))
	tab.Await("#generations", format.Short(oldest.Generation))
}
