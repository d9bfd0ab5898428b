//go:build unix

package bench

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/efgit/efgit/testrepos/mkdb"
)

// BenchmarkRebuild measures both forms at two sizes, whose peaks should be alike.
func BenchmarkRebuild(b *testing.B) {
	for _, events := range []int{200_000, 1_000_000} {
		b.Run("database/"+strconv.Itoa(events), func(b *testing.B) {
			measureRebuild(b, events, "--db", mkdb.Synthetic(b, 10_000, events))
		})
		b.Run("seed/"+strconv.Itoa(events), func(b *testing.B) {
			site := b.TempDir()
			measure(b, efgit(b, "publish", "--db", mkdb.Synthetic(b, 10_000, events), "--out", site, "--seed"))
			measureRebuild(b, events, "--dir", site)
		})
	}
}

func measureRebuild(b *testing.B, events int, input ...string) {
	out := filepath.Join(b.TempDir(), "new.db")
	u := repeat(b, func() *exec.Cmd {
		_ = os.Remove(out) // the last run's; if it stays, this one is refused
		return efgit(b, append([]string{"rebuild", "--json", "--out", out}, input...)...)
	})
	var rebuilt struct{ Streams []struct{ Events int } }
	err := json.Unmarshal(u.stdout, &rebuilt)
	if err != nil || len(rebuilt.Streams) != 1 || rebuilt.Streams[0].Events != events {
		b.Errorf("got %s, %v", u.stdout, err)
	}
	atMost(b, "the time in seconds", u.wall.Seconds(), 30)
	atMost(b, "the peak", u.peak, 96e6)
}
