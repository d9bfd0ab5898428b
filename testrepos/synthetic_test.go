package testrepos_test

import (
	"database/sql"
	"path/filepath"
	"testing"

	"github.com/efgit/efgit/internal/testkit/dbgen"
)

func TestASyntheticDatabaseHasWhatWasAskedFor(t *testing.T) {
	s := dbgen.Synthetic{Path: filepath.Join(t.TempDir(), "state.db"), Rows: 300, Events: 70}
	if err := s.Create(); err != nil {
		t.Fatal(err)
	}
	db, err := sql.Open("sqlite", s.Path)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	var table string
	if err := db.QueryRow(`SELECT name FROM sqlite_master WHERE name LIKE '%token'`).Scan(&table); err != nil {
		t.Fatal(err)
	}
	type counts struct{ live, versions, events, tip int }
	expect := func(want counts) {
		t.Helper()
		var got counts
		query := `SELECT sum(_upper IS NULL), count(*), (SELECT count(*) FROM _emissions),
			(SELECT lastToBlock FROM _stream_coverage) FROM "` + table + `"`
		if err := db.QueryRow(query).Scan(&got.live, &got.versions, &got.events, &got.tip); err != nil || got != want {
			t.Fatalf("got %+v, %v; want %+v", got, err, want)
		}
	}
	expect(counts{300, 900, 70, 148})
	for _, hour := range []dbgen.Hour{{Rows: 120, Events: 5}, {}, {Events: 200}} {
		if _, err := s.Advance(hour); err != nil {
			t.Fatal(err)
		}
	}
	expect(counts{300, 1020, 275, 148 + 3*1800})
}
