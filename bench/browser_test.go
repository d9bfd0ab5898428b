//go:build unix

package bench

import (
	"context"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/heapprofiler"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/efgit/efgit/internal/testkit/browser"
	"github.com/efgit/efgit/internal/tool/statichost"
	"github.com/efgit/efgit/testrepos/mkdb"
)

const browserRows = 500_000

// BenchmarkBrowser reads a snapshot of 500,000 rows in Chromium, over loopback. The rows come in
// the order of their last change, so their ids are in random order.
func BenchmarkBrowser(b *testing.B) {
	b.Run("OneBlock", func(b *testing.B) { installInBrowser(b, "none") })
	// As after a steady floor, 5,000 later blocks change 50 rows each.
	b.Run("LaterBlocks", func(b *testing.B) { installInBrowser(b, "10000") })
	b.Run("Page", readInPage)
}

// openSnapshot publishes the snapshot beside the reader and the page, and returns a tab and their address.
func openSnapshot(b *testing.B, history string) (browser.Tab, string) {
	dir := b.TempDir()
	database := mkdb.Synthetic(b, browserRows, 0)
	measure(b, efgit(b, "publish", "--db", database, "--out", dir, "--page", "--history", history))
	if err := os.CopyFS(filepath.Join(dir, "reader"), os.DirFS("../web/reader")); err != nil {
		b.Fatal(err)
	}
	server := httptest.NewServer(statichost.Dir(dir).Host())
	b.Cleanup(server.Close)
	return browser.Chromium(b).Open(b, "about:blank"), server.URL
}

// installInBrowser installs the snapshot in turn into a store that only counts, and into an IndexedDBStore.
// Each is a first install, into an empty database.
func installInBrowser(b *testing.B, history string) {
	tab, url := openSnapshot(b, history)
	tab.Visit(url + "/publication.json")
	install := func(store string) float64 { return browser.Call[float64](tab, timeInstall, store) }

	var counting, storing []float64
	for b.Loop() {
		counting = append(counting, install("counting"))
		storing = append(storing, install("IndexedDB"))
	}
	ratio := middleOf(storing) / middleOf(counting)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(middleOf(counting), "counting-s")
	b.ReportMetric(middleOf(storing), "indexeddb-s")
	b.ReportMetric(ratio, "x-counting")
	atMost(b, "IndexedDBStore's time over the counting store's", ratio, 3)

	for _, store := range []string{"counting", "IndexedDB"} {
		_, _ = chromedp.Call(tab, heapprofiler.CollectGarbage, cdp.Empty{}) // a failure only raises the figure
		free := peakMemory(tab, false, func() { install(store) })
		collected := peakMemory(tab, true, func() { install(store) })
		if free.heap == 0 || collected.heap == 0 {
			b.Fatal("the heap was never sampled")
		}
		b.ReportMetric(free.heap/1e6, store+"-heap-MB")
		b.ReportMetric(collected.withBuffers/1e6, store+"-held-MB")
		atMost(b, "the peak of the heap with "+store, free.heap, 64e6)
		atMost(b, "the memory held with "+store, collected.withBuffers, 64e6)
	}

	reads := browser.Call[struct {
		GetMs   []float64
		ScanS   float64
		Scanned int
	}](tab, timeReads, browserRows)
	if reads.Scanned != browserRows {
		b.Fatalf("scanned %d rows", reads.Scanned)
	}
	b.ReportMetric(middleOf(reads.GetMs), "get-ms")
	b.ReportMetric(reads.ScanS, "scan-s")
	atMost(b, "the median get, in milliseconds,", middleOf(reads.GetMs), 10)
}

func middleOf(figures []float64) float64 {
	return slices.Sorted(slices.Values(figures))[len(figures)/2]
}

func readInPage(b *testing.B) {
	tab, url := openSnapshot(b, "none")
	var read, search, pause float64
	for b.Loop() {
		tab.Visit(url)
		tab.Await("#rows", "Read the snapshot")
		browser.Call[any](tab, watchPauses)
		start := time.Now()
		tab.Do(chromedp.Click("#rows button"))
		tab.Await("#rows", "1–10 of 500,000")
		read = time.Since(start).Seconds()
		tab.Do(chromedp.SendKeys("#rows [type=search]", "/499999."))
		tab.Await("#rows", "token 1 row")
		search = time.Since(start).Seconds() - read
		pause = max(pause, browser.Call[float64](tab, `() => longestPause`))
	}
	b.ReportMetric(read, "read-s")
	b.ReportMetric(search, "search-s")
	b.ReportMetric(pause, "longest-pause-ms")
}

// timeInstall returns seconds.
const timeInstall = `async (kind) => {
	const {IndexedDBStore, installSnapshot, readIndex} = await import('/reader/index.js');
	const [entry] = Object.values((await readIndex('/publication.json')).snapshots);
	let rows = 0;
	const counting = {begin() {}, applyBlock: (_, mutations) => (rows += mutations.length), commit() {}, abort() {}};
	if (kind !== 'counting') await new Promise((resolve) => (indexedDB.deleteDatabase('bench').onsuccess = resolve));
	const store = kind === 'counting' ? counting : await IndexedDBStore.open('bench');
	const start = performance.now();
	await installSnapshot({location: entry.body, entry, store});
	if (store === counting && rows < 500_000) throw new Error('counted ' + rows + ' rows');
	return (performance.now() - start) / 1000;
}`

const timeReads = `async (rows) => {
	const {IndexedDBStore} = await import('/reader/index.js');
	const store = await IndexedDBStore.open('bench');
	const getMs = [];
	for (let i = 0; i < 200; i++) {
		const id = String((i * 104_729) % rows);
		const start = performance.now();
		const row = await store.get('token', id);
		getMs.push(performance.now() - start);
		if (row?.id !== id) throw new Error('there is no row ' + id);
	}
	const start = performance.now();
	let scanned = 0;
	let last = '';
	for await (const {id} of store.scan('token')) {
		if (id <= last) throw new Error(id + ' follows ' + last);
		last = id;
		scanned++;
	}
	return {getMs, scanS: (performance.now() - start) / 1000, scanned};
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
func peakMemory(tab browser.Tab, collect bool, work func()) memory {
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
