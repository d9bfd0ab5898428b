//go:build unix

package bench

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/testkit/browser"
	"github.com/efgit/efgit/internal/testkit/dbgen"
	"github.com/efgit/efgit/internal/tool/statichost"
	"github.com/efgit/efgit/produce"
	"github.com/efgit/efgit/testrepos/mkdb"
)

// eachSize runs a benchmark on a small state, to try it, and on the one that the targets are for.
// In an hour one row in a thousand changes.
func eachSize(b *testing.B, run func(*testing.B, dbgen.Synthetic, dbgen.Hour, target)) {
	for _, rows := range []int{20_000, 500_000} {
		b.Run(fmt.Sprint(rows, "-rows"), func(b *testing.B) {
			db := dbgen.Synthetic{Path: dbgen.Copy(b, mkdb.Synthetic(b, rows, 0)), Rows: rows}
			defer b.ReportMetric(0, "ns/op")
			run(b, db, dbgen.Hour{Rows: rows / 1000}, func(unit string, got, limit float64) {
				b.ReportMetric(got, unit)
				if rows == 500_000 {
					atMost(b, unit, got, limit)
				}
			})
		})
	}
}

// A target reports a figure that has a limit.
type target func(unit string, got, limit float64)

// BenchmarkPatchShare times the making of an hour's patch, inside a publication to a local repository.
func BenchmarkPatchShare(b *testing.B) {
	eachSize(b, func(b *testing.B, db dbgen.Synthetic, hour dbgen.Hour, want target) {
		repo := emptyRepository(b)
		timePublication(b, db, repo)
		var shares, times []float64
		for b.Loop() {
			advance(b, db, hour)
			whole, patch := timePublication(b, db, repo)
			if patch == 0 {
				b.Fatal("no patch was made")
			}
			shares, times = append(shares, 100*patch/(whole-patch)), append(times, 1000*patch)
		}
		b.ReportMetric(middleOf(times), "patch-ms")
		want("added-%", middleOf(shares), 5)
	})
}

// timePublication returns seconds.
func timePublication(b *testing.B, synthetic dbgen.Synthetic, repo string) (whole, patch float64) {
	start := time.Now()
	db, err := produce.Open(b.Context(), synthetic.Path)
	succeed(b, err)
	defer db.Close()
	plan, err := db.Plan(b.Context(), produce.Options{})
	succeed(b, err)
	defer plan.Close()
	branch, err := gitlayout.Open(b.Context(), gitlayout.Options{Repo: repo})
	succeed(b, err)
	defer branch.Close()

	offer := plan.Offer()
	makePatch := offer.Snapshots[0].Patch
	offer.Snapshots[0].Patch = func(ctx context.Context, from, to index.Entry) (index.File, error) {
		start := time.Now()
		defer func() { patch += time.Since(start).Seconds() }()
		return makePatch(ctx, from, to)
	}
	_, err = branch.Publish(b.Context(), offer, gitlayout.PublishOptions{})
	succeed(b, err)
	return time.Since(start).Seconds(), patch
}

// BenchmarkReturningTab publishes 36 hours with a steady floor, which is long enough for an overlay to be merged.
// In Chromium one tab comes back every hour, and another after a day. Give it -benchtime 1x.
func BenchmarkReturningTab(b *testing.B) {
	eachSize(b, func(b *testing.B, db dbgen.Synthetic, hour dbgen.Hour, want target) {
		reachPeriod(b, db, hour)
		s := newFollowedSite(b, db)
		s.publish("bodies")
		_, bare := s.manifest()
		install := min(s.follow("hourly").Seconds, s.follow("daily").Seconds)
		fresh := s.timeReads()

		var seconds []float64
		var pushed, patchBytes, dayBytes float64
		for hours := 1; hours <= 36; hours++ {
			advance(b, db, hour)
			s.publish("bodies/*/patch-*")
			visit := s.follow("hourly")
			if visit.Changed != hour.Rows {
				b.Fatalf("in hour %d the tab learned of %d changed rows", hours, visit.Changed)
			}
			seconds, patchBytes = append(seconds, visit.Seconds), max(patchBytes, visit.Bytes)
			pushed = max(pushed, float64(s.up.Load()))
			if hours == 24 {
				day := s.follow("daily")
				dayBytes = day.Bytes
				b.ReportMetric(day.Seconds, "day-s")
				patched := s.timeReads()
				want("get-x-fresh", middleOf(patched.GetMs)/middleOf(fresh.GetMs), 1.5)
				want("scan-x-fresh", patched.ScanS/fresh.ScanS, 1.5)
			}
		}

		// A site that has run for a week lists 168 patches, and each takes as much of the manifest as these do.
		plain, zipped := s.manifest()
		manifest := bare + (zipped-bare)*168/36
		b.ReportMetric(manifest/1e3, "manifest-gzip-kB")
		b.ReportMetric(plain*168/36/1e3, "manifest-plain-kB")
		want("hour-kB", (patchBytes+manifest)/1e3, 50)
		want("day-kB", (dayBytes+manifest)/1e3, 1000)
		want("push-kB", pushed/1e3, 100)
		want("idle-requests", float64(s.follow("hourly").Requests), 1)

		var total float64
		for _, s := range seconds {
			total += s
		}
		b.ReportMetric(install, "install-s")
		want("hour-%-of-install", 100*middleOf(seconds)/install, 2)
		b.ReportMetric(100*total/36/install, "mean-%-of-install")
		b.ReportMetric(100*slices.Max(seconds)/install, "merge-%-of-install")
	})
}

// A followedSite is a steady site whose files are also served to a browser.
type followedSite struct {
	steadySite
	b         *testing.B
	db        dbgen.Synthetic
	repo, dir string
	tab       browser.Tab
}

func newFollowedSite(b *testing.B, db dbgen.Synthetic) followedSite {
	url, server := serveCopy(b, emptyRepository(b))
	s := followedSite{
		b:    b,
		db:   db,
		repo: filepath.Join(server.Root, "site.git"),
		dir:  b.TempDir(),
		tab:  browser.Chromium(b).Open(b, "about:blank"),
	}
	s.steadySite = steadySite{url: url, up: &server.Up, down: &server.Down}
	succeed(b, os.CopyFS(filepath.Join(s.dir, "reader"), os.DirFS("../web/reader")))
	bundle, err := os.ReadFile(db.Path + ".js")
	succeed(b, err)
	succeed(b, os.WriteFile(filepath.Join(s.dir, "processor.js"), bundle, 0o600))
	succeed(b, os.WriteFile(filepath.Join(s.dir, "index.html"), []byte("<!doctype html>"), 0o600))
	host := httptest.NewServer(statichost.Dir(s.dir).Host())
	b.Cleanup(host.Close)
	s.tab.Visit(host.URL)
	return s
}

// publish serves the manifest and only some bodies, so that a tab fails if it asks for another.
func (s followedSite) publish(bodies string) {
	measure(s.b, s.steadySite.publish(s.b, s.db))
	measure(s.b, exec.Command("git", "--git-dir", s.repo, "--work-tree", s.dir,
		"restore", "--source", "gh-pages", "--overlay", "--", index.ManifestsDir, bodies))
}

// manifest returns the manifest's size, as it is and as GitHub Pages sends text.
func (s followedSite) manifest() (plain, zipped float64) {
	files, err := filepath.Glob(filepath.Join(s.dir, index.ManifestPath("*")))
	succeed(s.b, err)
	text, err := os.ReadFile(files[0])
	succeed(s.b, err)
	var out bytes.Buffer
	zip := gzip.NewWriter(&out)
	_, _ = zip.Write(text) // a buffer takes all
	succeed(s.b, zip.Close())
	return float64(len(text)), float64(out.Len())
}

// A visit's time is from its first request for a body, and its bytes are those of the bodies.
type visit struct {
	Seconds, Bytes    float64
	Requests, Changed int
}

func (s followedSite) follow(database string) visit {
	return browser.Call[visit](s.tab, timeVisit, database, json.RawMessage(dbgen.Source))
}

const timeVisit = `async (database, source) => {
	const {IndexedDBStore, start} = await import('/reader/index.js');
	const store = await IndexedDBStore.open(database === 'hourly' ? 'bench' : database);
	let began, bytes = 0, requests = 0;
	const counting = async (location, init) => {
		const isBody = location.includes('/bodies/');
		if (isBody) began ??= performance.now();
		if (location !== '/processor.js') requests++;
		const response = await fetch(location, {...init, cache: 'no-store'});
		if (isBody) bytes += Number(response.headers.get('Content-Length'));
		return response;
	};
	const app = {locations: '/publication.json', bundle: '/processor.js', source, streamConfig: {finality: 12}};
	const {status} = await start({...app, store, follow: true, fetch: counting}).done;
	const seconds = began ? (performance.now() - began) / 1000 : 0;
	store.close();
	const {snapshot} = status;
	if (snapshot.status === 'not-bootstrapped' || snapshot.attempts?.length || (began && !bytes)) {
		throw new Error(JSON.stringify(status));
	}
	return {seconds, bytes, requests, changed: snapshot.changes?.rows.length ?? 0};
}`

type reads struct {
	GetMs   []float64
	ScanS   float64
	Scanned int
}

func (s followedSite) timeReads() reads {
	timed := browser.Call[reads](s.tab, timeReads, s.db.Rows)
	if timed.Scanned != s.db.Rows {
		s.b.Fatalf("scanned %d rows", timed.Scanned)
	}
	return timed
}
