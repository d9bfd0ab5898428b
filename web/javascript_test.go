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
	tests := must(filepath.Glob("test/*.test.js"))
	for _, file := range must(filepath.Glob("test/*")) {
		must(os.Stat(file)) // Go's cache of results knows only of the files that this process touches
	}
	if out, err := exec.Command(node, append([]string{"--test"}, tests...)...).CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}
