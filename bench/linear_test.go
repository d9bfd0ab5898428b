//go:build unix

package bench

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/testkit/world"
	"github.com/efgit/efgit/produce"
	"github.com/efgit/efgit/testrepos"
)

// inStep times a command at one size and at ten times that. Each run gets a fresh command, and must print a sign of its work.
func inStep(b *testing.B, name string, size int, command func(b *testing.B, size int) (cmd *exec.Cmd, sign string)) {
	b.Run(name, func(b *testing.B) {
		run := func(size int) usage {
			cmd, sign := command(b, size)
			u := measure(b, cmd)
			if !strings.Contains(string(u.stdout), sign) {
				b.Fatalf("%s did not print %q:\n%.500s", cmd, sign, u.stdout)
			}
			return u
		}
		var smalls, larges []usage
		for b.Loop() {
			smalls, larges = append(smalls, run(size)), append(larges, run(10*size))
		}
		small, large := median(smalls), report(b, larges)
		ratio := large.wall.Seconds() / small.wall.Seconds()
		b.ReportMetric(ratio, "x-wall")
		b.ReportMetric(large.cpu.Seconds()/small.cpu.Seconds(), "x-cpu")
		atMost(b, "the time over that for a tenth", ratio, 12)
	})
}

// withdrew returns the line that follows the first twenty that a correction lists.
func withdrew(count int) string { return fmt.Sprintf("withdrawn: %d more", count-20) }

// BenchmarkManyGenerations sets 1,000 generations beside 100.
func BenchmarkManyGenerations(b *testing.B) {
	const size = 100
	inStep(b, "from-to-a-new-branch", size, func(b *testing.B, size int) (*exec.Cmd, string) {
		return efgit(b, "publish", "--from", generationsAt(b, size, 100), "--repo", newBare(b)), "published"
	})
	inStep(b, "from-over-the-entries", size, func(b *testing.B, size int) (*exec.Cmd, string) {
		from, repo := generationsAt(b, size, 200), withGenerations(b, size)
		return efgit(b, "publish", "--from", from, "--repo", repo), "published"
	})
	inStep(b, "correct", size, func(b *testing.B, size int) (*exec.Cmd, string) {
		from, repo := generationsAt(b, size, 200), withGenerations(b, size)
		return efgit(b, "publish", "--correct", "--from", from, "--repo", repo), withdrew(size)
	})
	restoresInStep(b, size, withGenerations)
}

// BenchmarkManyPublications sets 2,000 publications of one generation beside 200.
func BenchmarkManyPublications(b *testing.B) {
	const size = 200
	sample := testrepos.Sample{Path: filepath.Join(b.TempDir(), "game.db")}
	game, err := sample.FoldTo(6)
	succeed(b, err)
	// No snapshot has a row, so the database differs from each.
	withPublications := func(b *testing.B, size int) string {
		return copyOf(b, branchOf(b, "wrong", size, func(hour int, now time.Time) index.Offer {
			return emptySnapshot(game.Stream, game.Processor, game.Cut-5000+int64(hour), now)
		}))
	}
	inStep(b, "correct", size, func(b *testing.B, size int) (*exec.Cmd, string) {
		repo := withPublications(b, size)
		return efgit(b, "publish", "--correct", "--db", sample.Path, "--repo", repo), withdrew(size)
	})
	inStep(b, "from-with-all-bodies", size, func(b *testing.B, size int) (*exec.Cmd, string) {
		site := b.TempDir()
		output(b, exec.Command("git", "clone", "-q", "-b", "gh-pages", withPublications(b, size), site))
		return efgit(b, "publish", "--all-bodies", "--from", site, "--repo", newBare(b)), "published"
	})
	restoresInStep(b, size, withPublications)
	b.Run("rollback", func(b *testing.B) {
		for b.Loop() {
			short := rollBackThree(b, withPublications(b, size), game.Generation)
			long := rollBackThree(b, withPublications(b, 10*size), game.Generation)
			b.ReportMetric(float64(long), "bytes-down")
			b.ReportMetric(float64(short), "bytes-down-for-a-tenth")
			// Only the listings of the shards grow.
			atMost(b, "the download", long, 2*short)
		}
		b.ReportMetric(0, "ns/op")
	})
}

func restoresInStep(b *testing.B, size int, branch func(b *testing.B, size int) string) {
	deployed := func(b *testing.B, repo string, parent ...string) string {
		git := func(args ...string) string {
			settings := []string{"-C", repo, "-c", "user.name=Deployer", "-c", "user.email=deployer@example.com"}
			return strings.TrimSpace(output(b, exec.Command("git", append(settings, args...)...)))
		}
		commit := git(append([]string{"commit-tree", "-m", "Deploy", git("mktree")}, parent...)...)
		git("update-ref", "refs/heads/gh-pages", commit)
		return repo
	}
	inStep(b, "restore-after-a-wipe", size, func(b *testing.B, size int) (*exec.Cmd, string) {
		return efgit(b, "restore", "--repo", deployed(b, branch(b, size), "-p", "gh-pages")), "restored"
	})
	inStep(b, "restore-after-a-forced-push", size, func(b *testing.B, size int) (*exec.Cmd, string) {
		return efgit(b, "restore", "--repo", deployed(b, branch(b, size))), "restored"
	})
	inStep(b, "restore-from-a-mirror", size, func(b *testing.B, size int) (*exec.Cmd, string) {
		return efgit(b, "restore", "--repo", newBare(b), "--from-repo", branch(b, size)), "restored"
	})
}

// rollBackThree undoes three publications over HTTP, and returns the bytes that it downloads.
func rollBackThree(b *testing.B, repo, generation string) int64 {
	target := strings.TrimSpace(output(b, exec.Command("git", "-C", repo, "rev-parse", "--short", "gh-pages~6")))
	url, server := serveCopy(b, repo)
	u := measure(b, efgit(b, "rollback", generation, "--to", target, "--repo", url, "--json"))
	var done struct{ WithdrawnSnapshots int }
	succeed(b, json.Unmarshal(u.stdout, &done))
	if done.WithdrawnSnapshots != 3 {
		b.Errorf("got %s", u.stdout)
	}
	return server.Down.Load()
}

// generationsAt returns a published directory with so many generations at one cut. It is shared.
func generationsAt(b *testing.B, generations int, cut int64) string {
	dir := filepath.Join(scratch, fmt.Sprintf("generations-%d-at-%d", generations, cut))
	if _, err := os.Stat(dir); err == nil {
		return dir
	}
	var offer index.Offer
	for version := range generations {
		offer.Snapshots = append(offer.Snapshots, world.Offer(version, cut).Snapshots...)
	}
	_, err := produce.Output{Dir: dir}.Publish(b.Context(), offer, index.Rules{})
	succeed(b, err)
	return dir
}

// withGenerations returns a repository of its own, which has so many generations at cut 100.
func withGenerations(b *testing.B, generations int) string {
	repo := filepath.Join(scratch, fmt.Sprintf("generations-%d.git", generations))
	if _, err := os.Stat(repo); err != nil {
		succeed(b, testrepos.NewBare(repo))
		output(b, efgit(b, "publish", "--from", generationsAt(b, generations, 100), "--repo", repo))
	}
	return copyOf(b, repo)
}

func copyOf(b *testing.B, repo string) string {
	copied := filepath.Join(b.TempDir(), "site.git")
	succeed(b, os.CopyFS(copied, os.DirFS(repo)))
	return copied
}
