// Package needs finds what some tests need beside Go and git. A test skips,
// saying why, when that is absent, and fails instead if EFGIT_TEST_REQUIRE is
// set, as .ci/run sets it.
package needs

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// IsLongRun reports whether EFGIT_TEST_LONG asks for the slow tests.
func IsLongRun() bool { return os.Getenv("EFGIT_TEST_LONG") != "" }

// LongRun skips a slow test, unless those were asked for.
func LongRun(tb testing.TB) {
	tb.Helper()
	if !IsLongRun() {
		tb.Skip("this is slow: set EFGIT_TEST_LONG=1")
	}
}

// Size returns how much a test does: one value in the quick suite, and another in a long run.
func Size[T any](quick, long T) T {
	if IsLongRun() {
		return long
	}
	return quick
}

// Program returns the path of the first of the named programs that is on PATH.
func Program(tb testing.TB, names ...string) string {
	tb.Helper()
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	absent(tb, names[0]+" is not on PATH")
	return ""
}

// Path returns the absolute path of a file that a checkout may lack, given relative to the module's root.
func Path(tb testing.TB, name string) string {
	tb.Helper()
	path := filepath.Join(Root(tb), name)
	if _, err := os.Stat(path); err != nil {
		absent(tb, name+" is absent")
	}
	return path
}

// Data returns the absolute path of a file of the real game's data. That data has no licence, so it is not in
// the repository: EFGIT_TEST_DATA names its folder, absolute or relative to the module's root. Without the
// variable the test skips, whatever EFGIT_TEST_REQUIRE says. With it, a missing file fails the test.
func Data(tb testing.TB, name string) string {
	tb.Helper()
	folder := os.Getenv("EFGIT_TEST_DATA")
	if folder == "" {
		tb.Skip("this needs the real game's data, and EFGIT_TEST_DATA does not name its folder")
	}
	if !filepath.IsAbs(folder) {
		folder = filepath.Join(Root(tb), folder)
	}
	path := filepath.Join(folder, name)
	if _, err := os.Stat(path); err != nil {
		tb.Fatalf("EFGIT_TEST_DATA: %v", err)
	}
	return path
}

// Root returns the module's root.
func Root(tb testing.TB) string {
	tb.Helper()
	dir, err := os.Getwd()
	if err != nil {
		tb.Fatal(err)
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	tb.Fatal("the working directory is outside the module")
	return ""
}

func absent(tb testing.TB, why string) {
	tb.Helper()
	if os.Getenv("EFGIT_TEST_REQUIRE") != "" {
		tb.Fatal(why)
	}
	tb.Skip(why)
}
