//go:build unix

package bench

import (
	"cmp"
	"database/sql"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/testkit/dbgen"
	"github.com/efgit/efgit/internal/testkit/needs"
)

// A yearRow is one way to publish the year, with a repository of its own.
type yearRow struct {
	name   string
	flags  []string
	prunes bool // each week

	repo       string
	hours      []publishedHour
	lastPruned time.Time
	peakSite   int64
}

// A publishedHour is what `publish --json` said.
type publishedHour struct {
	Outcome    string
	Commit     string
	Generation string
	Snapshot   index.Snapshot
	Warnings   []struct{ Reason string }
}

// BenchmarkYear replays a real game's year of hourly publishing, in which no run may be refused.
// All the rows share one replay. Run it with -benchtime 1x.
func BenchmarkYear(b *testing.B) {
	idle, steady := []string{"--skip-idle", "12h"}, []string{"--floor-every", "30d"}
	rows := []*yearRow{
		{name: "defaults"},
		{name: "floor-every", flags: steady},
		{name: "skip-idle-and-prune", flags: idle, prunes: true},
		{name: "floor-every-skip-idle-and-prune", flags: slices.Concat(steady, idle), prunes: true},
	}
	db := replayYear(b, rows)
	for _, row := range rows {
		b.Run(row.name, func(b *testing.B) {
			for b.Loop() {
				row.weigh(b, db)
			}
		})
	}
	b.Run("find-a-wrong-row", func(b *testing.B) { findWrongRow(b, rows[0], db) })
}

// replayYear returns the database as the year leaves it.
func replayYear(b *testing.B, rows []*yearRow) string {
	hours, dir := needs.Data(b, dbgen.GameHours), b.TempDir()
	db := filepath.Join(dir, "game.db")
	for _, row := range rows {
		row.repo = filepath.Join(dir, row.name+".git")
		output(b, exec.Command("git", "init", "-q", "--bare", row.repo))
		// It is repacked once, at the end.
		output(b, exec.Command("git", "-C", row.repo, "config", "receive.autoGC", "false"))
	}
	succeed(b, dbgen.ReplayGame(hours, db, func(now time.Time) {
		clock := now.Format(time.RFC3339)
		failures := make([]error, len(rows))
		var running sync.WaitGroup
		for i, row := range rows {
			args := append([]string{"publish", "--json", "--db", db, "--repo", row.repo, "--now", clock}, row.flags...)
			publish := efgit(b, args...)
			// Without git, efgit writes the same objects and starts no process, which saves minutes here.
			publish.Env = append(publish.Env, "PATH=")
			running.Go(func() { failures[i] = row.run(publish) })
		}
		running.Wait()
		succeed(b, cmp.Or(failures...))
		for _, row := range rows {
			if row.prunes && now.Sub(row.lastPruned) >= 7*24*time.Hour {
				// The site is at its largest just before a prune.
				row.peakSite, row.lastPruned = max(row.peakSite, siteSize(b, row.repo)), now
				output(b, efgit(b, "prune", "--older-than", "7d", "--repo", row.repo, "--now", clock))
			}
		}
	}))
	return db
}

func (row *yearRow) run(publish *exec.Cmd) error {
	report, err := publish.Output()
	var hour publishedHour
	if err == nil {
		err = json.Unmarshal(report, &hour)
	}
	if err != nil {
		return fmt.Errorf("%s: %w\n%s", publish, err, report)
	}
	// A run that compares nothing cannot be refused, and so would prove nothing.
	if slices.ContainsFunc(
		hour.Warnings,
		func(w struct{ Reason string }) bool { return w.Reason == index.NotCompared },
	) {
		return fmt.Errorf("%s compared nothing: %s", publish, report)
	}
	row.hours = append(row.hours, hour)
	return nil
}

func (row *yearRow) weigh(b *testing.B, db string) {
	output(b, exec.Command("git", "-C", row.repo, "gc", "-q", "--prune=now"))
	output(b, efgit(b, "verify", "--repo", row.repo, "--history", "--db", db))
	publications := 0
	for _, hour := range row.hours {
		if hour.Outcome == "published" {
			publications++
		}
	}
	site, repository := max(row.peakSite, siteSize(b, row.repo)), packSize(b, row.repo)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(len(row.hours)), "runs")
	b.ReportMetric(float64(publications), "publications")
	b.ReportMetric(float64(site)/1e6, "peak-site-MB")
	b.ReportMetric(float64(repository)/1e6, "repository-MB")
	if row.name == "skip-idle-and-prune" {
		atMost(b, "the site's peak", site, 3e6)
		atMost(b, "the repository", repository, 30e6)
	}
}

// findWrongRow asks over HTTP which publication was the first to lack a row that the good database has.
// Adding the row to the database, in the first block recorded from hour 3,000 on, saves publishing the year again.
func findWrongRow(b *testing.B, row *yearRow, db string) {
	wrong := 3000
	for row.hours[wrong].Snapshot.TakenAt == row.hours[wrong-1].Snapshot.TakenAt {
		wrong++
	}
	first := row.hours[wrong]
	good := dbgen.Copy(b, db)
	conn, err := sql.Open("sqlite", good)
	succeed(b, err)
	insert := fmt.Sprintf(`INSERT INTO "%s_cellOwner" VALUES (NULL, 'lost', '0x01', ?, NULL)`, first.Generation)
	_, err = conn.Exec(insert, first.Snapshot.TakenAt.Number)
	succeed(b, cmp.Or(err, conn.Close()))

	url, server := serveCopy(b, row.repo)
	u := repeat(b, func() *exec.Cmd {
		server.Down.Store(0)
		verify := efgit(b, "verify", "--repo", url, "--history", "--db", good, "--json")
		expectFaults := exec.Command("sh", append([]string{"-c", `"$@"; test $? = 4`, "sh"}, verify.Args...)...)
		expectFaults.Env = verify.Env
		return expectFaults
	})
	var found struct{ LastGood, FirstWrong gitlayout.Mark }
	succeed(b, json.Unmarshal(u.stdout, &found))
	if found.FirstWrong.Commit != first.Commit || found.LastGood.Commit != row.hours[wrong-1].Commit {
		b.Errorf("hour %d is commit %s, and verify found %+v", wrong, first.Commit, found)
	}
	b.ReportMetric(float64(wrong), "wrong-hour")
	b.ReportMetric(float64(server.Down.Load())/1e6, "down-MB")
	atMost(b, "the time in seconds", u.wall.Seconds(), 30)
	// Commits, trees and indexes are a small part of what the bodies weigh.
	atMost(b, "the download", server.Down.Load(), siteSize(b, row.repo)/8)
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
	sizes := output(b, exec.Command("git", "-C", repo, "ls-tree", "-r", "--format=%(objectsize)", "gh-pages"))
	for size := range strings.FieldsSeq(sizes) {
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
