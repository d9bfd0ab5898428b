//go:build unix

package bench

import (
	"bytes"
	"fmt"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/testrepos"
)

const writers = 256

// BenchmarkWritersOnALocalRepository sets writers that start at once beside the same writers one after another.
func BenchmarkWritersOnALocalRepository(b *testing.B) {
	databases := writersDatabases(b)
	for b.Loop() {
		serialRepo, repo := newBare(b), newBare(b)
		serial := publishAll(b, databases, 1, serialRepo)
		together := publishAll(b, databases, writers, repo)
		wantEveryGeneration(b, serialRepo)
		wantEveryGeneration(b, repo)
		ratio := together.Seconds() / serial.Seconds()
		b.ReportMetric(serial.Seconds(), "serial-s")
		b.ReportMetric(together.Seconds(), "wall-s")
		b.ReportMetric(ratio, "x-serial")
		atMost(b, "the time over that of one after another", ratio, 4)
	}
	b.ReportMetric(0, "ns/op")
}

// BenchmarkWritersWithAMirror starts them at once on two local repositories, with the default --retry-for.
func BenchmarkWritersWithAMirror(b *testing.B) {
	databases := writersDatabases(b)
	for b.Loop() {
		repo, mirror := newBare(b), newBare(b)
		b.ReportMetric(publishAll(b, databases, writers, repo, mirror).Seconds(), "wall-s")
		wantEveryGeneration(b, repo)
		wantEveryGeneration(b, mirror)
	}
	b.ReportMetric(0, "ns/op")
}

// BenchmarkWritersOverHTTP starts them at once, with the default --retry-for.
func BenchmarkWritersOverHTTP(b *testing.B) {
	databases := writersDatabases(b)
	for b.Loop() {
		url, server := serveCopy(b, newBare(b))
		together := publishAll(b, databases, writers, url)
		wantEveryGeneration(b, filepath.Join(server.Root, "site.git"))
		b.ReportMetric(together.Seconds(), "wall-s")
		b.ReportMetric(float64(server.Requests.Load())/writers, "requests/writer")
	}
	b.ReportMetric(0, "ns/op")
}

// writersDatabases returns a database of another generation for each writer.
func writersDatabases(b *testing.B) (paths []string) {
	dir := b.TempDir()
	for version := 1; version <= writers; version++ {
		sample := testrepos.Sample{Path: filepath.Join(dir, fmt.Sprintf("game-%d.db", version)), Version: version}
		_, err := sample.FoldTo(1)
		succeed(b, err)
		paths = append(paths, sample.Path)
	}
	return paths
}

// publishAll publishes every database, so many at a time. Each run must succeed.
func publishAll(b *testing.B, databases []string, atOnce int, repos ...string) time.Duration {
	var commands []*exec.Cmd
	for _, db := range databases {
		cmd := efgit(b, "publish", "--db", db)
		for _, repo := range repos {
			cmd.Args = append(cmd.Args, "--repo", repo)
		}
		commands = append(commands, cmd)
	}
	var group errgroup.Group
	group.SetLimit(atOnce)
	start := time.Now()
	for _, cmd := range commands {
		group.Go(func() error {
			if out, err := cmd.CombinedOutput(); err != nil {
				return fmt.Errorf("%s: %w\n%s", cmd, err, out)
			}
			return nil
		})
	}
	succeed(b, group.Wait())
	return time.Since(start)
}

func wantEveryGeneration(b *testing.B, repo string) {
	text, err := exec.Command("git", "-C", repo, "show", "gh-pages:"+index.FileName).Output()
	succeed(b, err)
	ix, err := index.Read(bytes.NewReader(text), format.Limits{})
	succeed(b, err)
	landed := 0
	for range ix.Snapshots() {
		landed++
	}
	if landed != writers {
		b.Errorf("the index has %d generations of %d", landed, writers)
	}
}
