//go:build unix

package bench

import (
	"context"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/heapprofiler"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/efgit/efgit/internal/statichost"
	"github.com/efgit/efgit/internal/testkit/chromium"
	"github.com/efgit/efgit/testrepos/mkdb"
)

// BenchmarkBrowser reads the snapshot of 500,000 rows in Chromium, over loopback.
func BenchmarkBrowser(b *testing.B) {
	const rows = 500_000
	dir := b.TempDir()
	measure(b, efgit(b, "publish", "--db", mkdb.Synthetic(b, rows, 0), "--out", dir, "--page"))
	if err := os.CopyFS(filepath.Join(dir, "reader"), os.DirFS("../web/reader")); err != nil {
		b.Fatal(err)
	}
	server := httptest.NewServer(statichost.Dir(dir).Host())
	defer server.Close()

	b.Run("CountingStore", func(b *testing.B) {
		tab := chromium.Launch(b)
		tab.Visit(server.URL + "/publication.json")
		count := func() {
			if counted := chromium.Call[int](tab, countRows); counted != rows {
				b.Fatalf("counted %d rows", counted)
			}
		}
		free := peakMemory(tab, false, func() {
			for b.Loop() {
				count()
			}
		})
		collected := peakMemory(tab, true, count)
		b.ReportMetric(free.heap/1e6, "heap-MB")
		b.ReportMetric(free.withBuffers/1e6, "with-buffers-MB")
		b.ReportMetric(collected.withBuffers/1e6, "held-MB")
		if min(free.heap, collected.heap) == 0 || max(free.heap, collected.withBuffers) >= 64e6 {
			b.Errorf(
				"the heap peaked at %.0f bytes, and %.0f were held; both should be under 64 MB",
				free.heap,
				collected.withBuffers,
			)
		}
	})

	b.Run("Page", func(b *testing.B) {
		tab := chromium.Launch(b)
		var read, search, pause float64
		for b.Loop() {
			tab.Visit(server.URL)
			tab.Await("#rows", "Read the snapshot")
			chromium.Call[any](tab, watchPauses)
			start := time.Now()
			tab.Do(chromedp.Click("#rows button"))
			tab.Await("#rows", "1–10 of 500,000")
			read = time.Since(start).Seconds()
			tab.Do(chromedp.SendKeys("#rows [type=search]", "/499999."))
			tab.Await("#rows", "1–1 of 1")
			search = time.Since(start).Seconds() - read
			pause = max(pause, chromium.Call[float64](tab, `() => longestPause`))
		}
		b.ReportMetric(read, "read-s")
		b.ReportMetric(search, "search-s")
		b.ReportMetric(pause, "longest-pause-ms")
	})
}

const countRows = `async () => {
	const {installSnapshot, readIndex} = await import('/reader/index.js');
	const [entry] = Object.values((await readIndex('/publication.json')).snapshots);
	let rows = 0;
	const store = {begin() {}, applyBlock: (_, mutations) => (rows += mutations.length), commit() {}, abort() {}};
	await installSnapshot({location: entry.body, entry, store});
	return rows;
}`

// watchPauses notes the longest time for which the page's own thread could not have answered a key.
const watchPauses = `() => {
	globalThis.longestPause = 0;
	let last = performance.now();
	setInterval(() => {
		longestPause = Math.max(longestPause, performance.now() - last);
		last = performance.now();
	}, 4);
}`

// A memory is in bytes. Buffers and decoded text are outside the heap, and V8 lets spent ones wait for a full collection.
type memory struct{ heap, withBuffers float64 }

// peakMemory samples a tab's memory while work runs. Garbage counts, unless it is collected before each sample.
func peakMemory(tab chromium.Tab, collect bool, work func()) memory {
	ctx, cancel := context.WithCancel(tab)
	defer cancel()
	result := make(chan memory, 1)
	go func() {
		var peak memory
		for ; ; time.Sleep(10 * time.Millisecond) {
			if collect {
				_, _ = chromedp.Call(ctx, heapprofiler.CollectGarbage, cdp.Empty{}) // a failure only raises the figure
			}
			now, err := chromedp.Call(ctx, runtime.GetHeapUsage, cdp.Empty{})
			if err != nil {
				result <- peak
				return
			}
			peak = memory{max(peak.heap, now.UsedSize), max(peak.withBuffers, now.UsedSize+now.BackingStorageSize)}
		}
	}()
	work()
	cancel()
	return <-result
}
