// Package browser runs a test in Chromium, Firefox and WebKit, with the few things that all three can do:
// open and close tabs, load a page, and call JavaScript. None of them can reach a host but loopback.
package browser

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/efgit/efgit/internal/testkit/chromium"
	"github.com/efgit/efgit/internal/testkit/needs"
)

// A driver controls one browser, whose tabs share their storage and their cache.
type driver interface {
	open() (tab string, err error)
	close(tab string) error
	visit(tab, url string) error
	// evaluate awaits an expression whose value is a string.
	evaluate(tab, expression string) (string, error)
}

var engines = []struct {
	name   string
	launch func(*testing.T) driver
}{
	{"Chromium", launchChromium},
	{"Firefox", launchFirefox},
	{"WebKit", launchWebKit},
}

// A Browser has an empty profile at first, and lasts as long as its test.
type Browser struct {
	t      *testing.T
	driver driver
	spare  string // a tab that an ended test has left, since a new one costs a process
}

// Each runs a subtest in each browser, which skips if that one is not installed.
// Firefox and WebKit are part of the long run.
func Each(t *testing.T, test func(*testing.T, *Browser)) {
	t.Helper()
	for _, engine := range engines {
		t.Run(engine.name, func(t *testing.T) {
			if engine.name != "Chromium" {
				needs.LongRun(t)
			}
			test(t, &Browser{t: t, driver: engine.launch(t)})
		})
	}
}

// A Tab fails its test at the first thing that goes wrong.
type Tab struct {
	t      *testing.T
	driver driver
	id     string
	closed bool
}

// Serve returns the URL of a new origin. Its server lasts as long as the browser,
// or else a later one could get the same port, and with it this one's storage and cache.
func (b *Browser) Serve(handler http.Handler) string {
	server := httptest.NewServer(handler)
	b.t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server.URL
}

// Open loads a page in a tab that no running test has.
func (b *Browser) Open(t *testing.T, url string) *Tab {
	t.Helper()
	tab := &Tab{t: t, driver: b.driver, id: b.spare}
	b.spare = ""
	if tab.id == "" {
		id, err := b.driver.open()
		check(t, err)
		tab.id = id
	}
	t.Cleanup(func() {
		if b.spare == "" && !tab.closed {
			b.spare = tab.id
		} else {
			tab.Close()
		}
	})
	tab.Visit(url)
	return tab
}

// Visit loads another page.
func (tab *Tab) Visit(url string) {
	tab.t.Helper()
	check(tab.t, tab.driver.visit(tab.id, url))
}

// Close closes the tab, whatever its scripts are doing.
func (tab *Tab) Close() {
	tab.t.Helper()
	if !tab.closed {
		tab.closed = true
		check(tab.t, tab.driver.close(tab.id))
	}
}

// Call calls a JavaScript function in the page, and awaits it. Its arguments and its result pass as JSON.
func Call[Result any](tab *Tab, function string, args ...any) Result {
	tab.t.Helper()
	text, err := tab.driver.evaluate(tab.id, chromium.Expression(tab.t, function, args...))
	check(tab.t, err)
	var result Result
	check(tab.t, json.Unmarshal([]byte(text), &result))
	return result
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
