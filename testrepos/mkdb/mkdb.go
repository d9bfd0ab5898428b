// Package mkdb gives tests and benchmarks a real game's database, and synthetic ones of any size.
// All have finality 12, and their bundle beside them as <path>.js.
//
// A large one takes a while to make, so each is kept in the user's cache
// directory, under efgit-mkdb. Copy one before changing it.
package mkdb

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/efgit/efgit/internal/testkit/dbgen"
	"github.com/efgit/efgit/internal/testkit/needs"
)

// Stratagems returns the path of the real game's database, which has 4,014 live rows.
// It skips the test unless EFGIT_TEST_DATA names the folder of that game's data.
func Stratagems(tb testing.TB) string {
	tb.Helper()
	hours := needs.Data(tb, dbgen.GameHours)
	return cached(tb, "stratagems", func(path string) error { return dbgen.ReplayGame(hours, path, nil) })
}

// Synthetic returns the path of a database with that many live rows, in three times as many versions, and stored events.
func Synthetic(tb testing.TB, rows, events int) string {
	tb.Helper()
	return cached(tb, fmt.Sprintf("%d-rows-%d-events", rows, events), func(path string) error {
		return dbgen.Synthetic{Path: path, Rows: rows, Events: events}.Create()
	})
}

func cached(tb testing.TB, name string, create func(path string) error) string {
	tb.Helper()
	must := func(err error) {
		tb.Helper()
		if err != nil {
			tb.Fatal(err)
		}
	}
	cache, err := os.UserCacheDir()
	must(err)
	dir := filepath.Join(cache, "efgit-mkdb", fmt.Sprintf("v%d-%s", dbgen.Revision, name))
	path := filepath.Join(dir, "state.db")
	if _, err := os.Stat(path); err == nil {
		return path
	}
	must(os.MkdirAll(filepath.Dir(dir), 0o755))
	partial, err := os.MkdirTemp(filepath.Dir(dir), "partial-")
	must(err)
	defer os.RemoveAll(partial)
	must(create(filepath.Join(partial, "state.db")))
	if os.Rename(partial, dir) != nil {
		_, err := os.Stat(path) // another test process may have been first
		must(err)
	}
	return path
}
