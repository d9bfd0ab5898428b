package web_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/efgit/efgit/internal/testkit/browser"
	"github.com/efgit/efgit/internal/testkit/needs"
)

var screenshots = flag.String("screenshots", "", "write pictures of the page into this folder")

// publishAStory gives a branch three generations, a rollback and a preview, and returns the preview's database.
func publishAStory(p *pages) database {
	const hours = 26
	p.start = time.Now().Add(-hours*time.Hour - 15*time.Minute)
	p.now = p.start
	p.job.Input.Options.Seed = true
	p.job.Options.Rules.SkipIdle, p.job.Options.Rules.SeedEvery = 12*time.Hour, 12*time.Hour
	keepHistory(p)
	good := ""
	for hour := 1; hour <= hours; hour++ {
		version := 1 + hour/9
		db := p.fold("main", version, hour)
		label := map[int]string{1: "v1", 2: "v2", 3: "main"}[version]
		switch published := p.publish(db, label); hour {
		case 12:
			good = published.Commit
		case 17:
			p.rollBack(db.Generation, good, "a node lost logs")
		}
	}
	db := p.fold("pr", 4, hours)
	p.preview(db)
	return db
}

// testEveryScreen also takes the pictures from which docs/page.png is cut.
func testEveryScreen(t *testing.T, tab browser.Tab) {
	p := newPages(t)
	axe := string(must(os.ReadFile(needs.Path(t, "web/node_modules/axe-core/axe.min.js"))))
	previewed := publishAStory(p)

	for name, path := range map[string]string{"production": "/", "preview": previewPath, "search": "/?search=0x49f4"} {
		tab.Visit(p.url + path)
		tab.Await("#rows tbody", "0x")
		tab.Do(chromedp.Click("#check button"), chromedp.SetUploadFiles("#build input", []string{previewed.Bundle}))
		tab.Await("#check, #build", " match", "is processor")
		browser.Call[any](tab, `(open) => { document.querySelector('details').open = open }`, name == "search")
		browser.Call[any](tab, "() => { "+axe+"\n}")
		for _, width := range []int64{1200, 320} {
			tab.Do(chromedp.EmulateViewport(width, 800))
			inks := map[string]bool{}
			for _, scheme := range []string{"light", "dark"} {
				features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
				media := emulation.SetEmulatedMediaParams{Features: features}
				must(chromedp.Call(tab, emulation.SetEmulatedMedia, media))
				inks[browser.Call[string](tab, `() => getComputedStyle(document.body).color`)] = true
				// The quick suite looks at each width and each scheme, and the long run at every pair.
				if (width == 320) == (scheme == "dark") || needs.IsLongRun() || *screenshots != "" {
					lookAt(t, tab, fmt.Sprintf("%s-%d-%s", name, width, scheme))
				}
			}
			if len(inks) != 2 {
				t.Errorf("light and dark have the text colours %v", inks)
			}
		}
	}
}

func testLongNamesOnANarrowScreen(t *testing.T, tab browser.Tab) {
	p := newPages(t)
	p.publish(p.pets("he stayed", "calm"))
	p.preview(p.pets("he left", "calm", "glad"))
	tab.Visit(p.url + previewPath)
	tab.Await("#difference, #rows tbody", storyField, "he stayed", "rex calm")
	browser.Call[any](tab, `() => { document.querySelector('#rows .turn > span').textContent = '/ 50,000' }`)
	p.preview(p.pets("he came back", "calm", "proud"))
	comeBack(tab)
	tab.Await("#news", "A new generation")

	const outside = `() => [...document.querySelectorAll('#difference :is(del, ins), .pager button, #news button')]
		.filter((e) => e.getBoundingClientRect().right > e.closest('.card, #news').getBoundingClientRect().right)
		.map((e) => e.innerText)`
	for _, width := range []int64{320, 760} {
		tab.Do(chromedp.EmulateViewport(width, 800))
		cut := append(browser.Call[[]string](tab, outside), browser.Call[[]string](tab, overflowing)...)
		if len(cut) > 0 {
			t.Errorf("%d px have no room for %q", width, cut)
		}
		photograph(tab, fmt.Sprint("long-names-", width))
	}
}

const overflowing = `() => [...document.querySelectorAll(innerWidth < 500 ? 'html, .card, .scroll' : 'html, .card')]
	.filter((e) => e.scrollWidth > e.clientWidth).map((e) => e.innerText)`

const violations = `async () => (await axe.run()).violations.flatMap(({id, nodes}) =>
	nodes.map(({target, failureSummary}) => id + ' at ' + target + ': ' + failureSummary))`

func lookAt(t *testing.T, tab browser.Tab, screen string) {
	if cut := browser.Call[[]string](tab, overflowing); len(cut) > 0 {
		t.Errorf("%s has no room for %q", screen, cut)
	}
	for _, violation := range browser.Call[[]string](tab, violations) {
		t.Errorf("%s: %s", screen, violation)
	}
	photograph(tab, screen)
}

func photograph(tab browser.Tab, screen string) {
	if *screenshots != "" {
		picture := must(chromedp.Run(tab, chromedp.FullScreenshot(100)))
		check(os.WriteFile(filepath.Join(*screenshots, screen+".png"), picture, 0o644))
	}
}
