//go:build unix

package bench

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/efgit/efgit/internal/testkit/needs"
)

// foldHourly prints the time of each of the real game's hourly runs once the database has it, and waits for a line.
const foldHourly = `
import sys
sys.path.insert(0, sys.argv[1])
import mkdb
for _, run in mkdb.stratagems(sys.argv[2]):
    print(run["time"], flush=True)
    input()
`

// BenchmarkYear replays a real game's year of hourly publishing. Run it with -benchtime 1x.
func BenchmarkYear(b *testing.B) {
	b.Run("defaults", func(b *testing.B) { replayYear(b, 0) })
	b.Run("skip-idle-and-prune", func(b *testing.B) {
		site, repository := replayYear(b, 7*24*time.Hour, "--skip-idle", "12h")
		atMost(b, "the site's peak", site, 3e6)
		atMost(b, "the repository", repository, 30e6)
	})
}

func replayYear(b *testing.B, pruneEvery time.Duration, flags ...string) (site, repository int64) {
	for b.Loop() {
		dir := b.TempDir()
		db, repo := filepath.Join(dir, "game.db"), filepath.Join(dir, "site.git")
		output(b, exec.Command("git", "init", "-q", "--bare", repo))
		var runs, peak int64
		var pruned time.Time
		eachHour(b, db, func(now time.Time) {
			clock := []string{"--repo", repo, "--now", now.Format(time.RFC3339)}
			output(b, efgit(b, append(append([]string{"publish", "--db", db}, clock...), flags...)...))
			if runs++; pruneEvery > 0 && now.Sub(pruned) >= pruneEvery {
				// The site is at its largest just before a prune.
				peak, pruned = max(peak, siteSize(b, repo)), now
				output(b, efgit(b, append([]string{"prune", "--older-than", "7d"}, clock...)...))
			}
		})
		output(b, efgit(b, "verify", "--repo", repo, "--history", "--db", db))
		output(b, exec.Command("git", "-C", repo, "gc", "-q", "--prune=now"))
		b.ReportMetric(float64(runs), "runs")
		b.ReportMetric(
			float64(strings.Count(output(b, efgit(b, "log", "--repo", repo, "--json")), `"action":"publish"`)),
			"publications",
		)
		site, repository = max(peak, siteSize(b, repo)), packSize(b, repo)
		b.ReportMetric(float64(site)/1e6, "peak-site-MB")
		b.ReportMetric(float64(repository)/1e6, "repository-MB")
	}
	return site, repository
}

func eachHour(b *testing.B, db string, run func(now time.Time)) {
	needs.Path(b, "../shared/data")
	fold := exec.Command(needs.Program(b, "python3"), "-B", "-c", foldHourly, needs.Path(b, "../shared/tools"), db)
	fold.Stderr = os.Stderr
	next, err := fold.StdinPipe()
	if err != nil {
		b.Fatal(err)
	}
	defer next.Close()
	times, err := fold.StdoutPipe()
	if err == nil {
		err = fold.Start()
	}
	if err != nil {
		b.Fatal(err)
	}
	for lines := bufio.NewScanner(times); lines.Scan(); fmt.Fprintln(next) {
		seconds, err := strconv.ParseInt(lines.Text(), 10, 64)
		if err != nil {
			b.Fatal(err)
		}
		run(time.Unix(seconds, 0).UTC())
	}
	if err := fold.Wait(); err != nil {
		b.Fatal(err)
	}
}

func output(b *testing.B, cmd *exec.Cmd) string {
	b.Helper()
	out, err := cmd.CombinedOutput()
	if err != nil {
		b.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	return string(out)
}

func siteSize(b *testing.B, repo string) (total int64) {
	for size := range strings.FieldsSeq(output(b, exec.Command("git", "-C", repo, "ls-tree", "-r", "--format=%(objectsize)", "gh-pages"))) {
		n, _ := strconv.ParseInt(size, 10, 64)
		total += n
	}
	return total
}

// packSize counts the packs with their indexes and bitmaps.
func packSize(b *testing.B, repo string) (total int64) {
	files, _ := filepath.Glob(filepath.Join(repo, "objects/pack/*"))
	for _, file := range files {
		info, err := os.Stat(file)
		if err != nil {
			b.Fatal(err)
		}
		total += info.Size()
	}
	return total
}
