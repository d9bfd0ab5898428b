// Package mkdb gives tests and benchmarks the databases of ../shared/tools/mkdb.py:
// a real game's, and synthetic ones of any size. All have finality 12, and their
// bundle beside them as <path>.js.
//
// A large one takes a minute to make, so each is kept in the user's cache
// directory, under efgit-mkdb. Copy one before changing it.
package mkdb

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/efgit/efgit/internal/testkit/needs"
)

// Stratagems returns the path of the real game's database, which has 4,014 live rows.
func Stratagems(tb testing.TB) string {
	tb.Helper()
	needs.Path(tb, "../shared/data")
	return cached(tb, "stratagems")
}

// Synthetic returns the path of a database with that many live rows, in three times as many versions, and stored events.
func Synthetic(tb testing.TB, rows, events int) string {
	tb.Helper()
	return cached(tb, "synthetic", "--rows", strconv.Itoa(rows), "--events", strconv.Itoa(events))
}

func cached(tb testing.TB, kind string, flags ...string) string {
	tb.Helper()
	must := func(err error) {
		tb.Helper()
		if err != nil {
			tb.Fatal(err)
		}
	}
	python, tool := needs.Program(tb, "python3", "python"), needs.Path(tb, "../shared/tools/mkdb.py")
	script, err := os.ReadFile(tool)
	must(err)
	cache, err := os.UserCacheDir()
	must(err)
	dir := filepath.Join(
		cache,
		"efgit-mkdb",
		fmt.Sprintf("%.4x-%s%s", sha256.Sum256(script), kind, strings.Join(flags, "")),
	)
	path := filepath.Join(dir, "state.db")
	if _, err := os.Stat(path); err == nil {
		return path
	}
	must(os.MkdirAll(filepath.Dir(dir), 0o755))
	partial, err := os.MkdirTemp(filepath.Dir(dir), "partial-")
	must(err)
	defer os.RemoveAll(partial)
	if out, err := exec.Command(python, append([]string{tool, kind, filepath.Join(partial, "state.db")}, flags...)...).
		CombinedOutput(); err != nil {
		tb.Fatalf("mkdb.py: %v\n%s", err, out)
	}
	if os.Rename(partial, dir) != nil {
		_, err := os.Stat(path) // another test process may have been first
		must(err)
	}
	return path
}
