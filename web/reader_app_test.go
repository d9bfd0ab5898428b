package web_test

import (
	"archive/zip"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/efgit/efgit/internal/testkit/browser"
	"github.com/efgit/efgit/internal/tool/statichost"
	"github.com/efgit/efgit/testrepos"
)

type options = map[string]any

// A step is one part of a status.
type step struct {
	Status, Reason, From string
	At, Behind           int64
	Checked              bool
	Replaced             struct{ Reason string }
	Attempts             []struct{ Reason, Message string }
}

// String gives the status, its reason, and those of the locations that were given up.
func (s step) String() string {
	parts := []string{strings.TrimSpace(s.Status + " " + s.Reason)}
	for _, attempt := range s.Attempts {
		parts = append(parts, attempt.Reason)
	}
	return strings.Join(parts, ", after ")
}

// An outcome is what test/app.js returns.
type outcome struct {
	Publication, Local, Bundle, Seed, Snapshot step
	Rows                                       map[string][]string
	Events                                     int64
	Installed                                  *struct{ ContentHash string }
}

// An app is a page on an origin of its own, and so with its own IndexedDB.
type app struct {
	t        *testing.T
	browser  *browser.Browser
	tab      browser.Tab
	url      string
	defaults options
}

// openApp serves web/ at the root, the game's folder under /own,
// and the readers of commits 52f986a and 0b70cd1 under /v1 and /v2.
func openApp(t *testing.T, b *browser.Browser, game testrepos.Folded, locations string) app {
	mux := http.NewServeMux()
	mux.Handle("/", statichost.Dir(".").Host())
	mux.Handle("/own/", http.StripPrefix("/own", statichost.Dir(filepath.Dir(game.Bundle)).Host()))
	for _, version := range []string{"v1", "v2"} {
		reader := must(zip.OpenReader("testdata/reader-" + version + ".zip"))
		t.Cleanup(func() { reader.Close() })
		mux.HandleFunc("/"+version+"/{file...}", func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "text/javascript")
			file := must(reader.Open(r.PathValue("file")))
			defer file.Close()
			_, _ = io.Copy(w, file)
		})
	}
	mux.Handle("/cache-first.js", statichost.Dir("test").Host()) // a service worker serves only its own folder
	mux.HandleFunc("/clear-site-data", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Clear-Site-Data", `"storage"`)
	})
	mux.HandleFunc("/{$}", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", r.FormValue("policy"))
		_, _ = io.WriteString(w, "<!doctype html>")
	})
	defaults := options{
		"locations":    locations,
		"bundle":       "/own/" + filepath.Base(game.Bundle),
		"source":       json.RawMessage(must(os.ReadFile(game.Source))),
		"streamConfig": options{"finality": 12},
	}
	return app{t: t, browser: b, url: b.Serve(mux), defaults: defaults}.inNewTab()
}

func (a app) inNewTab() app {
	a.tab = a.browser.Open(a.t, a.url)
	return a
}

const callExport = `async (module, name, options) => (await import(module))[name](options)`

// call calls a function of test/app.js.
func (a app) call(function string, changes options) outcome {
	a.t.Helper()
	return browser.Call[outcome](a.tab, callExport, "/test/app.js", function, a.with(changes))
}

func (a app) with(changes options) options {
	all := maps.Clone(a.defaults)
	maps.Copy(all, changes)
	return all
}

func (a app) start(changes options) outcome {
	a.t.Helper()
	return a.call("run", changes)
}

// revisit loads the page again, and starts.
func (a app) revisit(changes options) outcome {
	a.t.Helper()
	a.tab.Visit(a.url)
	return a.start(changes)
}

// checkStore calls a function of test/stores.js.
func (a app) checkStore(function string, arguments options) {
	a.t.Helper()
	browser.Call[any](a.tab, callExport, "/test/stores.js", function, arguments)
}

func (a app) expect(got step, want string) {
	a.t.Helper()
	if got.String() != want {
		a.t.Errorf("got %q, want %q", got, want)
	}
}

// expectState checks that the store holds what it held in another outcome.
func (a app) expectState(got, want outcome) {
	a.t.Helper()
	if want.Installed == nil || len(want.Rows["player"]) == 0 {
		a.t.Fatalf("the state to compare with is empty: %+v", want)
	}
	if !reflect.DeepEqual(got.Rows, want.Rows) || !reflect.DeepEqual(got.Installed, want.Installed) {
		a.t.Errorf("the store holds %v %v, want %v %v", got.Installed, got.Rows, want.Installed, want.Rows)
	}
}

// deadHost returns the address of a host that drops every connection.
func (a app) deadHost() string {
	return a.browser.Serve(http.HandlerFunc(dropConnection))
}

func dropConnection(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }
