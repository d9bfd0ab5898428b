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
	"github.com/efgit/efgit/internal/testkit/dbgen"
	"github.com/efgit/efgit/internal/testkit/needs"
	"github.com/efgit/efgit/testrepos"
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

// baseline runs baseline.mjs for the snapshot of an entry, and returns its directory.
func baseline(b *testing.B, db, history string, entry index.Snapshot) (u usage, dir string) {
	needs.Path(b, "bench/node_modules")
	dir = b.TempDir()
	savedAt := format.Time(time.Unix(entry.TakenAt.Timestamp, 0))
	u = measure(b, exec.Command(needs.Program(b, "node"), "baseline.mjs", db, dir, history, "12", savedAt))
	b.ReportMetric(u.wall.Seconds(), "baseline-wall-s")
	b.ReportMetric(float64(u.peak)/1e6, "baseline-peak-MB")
	return u, dir
}

// besideBaseline returns how many times faster than baseline.mjs efgit is. The documents must be the same.
func besideBaseline(b *testing.B, db, history string) float64 {
	ours, ourDir, entry, _ := publishOut(b, "--db", db, "--history", history)
	theirs, theirDir := baseline(b, db, history, entry)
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

// BenchmarkAnHourLater publishes 500,000 rows onto a local branch whose entry is an hour old, so that every check runs.
func BenchmarkAnHourLater(b *testing.B) {
	db := largeState(b)
	earlier := filepath.Join(b.TempDir(), "site.git")
	succeed(b, testrepos.NewBare(earlier))
	measure(b, efgit(b, "publish", "--db", db.Path, "--repo", earlier))
	advance(b, db, dbgen.Hour{Rows: 500})

	ours := repeat(b, func() *exec.Cmd {
		repo := b.TempDir()
		succeed(b, os.CopyFS(repo, os.DirFS(earlier)))
		return efgit(b, "publish", "--json", "--db", db.Path, "--repo", repo)
	})
	theirs, _ := baseline(b, db.Path, "none", comparedEntry(b, ours))
	b.Logf("%s against %s", ours.wall, theirs.wall) // a benchmark that fails prints no metrics
	b.ReportMetric(theirs.wall.Seconds()/ours.wall.Seconds(), "x-faster")
	atMost(b, "the time over the baseline's", ours.wall.Seconds()/theirs.wall.Seconds(), 0.1)
	atMost(b, "the peak", ours.peak, producerMemory)
}

// largeState returns a database of 500,000 rows that may be changed.
func largeState(b *testing.B) dbgen.Synthetic {
	const rows = 500_000
	return dbgen.Synthetic{Path: dbgen.Copy(b, mkdb.Synthetic(b, rows, 0)), Rows: rows}
}

func advance(b *testing.B, db dbgen.Synthetic, hour dbgen.Hour) time.Time {
	now, err := db.Advance(hour)
	succeed(b, err)
	return now
}

// comparedEntry returns the entry of a publish --json, which must have been compared with the one before.
func comparedEntry(b *testing.B, u usage) index.Snapshot {
	var result struct {
		Outcome  index.Outcome
		Compared bool
		Snapshot index.Snapshot
	}
	succeed(b, json.Unmarshal(u.stdout, &result))
	if result.Outcome != index.Published || !result.Compared {
		b.Fatalf("it was not both compared and published: %s", u.stdout)
	}
	return result.Snapshot
}

func BenchmarkSeedOfAMillionEvents(b *testing.B) {
	_, _, _, seed := publishOut(b, "--db", mkdb.Synthetic(b, 10_000, 1_000_000), "--seed")
	if seed.Events != 1_000_000 {
		b.Errorf("the seed has %d events", seed.Events)
	}
}
