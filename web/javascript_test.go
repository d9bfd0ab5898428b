package web_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/efgit/efgit/internal/testkit/needs"
)

// TestJavaScript runs what `npm test` runs, the shared vectors among it. It needs no node_modules.
func TestJavaScript(t *testing.T) {
	t.Parallel()
	node := needs.Program(t, "node")
	for _, file := range must(filepath.Glob("test/*")) {
		must(os.Stat(file)) // Go's cache of results knows only of the files that this process touches
	}
	cmd := exec.Command(node, "test/all.js")
	cmd.Env = append(os.Environ(), "EFGIT_TEST_LONG="+needs.Size("", "1"))
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}
