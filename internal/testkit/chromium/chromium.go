// Package chromium gives tests and benchmarks a tab in a real, headless browser.
package chromium

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/css"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"

	"github.com/efgit/efgit/internal/testkit/needs"
)

// Patience is long because it only ends a test that has already gone wrong, perhaps on a loaded machine.
const Patience = 2 * time.Minute

// costlyFeatures slow each page's load, and no test sees them. The address bar, for one, is a web page of its own.
const costlyFeatures = "Translate,InitialWebUI,WebUIOmniboxPopup,WebUIOmniboxAimPopup,RenderDocument"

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
		chromedp.Flag("disable-features", costlyFeatures),
		chromedp.Flag("enable-features", "NetworkServiceInProcess2"),
		chromedp.Flag("disable-gpu", true),
		chromedp.WindowSize(1280, 900),
	)
	browser, end := chromedp.NewExecAllocator(context.Background(), options...)
	tb.Cleanup(end)
	ctx, closeTab := chromedp.NewContext(browser)
	tb.Cleanup(closeTab)
	if err := Attach(ctx); err != nil {
		tb.Fatal(err)
	}
	return Tab{ctx, tb}
}

// Attach opens the tab of a new chromedp context, which must have no deadline, or the tab would end with it.
// chromedp asks to hear of each request and style sheet. No test listens, and it makes every page slower.
func Attach(ctx context.Context) error {
	if err := chromedp.Do(ctx); err != nil {
		return err
	}
	_, networkErr := chromedp.Call(ctx, network.Disable, cdp.Empty{})
	_, cssErr := chromedp.Call(ctx, css.Disable, cdp.Empty{})
	return errors.Join(networkErr, cssErr)
}

// Private opens another tab in the same browser, with a cache and storage of its own, until the test ends.
// It costs much less than another browser.
func (t Tab) Private(tb testing.TB) Tab {
	tb.Helper()
	ctx, closeTab := chromedp.NewContext(t.Context, chromedp.WithNewBrowserContext())
	tb.Cleanup(closeTab)
	if err := Attach(ctx); err != nil {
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
