//go:build unix

package bench

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/testkit/needs"
	"github.com/efgit/efgit/testrepos/mkdb"
)

const producerMemory = 96e6

// publishOut measures publish --out, and returns the last run's directory and the entries.
func publishOut(b *testing.B, flags ...string) (u usage, dir string, snapshot index.Snapshot, seed index.Seed) {
	command := func() *exec.Cmd {
		dir = b.TempDir()
		return efgit(b, append([]string{"publish", "--json", "--out", dir}, flags...)...)
	}
	measure(b, command()) // brings the database into the system's cache
	u = repeat(b, command)
	if err := json.Unmarshal(u.stdout, &struct{ Snapshot, Seed any }{&snapshot, &seed}); err != nil {
		b.Fatal(err)
	}
	atMost(b, "the peak", u.peak, producerMemory)
	return u, dir, snapshot, seed
}

// besideBaseline returns how many times faster than baseline.mjs efgit is. The documents must be the same.
func besideBaseline(b *testing.B, db, history string) float64 {
	node, theirDir := needs.Program(b, "node"), b.TempDir()
	needs.Path(b, "bench/node_modules")
	ours, ourDir, entry, _ := publishOut(b, "--db", db, "--history", history)
	theirs := measure(
		b,
		exec.Command(
			node,
			"baseline.mjs",
			db,
			theirDir,
			history,
			"12",
			format.Time(time.Unix(entry.TakenAt.Timestamp, 0)),
		),
	)
	size := func(dir string) float64 {
		info, err := os.Stat(filepath.Join(dir, entry.Body))
		if err != nil {
			b.Fatalf("the documents differ: %v", err)
		}
		return float64(info.Size())
	}
	larger, faster := 100*(size(ourDir)/size(theirDir)-1), theirs.wall.Seconds()/ours.wall.Seconds()
	b.ReportMetric(size(ourDir), "body-bytes")
	b.ReportMetric(larger, "%-larger")
	b.ReportMetric(theirs.wall.Seconds(), "baseline-wall-s")
	b.ReportMetric(float64(theirs.peak)/1e6, "baseline-peak-MB")
	b.ReportMetric(faster, "x-faster")
	atMost(b, "the body's excess in percent", larger, 3)
	return faster
}

func BenchmarkSnapshot(b *testing.B) {
	for _, history := range []string{"none", "all"} {
		b.Run("stratagems/"+history, func(b *testing.B) { besideBaseline(b, mkdb.Stratagems(b), history) })
		b.Run("500000-rows/"+history, func(b *testing.B) {
			if faster := besideBaseline(b, mkdb.Synthetic(b, 500_000, 0), history); faster < 12 {
				b.Errorf("only %.1f times faster than the baseline; are two cores idle?", faster)
			}
		})
	}
}

func BenchmarkSeedOfAMillionEvents(b *testing.B) {
	if _, _, _, seed := publishOut(
		b,
		"--db",
		mkdb.Synthetic(b, 10_000, 1_000_000),
		"--seed",
	); seed.Events != 1_000_000 {
		b.Errorf("the seed has %d events", seed.Events)
	}
}
