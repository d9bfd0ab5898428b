//go:build unix

package bench

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/job/publish"
	"github.com/efgit/efgit/internal/testkit/dbgen"
	"github.com/efgit/efgit/internal/testkit/needs"
	"github.com/efgit/efgit/internal/upkeep"
	"github.com/efgit/efgit/produce"
	"github.com/efgit/efgit/testrepos"
)

const (
	week        = 7 * 24 * time.Hour
	steadyFloor = 30 * 24 * time.Hour
)

// A yearRow is one way to publish the year, with a repository of its own.
type yearRow struct {
	name       string
	floorEvery time.Duration
	thrifty    bool // --skip-idle 12h, and prune --older-than 7d each week

	repo       string
	branch     *gitlayout.Branch
	runs       int
	published  []publishedHour
	lastPruned time.Time
	peakSite   int64
}

type publishedHour struct {
	commit, generation string
	takenAt            int64
}

// BenchmarkYear replays a real game's year of hourly publishing, in which no run may be refused.
// All the rows share one replay, which takes minutes. Run it with -benchtime 1x.
func BenchmarkYear(b *testing.B) {
	rows := []*yearRow{
		{name: "defaults"},
		{name: "skip-idle-and-prune", thrifty: true},
		{name: "floor-every", floorEvery: steadyFloor},
		{name: "floor-every-skip-idle-and-prune", floorEvery: steadyFloor, thrifty: true},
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

// replayYear returns the database as the year leaves it. It measures sizes and not
// time, so it calls the job in this process, which saves starting 25,000 others.
func replayYear(b *testing.B, rows []*yearRow) string {
	hours, dir := needs.Data(b, dbgen.GameHours), b.TempDir()
	db := filepath.Join(dir, "game.db")
	var now time.Time
	byFloor := map[time.Duration][]*yearRow{}
	for _, row := range rows {
		row.open(b, dir, func() time.Time { return now })
		byFloor[row.floorEvery] = append(byFloor[row.floorEvery], row)
	}
	succeed(b, dbgen.ReplayGame(hours, db, func(hour time.Time) {
		now = hour
		var running sync.WaitGroup
		for floorEvery, rows := range byFloor {
			running.Go(func() {
				input := publish.Input{DB: db, Options: produce.Options{FloorEvery: floorEvery}}
				if err := publishRows(b.Context(), input, rows); err != nil {
					b.Errorf("at %s: %v", now, err)
				}
			})
		}
		running.Wait()
		if b.Failed() {
			b.FailNow()
		}
		for _, row := range rows {
			row.pruneIfDue(b, now)
		}
	}))
	return db
}

// open opens the row's repository with git off the PATH, so that no push starts a process.
func (row *yearRow) open(b *testing.B, dir string, now func() time.Time) {
	row.repo = filepath.Join(dir, row.name+".git")
	succeed(b, testrepos.NewBare(row.repo))
	b.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	path := os.Getenv("PATH")
	b.Setenv("PATH", "")
	branch, err := gitlayout.Open(b.Context(), gitlayout.Options{Repo: row.repo, Now: now})
	b.Setenv("PATH", path)
	succeed(b, err)
	b.Cleanup(func() { succeed(b, branch.Close()) })
	row.branch = branch
}

// publishRows makes one snapshot, and offers it to each row.
func publishRows(ctx context.Context, input publish.Input, rows []*yearRow) error {
	return input.Prepare(ctx, func(prepared publish.Prepared) error {
		for _, row := range rows {
			if err := row.publish(ctx, prepared.Offer); err != nil {
				return fmt.Errorf("%s: %w", row.name, err)
			}
		}
		return nil
	})
}

func (row *yearRow) publish(ctx context.Context, offer index.Offer) error {
	var options gitlayout.PublishOptions
	if row.thrifty {
		options.Rules.SkipIdle = 12 * time.Hour
	}
	done, err := row.branch.Publish(ctx, offer, options)
	if err != nil {
		return err
	}
	// A run that compares nothing cannot be refused, and so would prove nothing.
	if len(done.Warnings) > 0 {
		return fmt.Errorf("it warned: %s", done.Warnings)
	}
	row.runs++
	if merged := done.Snapshots[0]; merged.Outcome == index.Published {
		row.published = append(row.published, publishedHour{done.Commit, merged.Key, merged.Entry.TakenAt.Number})
	}
	return nil
}

func (row *yearRow) pruneIfDue(b *testing.B, now time.Time) {
	if !row.thrifty || now.Sub(row.lastPruned) < week {
		return
	}
	// The site is at its largest just before a prune.
	row.peakSite = max(row.peakSite, siteSize(b, row.repo))
	row.lastPruned = now
	_, _, err := upkeep.Prune(b.Context(), row.branch, upkeep.Retention{OlderThan: week})
	succeed(b, err)
}

func (row *yearRow) weigh(b *testing.B, db string) {
	output(b, exec.Command("git", "-C", row.repo, "gc", "-q", "--prune=now"))
	output(b, efgit(b, "verify", "--repo", row.repo, "--history", "--db", db))
	site, repository := max(row.peakSite, siteSize(b, row.repo)), packSize(b, row.repo)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(row.runs), "runs")
	b.ReportMetric(float64(len(row.published)), "publications")
	b.ReportMetric(float64(site)/1e6, "peak-site-MB")
	b.ReportMetric(float64(repository)/1e6, "repository-MB")
	if row.thrifty && row.floorEvery == 0 {
		atMost(b, "the site's peak", site, 3e6)
		atMost(b, "the repository", repository, 30e6)
	}
}

// findWrongRow asks over HTTP which publication was the first to lack a row that the good database has.
// Adding the row to the database, in the first block recorded from hour 3,000 on, saves publishing the year again.
func findWrongRow(b *testing.B, row *yearRow, db string) {
	wrong := 3000
	for row.published[wrong].takenAt == row.published[wrong-1].takenAt {
		wrong++
	}
	first := row.published[wrong]
	good := dbgen.Copy(b, db)
	conn, err := sql.Open("sqlite", good)
	succeed(b, err)
	insert := fmt.Sprintf(`INSERT INTO "%s_cellOwner" VALUES (NULL, 'lost', '0x01', ?, NULL)`, first.generation)
	_, err = conn.Exec(insert, first.takenAt)
	succeed(b, cmp.Or(err, conn.Close()))

	url, server := serveCopy(b, row.repo)
	u := repeat(b, func() *exec.Cmd {
		server.Down.Store(0)
		verify := efgit(b, "verify", "--repo", url, "--history", "--db", good, "--json")
		expectFaults := exec.Command("sh", append([]string{"-c", `"$@"; test $? = 4`, "sh"}, verify.Args...)...)
		expectFaults.Env = verify.Env
		return expectFaults
	})
	var found struct{ LastGood, FirstWrong index.Revision }
	succeed(b, json.Unmarshal(u.stdout, &found))
	if found.FirstWrong.Commit != first.commit || found.LastGood.Commit != row.published[wrong-1].commit {
		b.Errorf("hour %d is commit %s, and verify found %+v", wrong, first.commit, found)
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
