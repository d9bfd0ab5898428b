// Package needs finds what some tests need beside Go and git. A test skips,
// saying why, when that is absent, and fails instead if EFGIT_TEST_REQUIRE is
// set, as .ci/run sets it. EFGIT_TEST_WITHOUT names a folder that may be absent even so.
package needs

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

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
		if without := os.Getenv("EFGIT_TEST_WITHOUT"); without != "" && strings.HasPrefix(name, without) {
			tb.Skip(name + " is absent")
		}
		absent(tb, name+" is absent")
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
