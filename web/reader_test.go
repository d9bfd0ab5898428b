package web_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/testkit/browser"
	"github.com/efgit/efgit/internal/testkit/needs"
	"github.com/efgit/efgit/internal/tool/statichost"
	"github.com/efgit/efgit/testrepos"
)

func TestInFirefox(t *testing.T) {
	needs.LongRun(t)
	t.Parallel()
	testReader(t, browser.Firefox(t))
}

func TestInWebKit(t *testing.T) {
	needs.LongRun(t)
	t.Parallel()
	testReader(t, browser.WebKit(t))
}

func testReader(t *testing.T, b *browser.Browser) {
	f := newFirstVisits(t, b)
	t.Run("first visits", f.testHosts)
	t.Run("bad bodies", f.testBadBodies)
	t.Run("bundles", f.testBundles)
	t.Run("seeds", f.testSeeds)
	t.Run("the page", f.testPage)
	t.Run("the store", f.testStore)
	t.Run("scenarios", func(t *testing.T) { testScenariosInATab(t, b) })
	t.Run("signed notes", func(t *testing.T) { testNotesInATab(t, b) })
	t.Run("forgeries", func(t *testing.T) { testForgeries(t, b) })
	t.Run("later visits", func(t *testing.T) { testLaterVisits(t, b) })
	t.Run("random histories", func(t *testing.T) { testRandomHistories(t, b) })
}

// firstVisits are to one publication, which never changes.
type firstVisits struct {
	browser   *browser.Browser
	site      *site
	folded    testrepos.Folded
	published *index.Result
	host      string  // a sound mirror, on another origin
	good      string  // its index
	sound     outcome // of a start that goes well
}

func newFirstVisits(t *testing.T, b *browser.Browser) firstVisits {
	f := firstVisits{browser: b, site: newSite(t)}
	f.site.game.Stream, f.site.options.Seed = true, true
	f.site.keepHistory()
	f.folded, f.published = f.site.play(26)
	f.host = b.Serve(statichost.Dir(f.site.dir).Host())
	f.good = f.host + "/" + index.FileName

	f.sound = openApp(t, b, f.folded, "/own/site/publication.json").start(nil)
	installed, entry := f.sound.Installed, f.published.Snapshots[0].Entry
	if installed == nil || installed.ContentHash != entry.ContentHash || len(f.sound.Rows["crop"]) != 3 {
		t.Fatalf("from its own origin: %+v", f.sound)
	}
	return f
}

func (f firstVisits) run(t *testing.T, name string, test func(a app)) {
	t.Run(name, func(t *testing.T) { test(openApp(t, f.browser, f.folded, f.good)) })
}

func (f firstVisits) started(a app, got outcome, want string) {
	a.t.Helper()
	a.expect(got.Snapshot, want)
	a.expectState(got, f.sound)
}

// mirror returns the index of a host that answers for each body as it is told to.
func (f firstVisits) mirror(answer func(w http.ResponseWriter, body []byte)) string {
	host := statichost.Dir(f.site.dir).Host()
	handler := func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasSuffix(r.URL.Path, ".gz") {
			host.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Access-Control-Allow-Origin", "*")
		answer(w, f.site.read(r.URL.Path))
	}
	return f.browser.Serve(http.HandlerFunc(handler)) + "/" + index.FileName
}

// tampered returns a body that is valid in every way but its hash.
func tampered(body []byte) []byte {
	document := must(io.ReadAll(must(gzip.NewReader(bytes.NewReader(body)))))
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	must(w.Write(bytes.Replace(document, []byte("\n[\"wheat\","), []byte("\n[\"wheat\",9"), 1)))
	check(w.Close())
	return out.Bytes()
}

func (f firstVisits) testHosts(t *testing.T) {
	f.run(t, "another origin, and a second visit", func(a app) {
		f.started(a, a.start(nil), "bootstrapped")
		f.started(a, a.start(nil), "kept-local")
	})
	f.run(t, "another origin without CORS", func(a app) {
		closed := a.browser.Serve(http.FileServer(http.Dir(f.site.dir))) + "/" + index.FileName
		a.expect(a.start(options{"locations": closed}).Publication, "refused unreachable, after unreachable")
	})
	f.run(t, "in a worker", func(a app) { f.started(a, a.call("runInWorker", nil), "bootstrapped") })
	f.run(t, "a dead first mirror", func(a app) {
		got := a.start(options{"locations": []string{a.deadHost(), f.good}})
		a.expect(got.Publication, "found, after unreachable")
		f.started(a, got, "bootstrapped")
	})
	f.run(t, "Content-Encoding gzip", func(a app) {
		mirror := f.mirror(func(w http.ResponseWriter, body []byte) {
			w.Header().Set("Content-Encoding", "gzip")
			_, _ = w.Write(body)
		})
		got := a.start(options{"seed": true, "locations": mirror})
		f.started(a, got, "bootstrapped")
		a.expect(got.Seed, "installed")
	})
	for name, ledger := range map[string]struct {
		answer http.HandlerFunc
		seed   string
	}{
		"a 404 without CORS for the ledger": {http.NotFound, "installed"},
		"no connection for the ledger":      {dropConnection, "not-installed unreachable, after unreachable"},
	} {
		f.run(t, name, func(a app) {
			mux := http.NewServeMux()
			mux.Handle("/", statichost.Dir(f.site.dir).Host())
			mux.Handle("/efgit.json", ledger.answer)
			got := a.start(options{"seed": true, "locations": a.browser.Serve(mux) + "/" + index.FileName})
			a.expect(got.Seed, ledger.seed)
		})
	}
}

func (f firstVisits) testBadBodies(t *testing.T) {
	needs.LongRun(t) // the quick suite has them in test/start.test.js
	missing := func(w http.ResponseWriter, _ []byte) { w.WriteHeader(http.StatusNotFound) }
	truncated := func(w http.ResponseWriter, body []byte) { _, _ = w.Write(body[:len(body)-200]) }
	changed := func(w http.ResponseWriter, body []byte) { _, _ = w.Write(tampered(body)) }
	dropped := func(w http.ResponseWriter, body []byte) {
		w.Header().Set("Content-Length", strconv.Itoa(len(body)))
		_, _ = w.Write(body[:len(body)/2])
	}
	for name, bad := range map[string]struct {
		reason string
		answer func(w http.ResponseWriter, body []byte)
	}{
		"a missing body":       {"unreachable", missing},
		"a truncated body":     {"unreadable-format", truncated},
		"a tampered body":      {"integrity-mismatch", changed},
		"a dropped connection": {"unreachable", dropped},
	} {
		f.run(t, name, func(a app) {
			mirror := f.mirror(bad.answer)
			refused := "not-bootstrapped " + bad.reason + ", after " + bad.reason
			got := a.start(options{"locations": mirror})
			a.expect(got.Snapshot, refused)
			if got.Installed != nil || len(got.Rows["player"]) > 0 {
				a.t.Errorf("the store holds %v %v", got.Installed, got.Rows)
			}
			f.started(a, a.start(options{"locations": []string{mirror, f.good}}), "bootstrapped, after "+bad.reason)
			f.started(a, a.start(options{"locations": mirror, "replaceLocal": true}), refused)
		})
	}
}

func (f firstVisits) testBundles(t *testing.T) {
	needs.LongRun(t)
	f.run(t, "a wrong bundle", func(a app) {
		f.site.write("other.js", append(must(os.ReadFile(f.folded.Bundle)), '\n'))
		got := a.start(options{"bundle": "/own/site/other.js"})
		a.expect(got.Publication, "refused no-entry")
		a.expect(got.Snapshot, "not-bootstrapped no-entry")
	})
	for want, added := range map[string]string{
		"loaded":                     `/* import a from "x" */ const b = 'or import("y")';`,
		"refused not-self-contained": `/* import a from "x" */ const b = () => import("y");`,
		"refused unreadable-module":  `/* import a from "x" */ const b = ;`,
	} {
		f.run(t, added, func(a app) {
			f.site.write("mention.js", append(must(os.ReadFile(f.folded.Bundle)), added...))
			a.expect(a.start(options{"bundle": "/own/site/mention.js"}).Bundle, want)
		})
	}
	for policy, want := range map[string]string{
		"script-src 'self' blob:": "loaded",
		"script-src 'self'":       "refused forbidden-by-policy",
	} {
		f.run(t, policy, func(a app) {
			a.tab.Visit(a.url + "/?policy=" + url.QueryEscape(policy))
			a.expect(a.start(nil).Bundle, want)
		})
	}
}

func (f firstVisits) testSeeds(t *testing.T) {
	entry := f.published.Seeds[0].Entry
	f.run(t, "a seed", func(a app) {
		if got := a.start(nil); got.Events != 0 {
			a.t.Errorf("%d events were saved unasked", got.Events)
		}
		got := a.start(options{"seed": options{"expectedContentHash": entry.ContentHash, "maxEventsPerBatch": 20}})
		a.expect(got.Seed, "installed")
		if got.Events != entry.Events {
			a.t.Errorf("%d events were saved, want %d", got.Events, entry.Events)
		}
		a.expect(a.start(options{"seed": true}).Seed, "not-installed subtree-not-empty")
	})
	for reason, change := range map[string][2]string{
		"seed-covers-less": {`"abi": [`, `"abi": [{"type": "event", "name": "Sold", "inputs": []},`},
		"seed-covers-more": {`"event", "name": "Planted"`, `"function", "name": "Planted"`},
	} {
		f.run(t, reason, func(a app) {
			source := strings.Replace(string(must(os.ReadFile(f.folded.Source))), change[0], change[1], 1)
			seed := options{"locations": "/own/site/" + entry.Body}
			got := a.start(options{"source": json.RawMessage(source), "seed": seed})
			a.expect(got.Seed, "not-installed "+reason+", after "+reason)
			a.expect(got.Publication, "refused stream-mismatch")
			a.expect(got.Bundle, "loaded")
			if got.Events != 0 {
				a.t.Errorf("%d events were saved", got.Events)
			}
		})
	}
}

// testPage is a short visit. The page's own tests need Chromium's keyboard and mouse.
func (f firstVisits) testPage(t *testing.T) {
	needs.LongRun(t)
	tab := f.browser.Open(t, f.host)
	tab.Await("#rows", "1–10 of "+strconv.Itoa(len(f.sound.Rows["player"])))
	tab.Await("#app", "finality: 12")
	browser.Call[any](tab, `() => document.querySelector('#check button').click()`)
	tab.Await("#check", "2 of 2 match")
}
