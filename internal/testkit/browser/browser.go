// Package browser gives tests and benchmarks tabs in a real Chromium, Firefox or WebKit.
// None of them can reach a host but loopback.
package browser

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"
)

// patience is long because it only ends a test that has already gone wrong, perhaps on a loaded machine.
const patience = 2 * time.Minute

// A Browser has an empty profile at first, and lasts as long as its test. Its tabs share their storage and cache.
type Browser struct {
	tb    testing.TB
	open  func() (*page, error)
	spare *page // which an ended test has left, since a new one costs a process
}

// A page is how one engine drives one tab.
type page struct {
	context.Context // chromedp's, in Chromium alone

	visit    func(url string) error
	evaluate func(expression string) (string, error) // awaits an expression whose value is a string
	close    func() error
	isClosed bool
}

// Serve returns the URL of a new origin. Its server lasts as long as the browser,
// or else a later one could get the same port, and with it this one's storage and cache.
func (b *Browser) Serve(handler http.Handler) string {
	server := httptest.NewServer(handler)
	b.tb.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server.URL
}

// Open loads a page in a tab that no running test has.
func (b *Browser) Open(tb testing.TB, url string) Tab {
	tb.Helper()
	tab := Tab{b.spare, tb}
	b.spare = nil
	if tab.page == nil {
		var err error
		tab.page, err = b.open()
		check(tb, err)
	}
	tb.Cleanup(func() {
		if b.spare == nil && !tab.isClosed {
			b.spare = tab.page
		} else {
			tab.Close()
		}
	})
	tab.Visit(url)
	return tab
}

// A Tab fails its test at the first thing that goes wrong.
type Tab struct {
	*page
	tb testing.TB
}

// In returns the same tab, for a subtest.
func (t Tab) In(tb testing.TB) Tab { return Tab{t.page, tb} }

// Visit loads another page.
func (t Tab) Visit(url string) {
	t.tb.Helper()
	check(t.tb, t.visit(url))
}

// Close closes the tab, whatever its scripts are doing.
func (t Tab) Close() {
	t.tb.Helper()
	if !t.isClosed {
		t.isClosed = true
		check(t.tb, t.close())
	}
}

// Call calls a JavaScript function in the page, and awaits it. Its arguments and its result pass as JSON.
func Call[Result any](t Tab, function string, args ...any) (result Result) {
	t.tb.Helper()
	arguments, err := json.Marshal(append([]any{}, args...))
	check(t.tb, err)
	const call = "(async () => JSON.stringify((await (%s)(...%s)) ?? null))()"
	text, err := t.evaluate(fmt.Sprintf(call, function, arguments))
	check(t.tb, err)
	check(t.tb, json.Unmarshal([]byte(text), &result))
	return result
}

// A sight is what some elements show, and whether any part of the page was about to be replaced at that instant.
type sight struct {
	Text string
	Busy bool
}

const look = `(selector) => ({
	text: Array.from(document.querySelectorAll(selector), (e) => e.innerText).join(' ').replace(/\s+/g, ' ').trim(),
	busy: document.querySelector('[aria-busy=true]') !== null,
})`

// Text returns what the elements that match a selector show, with each run of white space as one space.
func (t Tab) Text(selector string) string {
	t.tb.Helper()
	return Call[sight](t, look, selector).Text
}

// Await waits until [Tab.Text] contains each of some texts, and no part of the page is busy.
func (t Tab) Await(selector string, texts ...string) {
	t.tb.Helper()
	await(t.tb, func() error {
		seen := Call[sight](t, look, selector)
		if seen.Busy ||
			slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(seen.Text, text) }) {
			return fmt.Errorf("%s shows %q (busy: %t), want %q", selector, seen.Text, seen.Busy, texts)
		}
		return nil
	})
}

// await calls try until it succeeds.
func await(tb testing.TB, try func() error) {
	tb.Helper()
	deadline := time.Now().Add(patience)
	for err := try(); err != nil; err = try() {
		if time.Now().After(deadline) {
			tb.Fatal(err)
		}
		time.Sleep(25 * time.Millisecond)
	}
}

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}
