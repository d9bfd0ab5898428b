package web_test

import (
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/dustin/go-humanize"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/testkit/browser"
)

func testProductionsPage(t *testing.T, tab browser.Tab) {
	runAll(t, tab, map[string]func(*testing.T, browser.Tab, *pages){
		"a rollback":                       testRollback,
		"open over a publish and a prune":  testLeftOpen,
		"answers that a publish outdates":  testOutdatedAnswers,
		"a download that fails or hangs":   testBadDownload,
		"Cancel while the ledger is read":  testCancelledRefresh,
		"a host that stays silent":         testTimeout,
		"a damaged bundle or a null entry": testHashFaults,
		"an entry that is not its body's":  testEntryFaults,
		"a build that is withdrawn":        testWithdrawnBuild,
		"the lines to paste":               testSnippet,
	})
}

// rolledBack publishes an old generation, and a new one whose last two snapshots it rolls back past the old one's time.
func rolledBack(p *pages) database {
	good := p.publish(p.fold("main", 2, 1), "main")
	p.publish(p.fold("main", 1, 2), "v1")
	p.publish(p.fold("main", 2, 3))
	current := p.fold("main", 2, 7)
	p.publish(current)
	p.rollBack(current.Generation, good.Commit, "a node lost logs")
	return current
}

func testRollback(t *testing.T, tab browser.Tab, p *pages) {
	current := rolledBack(p)
	name := format.Short(current.Generation) + " main"
	tab.Visit(p.url + "/")
	tab.Await("#generations .choice:has(:checked)", name+" latest held")
	tab.Await("#timeline .warning", name+" was rolled back", "to cut 1,001,788", "is held", "a node lost logs")
	tab.Await("#timeline", "4 publications, 2 withdrawn, 1 rollback")
	browser.Call[any](tab, `() => { document.querySelector('#timeline details').open = true }`)
	withdrawn := humanize.Comma(current.Cut) + " withdrawn"
	tab.Await("#timeline tbody", withdrawn, "1,001,788 rolled back", "1,001,788 published")

	p.release(current.Generation)
	tab.Visit(p.url + "/")
	tab.Await("#timeline", "hold released", "2 withdrawn, 1 rollback")
	tab.Await("#generations .choice:has(:checked)", name+" latest")
	wantWithout(t, tab, "#generations, #timeline", "held")
}

func testLeftOpen(t *testing.T, tab browser.Tab, p *pages) {
	first := p.publish(p.fold("main", 1, 3))
	tab.Visit(p.url + "/")
	tab.Await("#rows", "1–9 of 9")

	later, next := p.fold("main", 1, 7), p.fold("main", 2, 7)
	p.publish(later)
	p.answer(first.Snapshots[0].Entry.Body, http.NotFound) // as after a prune
	press(tab, "#check", "Check hashes")
	tab.Await("#check", "1 of 1 match")
	press(tab, "#news", "Show")
	tab.Await("#rows .warning", "no longer the published ones", humanize.Comma(later.Cut))
	press(tab, "#rows", "Read that snapshot")
	tab.Await("#rows", "to "+humanize.Comma(later.Cut), "1–10 of")

	p.publish(next)
	drop(tab, next.Bundle)
	tab.Await("#build", "has an entry")
	press(tab, "#news", "Show")
	tab.Await("#generations", format.Short(next.Generation)+" latest")

	tab.Await(".masthead", "16 hours ago")
	const advanceClock = `(ahead) => { const now = Date.now; Date.now = () => now() + ahead }`
	browser.Call[any](tab, advanceClock, (5 * time.Hour).Milliseconds())
	comeBack(tab)
	tab.Await(".masthead", "21 hours ago")

	p.answer(index.FileName, http.NotFound)
	comeBack(tab)
	tab.Await("main", "this page may be out of date")
	wantWithout(t, tab, "#generations", "missing")
}

func testOutdatedAnswers(t *testing.T, tab browser.Tab, p *pages) {
	p.publish(p.fold("main", 1, 3))
	next := p.fold("main", 2, 3)
	tab.Visit(p.url + "/")
	press(tab, "#check", "Check hashes")
	drop(tab, next.Bundle)
	tab.Await("#check, #build", "1 of 1 match", "has no entry")

	p.publish(next)
	comeBack(tab)
	tab.Await("#build", "has an entry")
	tab.Await("#check", "The site has changed")
	wantWithout(t, tab, "#check", "1 of 1 match")
}

func hang(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

func textOf(content string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, content) }
}

func testBadDownload(_ *testing.T, tab browser.Tab, p *pages) {
	p.publish(p.fold("main", 1, 3))
	p.answer(index.FileName, http.NotFound)
	tab.Visit(p.url + "/")
	tab.Await("main", "publication.json cannot be read", "404")
	p.answer(".gz", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) })
	press(tab, "main", "Retry")
	tab.Await("#rows", "This snapshot cannot be read", "502")

	p.answer(".gz", hang)
	press(tab, "#rows", "Retry")
	press(tab, "#rows", "Cancel")
	tab.Await("#rows", "Cancelled")
	press(tab, "#check", "Check hashes")
	press(tab, "#check", "Cancel")
	tab.Await("#check", "Cancelled")

	p.answer("", nil)
	press(tab, "#rows", "Start again")
	tab.Await("#rows", "1–9 of 9")
	press(tab, "#check", "Check hashes")
	tab.Await("#check", "1 of 1 match")
}

// The page can do without a ledger, and must not take a cancelled request for one that failed.
func testCancelledRefresh(t *testing.T, tab browser.Tab, p *pages) {
	p.publish(p.fold("main", 1, 3))
	p.answer(".gz", http.NotFound)
	tab.Visit(p.url + "/")
	tab.Await("#rows", "This snapshot cannot be read")

	// The ledger's request ends only when it is cancelled, and by then the index has been read.
	const holdLedger = `() => {
		const {fetch} = globalThis;
		globalThis.indexRead = new Promise((resolve) => {
			globalThis.fetch = (location, init) => {
				const ended = (then) => init.signal.addEventListener('abort', then);
				if (location.endsWith('efgit.json')) return new Promise((_, reject) => ended(reject));
				if (location.includes('publication.json')) ended(resolve);
				return fetch(location, init);
			};
		});
	}`
	browser.Call[any](tab, holdLedger)
	press(tab, "#rows", "Retry")
	browser.Call[any](tab, `() => indexRead`)
	press(tab, "#rows", "Cancel")
	wantWithout(t, tab, "main", "efgit.json cannot be read")
	if shown := tab.Text("#rows"); !strings.Contains(shown, "Cancelled") {
		t.Errorf("after Cancel the rows show %q", shown)
	}
}

func testTimeout(_ *testing.T, tab browser.Tab, p *pages) {
	p.publish(p.fold("main", 1, 3))
	impatient := strings.Replace(string(must(os.ReadFile("page/network.js"))), "30_000", "3000", 1)
	p.interceptWith(func(w http.ResponseWriter, r *http.Request) bool {
		switch {
		case strings.HasSuffix(r.URL.Path, "/network.js"):
			w.Header().Set("Content-Type", "text/javascript")
			fmt.Fprint(w, impatient)
		case strings.HasSuffix(r.URL.Path, ".gz") && r.Method == http.MethodGet:
			hang(w, r)
		default:
			return false
		}
		return true
	})
	tab.Visit(p.url + "/")
	tab.Await("#rows", "no answer for 3000 ms", "Retry")
}

func testHashFaults(t *testing.T, tab browser.Tab, p *pages) {
	p.job.Input.Options.WithBundle, p.job.Input.Options.FloorEvery = true, 30*24*time.Hour
	published := p.publish(p.fold("main", 1, 3))
	body, bundle := published.Snapshots[0].Entry.Body, published.Bundles[0].Path
	if !index.IsSteady(body) {
		t.Fatalf("%s is not a steady name", body)
	}
	tab.Visit(p.url + "/")
	tab.Await("#rows", "1–9 of 9")
	press(tab, "#check", "Check hashes")
	tab.Await("#check", "2 of 2 match")

	p.answer(bundle, textOf("damaged"))
	press(tab, "#check", "Check hashes")
	tab.Await("#check", "1 of 2 match", bundle+": integrity-mismatch")

	p.answer(body, http.NotFound)
	press(tab, "#check", "Retry")
	tab.Await("#check", "1 of 2 match", body+": unreachable")

	withNull := strings.Replace(p.file(index.FileName), `"snapshots": {`, `"snapshots": {"abc": null,`, 1)
	p.answer(index.FileName, textOf(withNull))
	press(tab, "#check", "Retry")
	tab.Await("#check", "2 of 3 match", `publication.json: snapshots["abc"] is not an object`)
}

func testEntryFaults(_ *testing.T, tab browser.Tab, p *pages) {
	p.job.Input.Options.Seed = true
	p.publish(p.fold("main", 1, 3))
	sound := p.file(index.FileName)
	tab.Visit(p.url + "/")
	press(tab, "#check", "Check hashes")
	tab.Await("#check", "2 of 2 match")

	for _, fault := range []struct{ pattern, replacement, want string }{
		{`"cut": \d+`, `"cut": 7`, "the entry has 7 as cut, and its body has 1005388"},
		{`"floor": \d+`, `"floor": 7`, "the entry has 7 as floor"},
		{`"events": \d+`, `"events": 7`, "the entry has 7 as events"},
		{`"toBlock": \d+`, `"toBlock": 7`, "the entry has 7 as coverage.toBlock"},
		{`"timestamp": \d+`, `"timestamp": 7`, "the entry has 7 as takenAt.timestamp"},
		{`"takenAt": \{[^}]*\},`, ``, "the entry has no valid takenAt.hash, takenAt.number"},
		{`/state-\w{4}`, `/state-0000`, "its body is named as sha256:0000"},
	} {
		p.answer(index.FileName, textOf(regexp.MustCompile(fault.pattern).ReplaceAllString(sound, fault.replacement)))
		browser.Call[any](tab, `() => document.querySelector('#check button').click()`)
		tab.Await("#check", "1 of 2 match", fault.want)
	}

	// The rows would claim to be those of a block that the body does not reach.
	p.answer(index.FileName, textOf(regexp.MustCompile(`"cut": `).ReplaceAllString(sound, `"cut": 9`)))
	tab.Do(chromedp.Reload())
	tab.Await("#rows", "This snapshot cannot be read", "entry-mismatch")
}

func testWithdrawnBuild(t *testing.T, tab browser.Tab, p *pages) {
	good := p.publish(p.fold("main", 1, 1))
	db := p.fold("main", 1, 3)
	p.publish(db)
	withdrawnIndex := p.file(index.FileName)
	p.rollBack(db.Generation, good.Commit, "")
	tab.Visit(p.url + "/")
	tab.Await("#generations", "held")
	drop(tab, db.Bundle)
	tab.Await("#build .tag.good", "has an entry")

	p.answer("efgit-withdrawn.json", http.NotFound)
	comeBack(tab)
	tab.Await("#build .tag.bad", "may be withdrawn")

	p.answer(index.FileName, textOf(withdrawnIndex)) // as when another tool has put it back
	comeBack(tab)
	tab.Await("#build", "has withdrawn it as wrong")
	wantWithout(t, tab, "#build", "has an entry")
	press(tab, "#check", "Check hashes")
	tab.Await("#check", "0 of 1 match", "withdrawn as wrong")
}

func testSnippet(t *testing.T, tab browser.Tab, p *pages) {
	db := p.fold("main", 1, 3)
	p.publish(db)
	tab.Visit(p.url + "/")
	tab.Await("#app", "finality: 12")
	if got := runSnippet(tab, p, db); got != "ready, 1 entry of this stream" {
		t.Errorf("the lines give %q", got)
	}

	// With no snapshot to read the finality from, the lines leave it to the app.
	p.answer(".gz", http.NotFound)
	tab.Visit(p.url + "/")
	tab.Await("#rows", "This snapshot cannot be read")
	if got := runSnippet(tab, p, db); got != "stream-mismatch, 0 entry of this stream" {
		t.Errorf("the lines with no finality give %q", got)
	}
}

// runSnippet runs the lines for both libraries, with their imports resolved as a bundler would.
func runSnippet(tab browser.Tab, p *pages, db database) string {
	const readersURL = `() => new URL('../reader/', document.querySelector('script').src).href`
	reader := browser.Call[string](tab, readersURL)
	bundler := strings.NewReplacer(
		"'efgit'", "'"+reader+"index.js'",
		"'efgit/etherfold'", "'"+reader+"etherfold.js'",
		"import bundle from './processor.bundle?url&no-inline'", "const bundle = '/processor.js'",
		"import source from './source.json'", "const source = "+string(must(os.ReadFile(db.Source))),
	)
	const lines = `(library) => {
		document.querySelector('#app [value="' + library + '"]').click();
		return document.querySelector('#app code').textContent;
	}`
	forEfgit := bundler.Replace(browser.Call[string](tab, lines, "efgit"))
	forEtherfold := bundler.Replace(browser.Call[string](tab, lines, "@etherfold/browser"))

	p.answer("/processor.js", textOf(string(must(os.ReadFile(db.Bundle)))))
	tab.Visit(p.url + "/publication.json") // it has no policy that forbids a script
	const run = `async (forEfgit, forEtherfold) => {
		const load = (text) => import(URL.createObjectURL(new Blob([text], {type: 'text/javascript'})));
		const {state} = await load(forEfgit);
		const {failure} = await new Promise((resolve) => state.subscribe((view) => (view.ready || view.failure) && resolve(view)));
		state.stop();
		const {publication} = (await load(forEtherfold)).site;
		const {snapshots} = await (await publication.fetch(publication.locations[0])).json();
		return (failure?.reason ?? 'ready') + ', ' + Object.values(snapshots).filter(({body}) => body).length + ' entry of this stream';
	}`
	return browser.Call[string](tab, run, forEfgit, forEtherfold)
}
