package verify_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/verify"
)

func faultsOf(t *testing.T, site verify.Site, limits format.Limits) string {
	t.Helper()
	var reasons []string
	for _, f := range must(verify.Publication(t.Context(), site, verify.Options{Limits: limits, StoredBundles: true}))(t).Faults {
		reasons = append(reasons, f.Reason)
	}
	return strings.Join(reasons, " ")
}

func TestEveryFaultIsReported(t *testing.T) {
	entry := func(change func(*index.Snapshot)) func(*game) {
		return func(g *game) { g.edit(func(e *index.Snapshot, _ *index.Seed) { change(e) }) }
	}
	rewrite := func(kind index.Kind, old, replacement string) func(*game) {
		return func(g *game) { g.rewrite(kind, old, replacement) }
	}
	tinyValues := "[" + strings.Repeat("0,", 600_000) + "0]"
	wideDeclaration := `{"declare":"` + strings.Repeat("a", 1<<20) + `","id":["id"],"fields":[]}` + "\n"
	for name, c := range map[string]struct {
		damage func(*game)
		want   string
	}{
		"nothing":           {func(*game) {}, ""},
		"a body not zipped": {func(g *game) { g.write(g.entry().Body, []byte(g.document(g.entry().Body))) }, ""},
		"no index":          {func(g *game) { check(g, os.Remove(filepath.Join(g.dir, index.FileName))) }, "index-missing"},
		"a broken index":    {func(g *game) { g.write(index.FileName, []byte("{")) }, "unreadable-index"},
		"an entry of null":  {func(g *game) { g.write(index.FileName, []byte(`{"format":1,"snapshots":{"a":null}}`)) }, "malformed-entry"},
		"both bodies gone": {func(g *game) {
			check(g, os.Remove(filepath.Join(g.dir, g.entry().Body)))
			check(g, os.Remove(filepath.Join(g.dir, g.seed().Body)))
		}, "body-missing body-missing"},
		"truncated gzip": {func(g *game) { g.write(g.entry().Body, gzipped(g.document(g.entry().Body))[:900]) }, "unreadable-format"},
		"gzipped twice": {func(g *game) {
			g.write(g.entry().Body, gzipped(string(gzipped(g.document(g.entry().Body)))))
		}, "hash-mismatch unreadable-format"},
		"two gzip members": {func(g *game) {
			for _, body := range []string{g.entry().Body, g.seed().Body} {
				text := g.document(body)
				g.write(body, append(gzipped(text[:100]), gzipped(text[100:])...))
			}
		}, "unreadable-format unreadable-format"},
		"padding after gzip": {func(g *game) {
			g.write(g.entry().Body, append(gzipped(g.document(g.entry().Body)), 0))
		}, "unreadable-format"},
		"an index of tiny values": {func(g *game) {
			g.write(index.FileName, []byte(`{"format":1,"snapshots":{},"more":`+tinyValues+"}"))
		}, "too-large"},
		"a row of tiny values":    {rewrite(index.StateBody, `{"entity":"plot"}`, tinyValues), "too-large"},
		"a cursor of tiny values": {rewrite(index.StateBody, `\"context\"`, `\"x\":`+tinyValues+`,\"context\"`), "too-large"},
		"an event of tiny values": {rewrite(index.SeedBody, `"removed":false`, `"x":`+tinyValues), "too-large"},
		"a seed's endless head":   {rewrite(index.SeedBody, `"kind"`, `"x":"`+strings.Repeat("a", 5<<20)+`","kind"`), "too-large"},
		"endless malformed entries": {func(g *game) {
			ix := index.New()
			for i := range 2000 {
				ix.SetSnapshot(strconv.Itoa(i), index.Snapshot{})
			}
			g.write(index.FileName, bytes.ReplaceAll(ix.Bytes(), []byte(`"cut"`), []byte(`"cat"`)))
		}, "malformed-entry"},
		"endless declarations": {
			rewrite(index.StateBody, `{"declare"`, strings.Repeat(wideDeclaration, 5)+`{"declare"`), "too-large",
		},
		"the last line gone": {func(g *game) {
			text := g.document(g.entry().Body)
			g.write(g.entry().Body, gzipped(text[:strings.LastIndex(text[:len(text)-1], "\n")+1]))
		}, "hash-mismatch"},
		"a tampered bundle": {func(g *game) { g.write(index.BundleBody.Name(g.Processor), []byte("0")) }, "hash-mismatch"},
		"cut, floor and block": {
			entry(func(e *index.Snapshot) { e.Cut++; e.Floor--; e.TakenAt.Hash = "0x" }),
			"entry-mismatch entry-mismatch entry-mismatch",
		},
		"another stream":  {entry(func(e *index.Snapshot) { e.Stream = strings.Repeat("0", 32) }), "entry-mismatch"},
		"another savedAt": {entry(func(e *index.Snapshot) { e.SavedAt = "2020-01-01T00:00:00.000Z" }), ""},
		"a seed's entry": {func(g *game) {
			g.edit(func(_ *index.Snapshot, s *index.Seed) { s.Events++; s.Coverage.ToBlock++ })
		}, "entry-mismatch entry-mismatch"},
		"a value of no enum":  {rewrite(index.StateBody, `,"wheat",1`, `,"rye",1`), "invalid-snapshot"},
		"text as a number":    {rewrite(index.StateBody, `0000",0]`, `0000","none"]`), "wrong-type"},
		"another declaration": {rewrite(index.StateBody, `"averageYield"`, `"meanYield"`), "declaration-mismatch"},
		"a retraction":        {rewrite(index.SeedBody, `"removed":false`, `"removed":true`), "incoherent"},
		"a shallow seed": {
			rewrite(index.SeedBody, `"chainHeadAtCapture":1001800`, `"chainHeadAtCapture":1001799`),
			"inside-reorg-window",
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := publishGame(t, 1)
			c.damage(g)
			if got := faultsOf(t, g.site(), format.Limits{}); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestAFaultIsNoFailureWhenNoBundleIsLookedFor(t *testing.T) {
	g := publishGame(t, 1)
	g.rewrite(index.StateBody, `,"wheat",1`, `,"rye",1`)
	if faults := must(verify.Publication(t.Context(), g.site(), verify.Options{}))(t).Faults; len(faults) != 1 {
		t.Errorf("got %v", faults)
	}
}

func TestInputPastALimitIsAFault(t *testing.T) {
	site := publishGame(t, 1).site()
	for limits, want := range map[format.Limits]string{
		{Index: 100}: "too-large", {Depth: 2}: "too-large", {Line: 100}: "too-large too-large", {Inflated: 2000}: "too-large too-large",
	} {
		if got := faultsOf(t, site, limits); got != want {
			t.Errorf("%+v: got %q, want %q", limits, got, want)
		}
	}
}

func TestABodyCannotLeadOutOfTheRoot(t *testing.T) {
	g := publishGame(t, 1)
	name := g.entry().Body
	outside := filepath.Join(filepath.Dir(g.dir), name)
	check(t, os.Rename(filepath.Join(g.dir, name), outside))
	paths := []string{
		"../" + name,
		"%2e%2e/" + name,
		`..\` + name,
		filepath.ToSlash(outside),
		"file://" + filepath.ToSlash(outside),
	}
	if os.Symlink("..", filepath.Join(g.dir, "link")) == nil {
		paths = append(paths, "link/"+name)
	}
	served := must(verify.Fetcher{}.Site(serveDir(t, g.dir, nil), ""))(t)
	for _, path := range paths {
		g.edit(func(e *index.Snapshot, _ *index.Seed) { e.Body = path })
		if got := faultsOf(t, g.site(), format.Limits{}); got != "body-missing" {
			t.Errorf("%s in a directory: got %q", path, got)
		}
		if got := faultsOf(t, served, format.Limits{}); strings.HasPrefix(path, "file:") && got != "body-missing" {
			t.Errorf("%s on a host: got %q", path, got)
		}
	}
}
