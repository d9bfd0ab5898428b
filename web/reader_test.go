package web_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/statichost"
	"github.com/efgit/efgit/internal/testkit/chromium"
	"github.com/efgit/efgit/testrepos"
)

type options = map[string]any

// A step is one part of a status.
type step struct {
	Status, Reason, From string
	Attempts             []struct{ Reason string }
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
	Publication, Bundle, Seed, Snapshot step
	Rows                                map[string][]string
	Events                              int64
	Installed                           *struct{ ContentHash string }
}

// An app is a page on an origin of its own, and so with its own IndexedDB, beside a published game.
type app struct {
	t      *testing.T
	tab    chromium.Tab
	site   *site
	folded testrepos.Folded
	good   string // the index of a sound mirror, on another origin
}

func (a app) open(t *testing.T, policy string) app {
	a.t, a.tab = t, a.tab.In(t)
	mux := http.NewServeMux()
	mux.Handle("/", statichost.Dir(".").Host())
	mux.Handle("/own/", http.StripPrefix("/own", statichost.Dir(filepath.Dir(a.site.dir)).Host()))
	mux.HandleFunc("/{$}", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Security-Policy", policy)
		_, _ = io.WriteString(w, "<!doctype html>")
	})
	a.tab.Visit(serve(t, mux))
	return a
}

func (a app) source() json.RawMessage { return must(os.ReadFile(a.folded.Source)) }

func (a app) call(function string, changes options) outcome {
	a.t.Helper()
	all := options{
		"locations":    a.good,
		"bundle":       "/own/game.v1.js",
		"source":       a.source(),
		"streamConfig": options{"finality": 12},
	}
	maps.Copy(all, changes)
	return chromium.Call[outcome](
		a.tab,
		`async (name, options) => (await import('/test/app.js'))[name](options)`,
		function,
		all,
	)
}

func (a app) start(changes options) outcome { return a.call("run", changes) }

func (a app) expect(got step, want string) {
	a.t.Helper()
	if got.String() != want {
		a.t.Errorf("got %q, want %q", got, want)
	}
}

// mirror returns the index of a host that answers for each body as it is told to.
func (a app) mirror(answer func(w http.ResponseWriter, body []byte)) string {
	host := statichost.Dir(a.site.dir).Host()
	return serve(a.t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasSuffix(r.URL.Path, ".gz") {
			host.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Access-Control-Allow-Origin", "*")
		answer(w, a.site.read(r.URL.Path))
	})) + "/" + index.FileName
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

func TestReaderInChromium(t *testing.T) {
	t.Parallel()
	a := app{tab: chromium.Launch(t), site: newSite(t)}
	a.site.game.Stream, a.site.options.Seed = true, true
	a.site.keepHistory()
	var published *index.Result
	a.folded, published = a.site.play(26)
	a.good = serve(t, statichost.Dir(a.site.dir).Host()) + "/" + index.FileName

	sound := a.open(t, "").start(options{"locations": "/own/site/publication.json"})
	if sound.Installed == nil || sound.Installed.ContentHash != published.Snapshots[0].Entry.ContentHash ||
		len(sound.Rows["crop"]) != 3 {
		t.Fatalf("from its own origin: %+v", sound)
	}
	started := func(a app, got outcome, want string) {
		a.t.Helper()
		a.expect(got.Snapshot, want)
		if !reflect.DeepEqual(got.Rows, sound.Rows) || !reflect.DeepEqual(got.Installed, sound.Installed) {
			a.t.Errorf("the store holds %v %v", got.Installed, got.Rows)
		}
	}
	run := func(name string, test func(a app)) { t.Run(name, func(t *testing.T) { test(a.open(t, "")) }) }

	run("another origin, and a second visit", func(a app) {
		started(a, a.start(nil), "bootstrapped")
		started(a, a.start(nil), "kept-local")
	})
	run("another origin without CORS", func(a app) {
		closed := serve(a.t, http.FileServer(http.Dir(a.site.dir))) + "/" + index.FileName
		a.expect(a.start(options{"locations": closed}).Publication, "refused unreachable, after unreachable")
	})
	run("in a worker", func(a app) { started(a, a.call("runInWorker", nil), "bootstrapped") })
	run("a dead first mirror", func(a app) {
		dead := serve(a.t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
		got := a.start(options{"locations": []string{dead + "/" + index.FileName, a.good}})
		a.expect(got.Publication, "found, after unreachable")
		started(a, got, "bootstrapped")
	})
	run("Content-Encoding gzip", func(a app) {
		got := a.start(options{"seed": true, "locations": a.mirror(func(w http.ResponseWriter, body []byte) {
			w.Header().Set("Content-Encoding", "gzip")
			_, _ = w.Write(body)
		})})
		started(a, got, "bootstrapped")
		a.expect(got.Seed, "installed")
	})

	for name, bad := range map[string]struct {
		reason string
		answer func(w http.ResponseWriter, body []byte)
	}{
		"a missing body":   {"unreachable", func(w http.ResponseWriter, _ []byte) { w.WriteHeader(http.StatusNotFound) }},
		"a truncated body": {"unreadable-format", func(w http.ResponseWriter, body []byte) { _, _ = w.Write(body[:len(body)-200]) }},
		"a tampered body":  {"integrity-mismatch", func(w http.ResponseWriter, body []byte) { _, _ = w.Write(tampered(body)) }},
		"a dropped connection": {"unreachable", func(w http.ResponseWriter, body []byte) {
			w.Header().Set("Content-Length", strconv.Itoa(len(body)))
			_, _ = w.Write(body[:len(body)/2])
		}},
	} {
		run(name, func(a app) {
			mirror, refused := a.mirror(bad.answer), "not-bootstrapped "+bad.reason+", after "+bad.reason
			got := a.start(options{"locations": mirror})
			a.expect(got.Snapshot, refused)
			if got.Installed != nil || len(got.Rows["player"]) > 0 {
				a.t.Errorf("the store holds %v %v", got.Installed, got.Rows)
			}
			started(a, a.start(options{"locations": []string{mirror, a.good}}), "bootstrapped, after "+bad.reason)
			started(a, a.start(options{"locations": mirror, "replaceLocal": true}), refused)
		})
	}

	run("a wrong bundle", func(a app) {
		a.site.write("other.js", append(must(os.ReadFile(a.folded.Bundle)), '\n'))
		got := a.start(options{"bundle": "/own/site/other.js"})
		a.expect(got.Publication, "refused no-entry")
		a.expect(got.Snapshot, "not-bootstrapped no-locations")
	})
	for policy, want := range map[string]string{"script-src 'self' blob:": "loaded", "script-src 'self'": "refused forbidden-by-policy"} {
		t.Run(policy, func(t *testing.T) {
			a := a.open(t, policy)
			a.expect(a.start(nil).Bundle, want)
		})
	}

	run("a seed", func(a app) {
		entry := published.Seeds[0].Entry
		if got := a.start(nil); got.Events != 0 {
			a.t.Errorf("%d events were saved unasked", got.Events)
		}
		got := a.start(options{"seed": options{"expectedContentHash": entry.ContentHash, "maxEventsPerBatch": 20}})
		if a.expect(got.Seed, "installed"); got.Events != entry.Events {
			a.t.Errorf("%d events were saved, want %d", got.Events, entry.Events)
		}
		a.expect(a.start(options{"seed": true}).Seed, "not-installed subtree-not-empty")
	})
	for reason, change := range map[string][2]string{
		"seed-covers-less": {`"abi": [`, `"abi": [{"type": "event", "name": "Sold", "inputs": []},`},
		"seed-covers-more": {`"event", "name": "Planted"`, `"function", "name": "Planted"`},
	} {
		run(reason, func(a app) {
			source := json.RawMessage(strings.Replace(string(a.source()), change[0], change[1], 1))
			got := a.start(
				options{"source": source, "seed": options{"locations": "/own/site/" + published.Seeds[0].Entry.Body}},
			)
			a.expect(got.Seed, "not-installed "+reason+", after "+reason)
			a.expect(got.Publication, "refused stream-mismatch")
			if a.expect(got.Bundle, "loaded"); got.Events != 0 {
				a.t.Errorf("%d events were saved", got.Events)
			}
		})
	}

	run("two tabs that install at once", func(a app) {
		got := chromium.Call[[]any](a.tab, `async () => {
			const {IndexedDBStore} = await import('/reader/index.js');
			const [first, second] = [await IndexedDBStore.open('app'), await IndexedDBStore.open('app')];
			for (const [store, by] of [[first, 'first'], [second, 'second']]) {
				await store.begin([]);
				await store.applyBlock({}, Array.from({length: 1500}, (_, i) => ({entity: 'e', id: [by + i], row: {by}})));
			}
			const lost = await first.commit({}).catch((error) => error.message);
			await first.abort();
			await second.commit({});
			return [lost, (await first.rows('e')).length, (await first.get('e', 'second7')).by];
		}`)
		if want := []any{
			"another tab has begun to install into this store",
			1500.0,
			"second",
		}; !reflect.DeepEqual(
			got,
			want,
		) {
			a.t.Errorf("got %v, want %v", got, want)
		}
	})
}
