package main

import (
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/identity"
	"github.com/efgit/efgit/format/snapshot"
	"github.com/efgit/efgit/internal/testkit/browser"
	"github.com/efgit/efgit/internal/testkit/needs"
	"github.com/efgit/efgit/internal/tool/statichost"
	"github.com/efgit/efgit/testrepos"
	"github.com/efgit/efgit/testrepos/mkdb"
)

const startAndReadRows = `async (options) => {
	const {IndexedDBStore, start} = await import('/reader/index.js');
	const store = await IndexedDBStore.open('app');
	const {status, processor} = await start({...options, store}).done;
	const rows = {};
	for (const {name} of processor?.entities ?? []) {
		rows[name] = (await store.rows(name)).map((row) => Object.values(row).map(String).join(' '));
	}
	store.close();
	return {...status, rows};
}`

func TestTheRealGameStartsInABrowser(t *testing.T) {
	t.Parallel()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	game, tab, dir := mkdb.Stratagems(t), browser.Chromium(t).Open(t, "about:blank"), t.TempDir()
	check(os.CopyFS(dir, os.DirFS(filepath.Dir(game))))
	db, repo := filepath.Join(dir, filepath.Base(game)), filepath.Join(dir, "pages.git")
	check(testrepos.NewBare(repo))
	site, end, err := startServe("--repo", repo)
	check(err)
	defer end()
	publish := func() {
		out, err := efgit("publish", "--db", db, "--repo", repo, "--history", "all", "--page").CombinedOutput()
		if err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
	}

	// The game's database has the base source of the admission vectors.
	var vectors struct {
		Sources struct{ Base json.RawMessage }
	}
	text, err := os.ReadFile(needs.Path(t, "testdata/vectors/seed/admission.json"))
	check(errors.Join(err, json.Unmarshal(text, &vectors)))

	// Each start is a first visit, on an origin of its own.
	start := func(bundle string) map[string][]string {
		mux := http.NewServeMux()
		mux.Handle("/", statichost.Dir(needs.Path(t, "web")).Host())
		mux.Handle("/build/", http.StripPrefix("/build", statichost.Dir(dir).Host()))
		app := httptest.NewServer(mux)
		defer app.Close()
		tab.Visit(app.URL + "/package.json")
		options := map[string]any{"locations": site + "publication.json", "bundle": "/build/" + bundle,
			"source": vectors.Sources.Base, "streamConfig": map[string]any{"finality": 12}}
		started := browser.Call[struct {
			Publication, Snapshot map[string]any
			Rows                  map[string][]string
		}](tab, startAndReadRows, options)
		if started.Snapshot["status"] != "bootstrapped" {
			t.Fatalf("%s: %v, %v", bundle, started.Publication, started.Snapshot)
		}
		for _, rows := range started.Rows {
			slices.Sort(rows)
		}
		return started.Rows
	}

	publish()
	want, err := liveRows(db)
	check(err)
	oldBundle := filepath.Base(game) + ".js"
	if got := start(oldBundle); len(want["cell"]) == 0 || !reflect.DeepEqual(got, want) {
		const problem = "IndexedDB has %d cells and the database %d, or other rows differ"
		t.Errorf(problem, len(got["cell"]), len(want["cell"]))
	}

	check(foldNextGeneration(db, filepath.Join(dir, "next.js"), vectors.Sources.Base))
	publish()
	if got := start("next.js"); !reflect.DeepEqual(got, map[string][]string{"season": {"2"}}) {
		t.Errorf("the new bundle starts from %v", got)
	}
	if !reflect.DeepEqual(start(oldBundle), want) {
		t.Error("the old bundle no longer starts from its own rows")
	}

	tab.Visit(site)
	tab.Await("#timeline, #rows", "2 publications", "season", "1–1 of 1")
}

// foldNextGeneration makes another processor the canonical one, on the same stream.
func foldNextGeneration(db, bundle string, sourceJSON []byte) error {
	source, err := identity.ParseSource(sourceJSON)
	if err != nil {
		return err
	}
	code := []byte(`export const createProcessor = {entities: [{name: 'season', id: 'number'}]}`)
	if err := os.WriteFile(bundle, code, 0o644); err != nil {
		return err
	}
	season := snapshot.Declaration{Name: "season", ID: []string{"number"}}
	fold, err := testrepos.OpenFold(db, testrepos.Processor{Indexer: "default", Bundle: code,
		Entities: []snapshot.Declaration{season}, Source: source, Config: identity.Config{}.WithFinality(12)})
	if err != nil {
		return err
	}
	fold.Block(format.Block{Number: 100, Hash: "0x01", Timestamp: 1})
	fold.Put(season, "2")
	fold.Advance(200, 200)
	return fold.Close()
}

// liveRows reads a database of one generation with SQL alone. A row is its values as text, and every blob a u256.
func liveRows(path string) (map[string][]string, error) {
	db, err := sql.Open("sqlite", path)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	tables, err := textRows(db, `SELECT name FROM sqlite_schema WHERE type = 'table' AND name GLOB '[0-9a-f]*'`)
	if err != nil {
		return nil, err
	}
	live := map[string][]string{}
	for _, table := range tables {
		rows, err := textRows(db, fmt.Sprintf(`SELECT * FROM %q WHERE _upper IS NULL`, table[0]))
		if err != nil {
			return nil, err
		}
		texts := make([]string, len(rows))
		for i, row := range rows {
			texts[i] = strings.Join(row[1:len(row)-2], " ") // between _rowid and _lower
		}
		slices.Sort(texts)
		_, entity, _ := strings.Cut(table[0], "_")
		live[entity] = texts
	}
	return live, nil
}

func textRows(db *sql.DB, query string) ([][]string, error) {
	rows, err := db.Query(query)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	var all [][]string
	for err == nil && rows.Next() {
		row, cells := make([]string, len(columns)), make([]any, len(columns))
		for i := range row {
			cells[i] = (*cellText)(&row[i])
		}
		err = rows.Scan(cells...)
		all = append(all, row)
	}
	return all, errors.Join(err, rows.Err())
}

type cellText string

var _ sql.Scanner = (*cellText)(nil)

func (c *cellText) Scan(value any) error {
	switch v := value.(type) {
	case nil:
		value = "null"
	case []byte:
		value = new(big.Int).SetBytes(v)
	}
	*c = cellText(fmt.Sprint(value))
	return nil
}
