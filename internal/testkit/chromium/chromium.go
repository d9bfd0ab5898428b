// Package chromium gives tests and benchmarks a tab in a real, headless browser.
package chromium

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/efgit/efgit/internal/testkit/needs"
)

// Patience is long because it only ends a test that has already gone wrong, perhaps on a loaded machine.
const Patience = 2 * time.Minute

// A Tab fails its test at the first thing that goes wrong. Its context is chromedp's.
type Tab struct {
	context.Context
	tb testing.TB
}

// Launch starts a browser with an empty profile, which lasts as long as the test.
func Launch(tb testing.TB) Tab {
	tb.Helper()
	options := append(slices.Clone(chromedp.DefaultExecAllocatorOptions[:]),
		chromedp.ExecPath(needs.Program(tb, "chromium", "chromium-browser", "google-chrome")),
		chromedp.Flag("no-sandbox", os.Getuid() == 0),
		chromedp.Flag("disable-background-networking", true),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("disable-sync", true),
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.WindowSize(1280, 900),
	)
	browser, end := chromedp.NewExecAllocator(context.Background(), options...)
	tb.Cleanup(end)
	ctx, closeTab := chromedp.NewContext(browser)
	tb.Cleanup(closeTab)
	// The first action starts the browser, which would end with a context that had a deadline.
	if err := chromedp.Do(ctx); err != nil {
		tb.Fatal(err)
	}
	return Tab{ctx, tb}
}

// In returns the same tab, for a subtest.
func (t Tab) In(tb testing.TB) Tab { return Tab{t.Context, tb} }

// Do runs actions.
func (t Tab) Do(actions ...chromedp.Action[chromedp.Void]) {
	t.tb.Helper()
	ctx, cancel := context.WithTimeout(t, Patience)
	defer cancel()
	if err := chromedp.Do(ctx, actions...); err != nil {
		t.tb.Fatal(err)
	}
}

// Visit loads a page.
func (t Tab) Visit(url string) {
	t.tb.Helper()
	t.Do(chromedp.Navigate(url))
}

// Call calls a JavaScript function in the page, and awaits it. Its arguments and its result pass as JSON.
func Call[Result any](t Tab, function string, args ...any) Result {
	t.tb.Helper()
	ctx, cancel := context.WithTimeout(t, Patience)
	defer cancel()
	script := Expression(t.tb, function, args...)
	text, err := chromedp.Run(ctx, chromedp.Evaluate[string](script, chromedp.EvalAwaitPromise))
	var result Result
	if err == nil {
		err = json.Unmarshal([]byte(text), &result)
	}
	if err != nil {
		t.tb.Fatal(err)
	}
	return result
}

// Expression returns JavaScript that calls a function, and gives a promise of its result as JSON text.
func Expression(tb testing.TB, function string, args ...any) string {
	tb.Helper()
	arguments, err := json.Marshal(append([]any{}, args...))
	if err != nil {
		tb.Fatal(err)
	}
	return fmt.Sprintf("(async () => JSON.stringify((await (%s)(...%s)) ?? null))()", function, arguments)
}

// Text returns what the elements that match a selector show, with each run of white space as one space.
func (t Tab) Text(selector string) string {
	t.tb.Helper()
	shown, _ := t.look(selector)
	return shown
}

// look also reports whether, at the same instant, any part of the page was about to be replaced.
func (t Tab) look(selector string) (shown string, busy bool) {
	t.tb.Helper()
	const look = `(selector) => ({
		text: Array.from(document.querySelectorAll(selector), (e) => e.innerText).join(' '),
		busy: document.querySelector('[aria-busy=true]') !== null,
	})`
	seen := Call[struct {
		Text string
		Busy bool
	}](t, look, selector)
	return strings.Join(strings.Fields(seen.Text), " "), seen.Busy
}

// Await waits until [Tab.Text] contains each of some texts, and no part of the page is busy.
func (t Tab) Await(selector string, texts ...string) {
	t.tb.Helper()
	for deadline := time.Now().Add(Patience); ; time.Sleep(25 * time.Millisecond) {
		shown, busy := t.look(selector)
		if !busy && !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(shown, text) }) {
			return
		}
		if time.Now().After(deadline) {
			t.tb.Fatalf("%s shows %q (busy: %t), want %q", selector, shown, busy, texts)
		}
	}
}
