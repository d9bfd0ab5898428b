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

// baseline returns a command that runs baseline.mjs for the snapshot of an entry.
func baseline(b *testing.B, db, history, dir string, entry index.Snapshot) *exec.Cmd {
	needs.Path(b, "bench/node_modules")
	savedAt := format.Time(time.Unix(entry.TakenAt.Timestamp, 0))
	return exec.Command(needs.Program(b, "node"), "baseline.mjs", db, dir, history, "12", savedAt)
}

// besideBaseline returns how many times faster than baseline.mjs publish --out is. The documents must be the same.
func besideBaseline(b *testing.B, db, history string) float64 {
	var ourDir, theirDir string
	publish := func() *exec.Cmd {
		ourDir = b.TempDir()
		return efgit(b, "publish", "--json", "--out", ourDir, "--db", db, "--history", history)
	}
	first := measure(b, publish()) // it also brings the database into the system's cache
	var result struct{ Snapshot index.Snapshot }
	succeed(b, json.Unmarshal(first.stdout, &result))
	entry := result.Snapshot
	ours, share := race(b, publish, func() *exec.Cmd {
		theirDir = b.TempDir()
		return baseline(b, db, history, theirDir, entry)
	})
	atMost(b, "the peak", ours.peak, producerMemory)
	size := func(dir string) float64 {
		info, err := os.Stat(filepath.Join(dir, entry.Body))
		if err != nil {
			b.Fatalf("the documents differ: %v", err)
		}
		return float64(info.Size())
	}
	larger, faster := 100*(size(ourDir)/size(theirDir)-1), 1/share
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
			if faster := besideBaseline(b, mkdb.Synthetic(b, 500_000, 0), history); faster < 10 {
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

	publish := func() *exec.Cmd {
		repo := b.TempDir()
		succeed(b, os.CopyFS(repo, os.DirFS(earlier)))
		return efgit(b, "publish", "--json", "--db", db.Path, "--repo", repo)
	}
	entry := comparedEntry(b, measure(b, publish()))
	ours, share := race(b, publish, func() *exec.Cmd { return baseline(b, db.Path, "none", b.TempDir(), entry) })
	b.ReportMetric(1/share, "x-faster")
	atMost(b, "the time over the baseline's", share, 0.1)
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
	db := mkdb.Synthetic(b, 10_000, 1_000_000)
	u := repeat(
		b,
		func() *exec.Cmd { return efgit(b, "publish", "--json", "--out", b.TempDir(), "--db", db, "--seed") },
	)
	var result struct{ Seed index.Seed }
	succeed(b, json.Unmarshal(u.stdout, &result))
	if result.Seed.Events != 1_000_000 {
		b.Errorf("the seed has %d events", result.Seed.Events)
	}
	atMost(b, "the peak", u.peak, producerMemory)
}
