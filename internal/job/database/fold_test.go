package database

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/efgit/efgit/format"
)

func TestFold(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the workflows run on Linux")
	}
	const writes = `while :; do touch "${0%/*}/indexer.db-wal"; sleep 0.1; done`
	for name, c := range map[string]struct {
		script, want string
		limit        time.Duration
	}{
		"ends":     {"echo folded", "", time.Hour},
		"fails":    {"false | cat; echo folded", format.Unexplained, time.Hour},
		"stalls":   {"bash -c 'sleep 600; echo folded'; echo folded", FoldStalled, time.Hour},
		"works on": {writes, FoldTimedOut, 4 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			// Run waits for every process that has this as its output.
			var out strings.Builder
			job, script := Job{Path: filepath.Join(dir, "indexer.db")}, filepath.Join(dir, "fold.sh")
			if err := os.WriteFile(script, []byte(c.script), 0o666); err != nil {
				t.Fatal(err)
			}
			reason := ""
			if err := job.Fold(t.Context(), script, 3*time.Second, c.limit, &out, &out); err != nil {
				reason = format.Explain(err).Reason
			}
			if reason != c.want || strings.Contains(out.String(), "folded") != (c.want == "") {
				t.Errorf("the reason is %q, want %q, and it printed %q", reason, c.want, out.String())
			}
		})
	}
}
