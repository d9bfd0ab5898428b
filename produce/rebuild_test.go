package produce

import (
	"context"
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/testrepos"
)

// answers returns the rows of some queries as text, with each value's storage class.
func answers(t *testing.T, path string, queries ...string) string {
	t.Helper()
	db := must(Open(t.Context(), path))(t)
	defer db.Close()
	var text strings.Builder
	for _, query := range queries {
		for _, row := range must(db.all(t.Context(), query))(t) {
			for _, v := range row {
				fmt.Fprintf(&text, "%d:%d:%q ", v.Class, v.Int, v.Bytes)
			}
			text.WriteString("\n")
		}
	}
	return text.String()
}

// contents returns a database's schema and all its rows, but for the registry's random revision.
func contents(t *testing.T, path string) string {
	t.Helper()
	queries := []string{
		`SELECT type, name, sql FROM sqlite_master ORDER BY name`,
		`SELECT indexer, canonicalStream, canonicalProcessor, successorStream, successorProcessor,
			predecessorStream, predecessorProcessor FROM _generation_slots`,
	}
	const others = `SELECT name FROM sqlite_master WHERE type = 'table' AND name != '_generation_slots' ORDER BY name`
	for _, table := range must(openTest(t, path).all(t.Context(), others))(t) {
		queries = append(queries, `SELECT * FROM `+quoteName(string(table[0].Bytes))+` ORDER BY 1`)
	}
	return answers(t, path, queries...)
}

func newPath(t *testing.T) string { return filepath.Join(t.TempDir(), "new?#%.db") }

func expectFiles(t *testing.T, beside string, want int) {
	t.Helper()
	if files := must(os.ReadDir(filepath.Dir(beside)))(t); len(files) != want {
		t.Errorf("the folder has %v", files)
	}
}

const (
	makeSuccessor = `UPDATE _generation_slots SET successorStream = canonicalStream, successorProcessor = canonicalProcessor,
		canonicalStream = predecessorStream, canonicalProcessor = predecessorProcessor,
		predecessorStream = NULL, predecessorProcessor = NULL;`
	sameCreation = `UPDATE _generations SET createdAt = 1;`
	// What a newer etherfold, or an operator, may have added.
	additions = `ALTER TABLE _emissions ADD COLUMN note TEXT DEFAULT 'kept';
		CREATE TABLE "odd ""name""" (rowid, b);
		INSERT INTO "odd ""name""" VALUES (1, ''), (1, x''), (NULL, 0.5), (9223372036854775807, CAST(x'c3a90041' AS TEXT));
		CREATE TABLE pairs (k PRIMARY KEY, v) WITHOUT ROWID;
		WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 2500) INSERT INTO pairs SELECT i, i FROM n;
		CREATE TRIGGER once AFTER INSERT ON pairs BEGIN DELETE FROM _meta; END;
		CREATE VIEW few AS SELECT * FROM pairs;
		UPDATE sqlite_sequence SET seq = seq + 1000;`
)

func TestARebuiltDatabaseIsOneThatNeverHadTheOtherGenerations(t *testing.T) {
	fold := func(path string, samples ...testrepos.Sample) string {
		for _, s := range samples {
			s.Path, s.Stream = path, true
			must(s.FoldTo(2))(t)
		}
		execSQL(t, path, makeSuccessor+sameCreation+additions)
		return path
	}
	canonical, successor := testrepos.Sample{Version: 3}, testrepos.Sample{Version: 4, Finality: 20}
	want := contents(t, fold(filepath.Join(t.TempDir(), "want.db"), canonical, successor))
	onOldStream, onSameStream := testrepos.Sample{Finality: 5}, testrepos.Sample{Version: 2}
	old := fold(filepath.Join(t.TempDir(), "old.db"), onOldStream, onSameStream, canonical, successor)
	const unregistered = "0123456789abcdef0123456789abcdef"
	execSQL(t, old, `CREATE TABLE _`+unregistered+`_cursor (a); CREATE TABLE "`+unregistered+`_plot" (a)`)
	execSQL(t, old, `UPDATE _generation_slots
		SET (predecessorStream, predecessorProcessor) = (SELECT stream, processor FROM _generations)`)
	server := httptest.NewServer(testrepos.LibSQL{Path: old})
	defer server.Close()
	for _, url := range []string{old, server.URL} {
		path := newPath(t)
		rebuilt := must(openTest(t, url).Rebuild(t.Context(), path, RebuildOptions{}))(t)
		if contents(t, path) != want {
			t.Errorf("%s: the rebuilt database has other tables or rows", url)
		}
		counts := [4]int{
			len(rebuilt.Generations),
			len(rebuilt.Streams),
			len(rebuilt.DroppedGenerations),
			len(rebuilt.DroppedStreams),
		}
		if counts != [4]int{2, 2, 2, 1} || rebuilt.Bytes != must(os.Stat(path))(t).Size() {
			t.Errorf("%s: got %+v", url, rebuilt)
		}
		const revision, integrity = `SELECT revision FROM _generation_slots`, `PRAGMA integrity_check`
		if answers(t, path, revision) == answers(t, old, revision) ||
			answers(t, path, integrity) != answers(t, old, integrity) {
			t.Errorf("%s: got %s", url, answers(t, path, revision, integrity))
		}
		expectFiles(t, path, 1)
	}
}

func TestEachIndexerIsRebuiltOrTheOneThatIsNamed(t *testing.T) {
	sample, _ := newSample(t, 1)
	sample.Indexer, sample.Version = "second", 2
	must(sample.FoldTo(1))(t)
	for indexer, want := range map[string]int{"": 2, "second": 1} {
		path := newPath(t)
		must(openTest(t, sample.Path).Rebuild(t.Context(), path, RebuildOptions{Indexer: indexer}))(t)
		got := must(openTest(t, path).Generations(t.Context()))(t)
		if len(got) != want || got[want-1].Indexer != "second" {
			t.Errorf("%q: got %v", indexer, got)
		}
	}
}

func TestTheLogsAloneAreListedSoThatEtherfoldKeepsThem(t *testing.T) {
	sample, _ := newSample(t, 2)
	logs := []string{`SELECT * FROM _emissions`, `SELECT * FROM _stream_coverage`, `SELECT * FROM _generation_streams`}
	want, path := answers(t, sample.Path, logs...), newPath(t)
	execSQL(t, sample.Path, `DELETE FROM _generation_streams`)
	must(openTest(t, sample.Path).Rebuild(t.Context(), path, RebuildOptions{StreamOnly: true}))(t)
	rest := answers(t, path, `SELECT * FROM _generations`, `SELECT * FROM _generation_slots`,
		`SELECT name FROM sqlite_master WHERE length(tbl_name) > 32`)
	if answers(t, path, logs...) != want || rest != "" {
		t.Errorf("the logs differ, or this is left: %s", rest)
	}
}

func TestARefusedRebuildLeavesNothing(t *testing.T) {
	sql := func(statements string) func(*testing.T, string) {
		return func(t *testing.T, path string) { execSQL(t, path, statements) }
	}
	for name, c := range map[string]struct {
		spoil   func(t *testing.T, path string)
		options RebuildOptions
		want    string
	}{
		"a file cut short": {want: InconsistentDatabase, spoil: func(t *testing.T, path string) {
			check(t, os.Truncate(path, must(os.Stat(path))(t).Size()-2000))
		}},
		"a page that has lost rows": {want: InconsistentDatabase, spoil: func(t *testing.T, path string) {
			const leaf = `SELECT max(pageno) FROM dbstat WHERE name = '_emissions' AND pagetype = 'leaf' AND ncell > 1`
			page := must(openTest(t, path).all(t.Context(), leaf))(t)[0][0].Int
			data := must(os.ReadFile(path))(t)
			data[(page-1)*4096+4]-- // the count of its cells
			check(t, os.WriteFile(path, data, 0o644))
		}},
		"rows that an index forbids": {want: InconsistentDatabase, spoil: sql(`CREATE INDEX i ON _emissions (address);
			PRAGMA writable_schema = ON; UPDATE sqlite_master SET sql = replace(sql, 'INDEX', 'UNIQUE INDEX') WHERE name = 'i'`)},
		"no logs":         {sql(`DELETE FROM _stream_coverage`), RebuildOptions{StreamOnly: true}, NoStoredStream},
		"another indexer": {sql(``), RebuildOptions{Indexer: "other"}, NoCanonicalGeneration},
		"not etherfold's": {sql(`DROP TABLE _generations`), RebuildOptions{}, NoCanonicalGeneration},
		"a coverage whose logs etherfold has deleted": {want: NoCanonicalGeneration, spoil: sql(
			`DELETE FROM _generations; DELETE FROM _generation_slots; DELETE FROM _generation_streams; DELETE FROM _emissions`)},
	} {
		t.Run(name, func(t *testing.T) {
			sample, _ := newSample(t, 2)
			c.spoil(t, sample.Path)
			path := newPath(t)
			db, err := Open(t.Context(), sample.Path)
			if err == nil {
				defer db.Close()
				_, err = db.Rebuild(t.Context(), path, c.options)
			}
			if format.Reason(err) != c.want {
				t.Errorf("got %v, want %s", err, c.want)
			}
			expectFiles(t, path, 0)
		})
	}
}

// midway returns options that call step once, while the rows are being copied.
func midway(step func()) RebuildOptions {
	called := false
	return RebuildOptions{Progress: func(name string, _ float64) {
		if strings.HasPrefix(name, "copying") && !called {
			called = true
			step()
		}
	}}
}

func TestARebuildIsOfOneMoment(t *testing.T) {
	for _, mode := range []string{"delete", "wal"} {
		sample, folded := newSample(t, 20)
		execSQL(t, sample.Path, "PRAGMA journal_mode = "+mode)
		path := newPath(t)
		later := folded
		_, err := openTest(
			t,
			sample.Path,
		).Rebuild(t.Context(), path, midway(func() { later = must(sample.Advance(1))(t) }))
		check(t, err)
		want := map[string]int64{"delete": later.Tip, "wal": folded.Tip}[mode]
		if plan := planOf(t, path, Options{}); plan.Tip != want || openTest(t, path).conn.IsWAL() != (mode == "wal") {
			t.Errorf("%s: the copy is at block %d, or in another mode", mode, plan.Tip)
		}
		expectFiles(t, path, 1)
	}
}

func TestAnInterruptedRebuildLeavesNothingForLong(t *testing.T) {
	sample, _ := newSample(t, 20)
	db, path := openTest(t, sample.Path), newPath(t)
	ctx, cancel := context.WithCancel(t.Context())
	if _, err := db.Rebuild(ctx, path, midway(cancel)); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	expectFiles(t, path, 0)

	_, err := db.Rebuild(t.Context(), path, midway(func() { check(t, os.WriteFile(path, []byte("another's"), 0o644)) }))
	if format.Reason(err) != FileExists || string(must(os.ReadFile(path))(t)) != "another's" {
		t.Errorf("with a file that appeared meanwhile: got %v", err)
	}
	expectFiles(t, path, 1)

	check(t, os.Rename(path, path+partialMark+"KILLED23"))
	must(db.Rebuild(t.Context(), path, RebuildOptions{}))(t)
	expectFiles(t, path, 1)
}
