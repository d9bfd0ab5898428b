//go:build unix

package bench

import (
	"net/http/httptest"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/efgit/efgit/internal/testkit/browser"
	"github.com/efgit/efgit/internal/tool/statichost"
	"github.com/efgit/efgit/testrepos/mkdb"
)

// BenchmarkPage sorts and searches 200,000 rows on the page. Its own thread must never stop for 100 ms.
func BenchmarkPage(b *testing.B) {
	dir := b.TempDir()
	measure(b, efgit(b, "publish", "--db", mkdb.Synthetic(b, 200_000, 0), "--out", dir, "--page"))
	server := httptest.NewServer(statichost.Dir(dir).Host())
	defer server.Close()
	tab := browser.Chromium(b).Open(b, "about:blank")

	timed := func(metric string, action chromedp.Action[chromedp.Void], selector, shown string) {
		start := time.Now()
		tab.Do(action)
		tab.Await(selector, shown)
		b.ReportMetric(time.Since(start).Seconds(), metric)
	}
	var pause float64
	for b.Loop() {
		tab.Visit(server.URL)
		tab.Await("#rows", "Read the snapshot")
		timed("read-s", chromedp.Click("#rows button"), "#rows", "1–10 of 200,000")

		browser.Call[any](tab, watchPauses)
		timed("sort-u256-s", chromedp.Click(`[title="Sort by price"]`), "#rows [aria-sort]", "price")
		timed("sort-text-s", chromedp.Click(`[title="Sort by owner"]`), "#rows [aria-sort]", "owner")
		timed("search-s", chromedp.SendKeys("#rows [type=search]", "19999"), "#rows .tabs", "All")
		timed("exact-id-s", chromedp.Click("#rows [type=checkbox]"), "#rows .tabs", "All 1 token")
		pause = max(pause, browser.Call[float64](tab, `() => longestPause`))
	}
	b.ReportMetric(pause, "longest-pause-ms")
	if pause >= 100 {
		b.Errorf("the page stopped for %.0f ms", pause)
	}
}
