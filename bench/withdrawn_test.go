//go:build unix

package bench

import (
	"path/filepath"
	"testing"

	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/job/operate"
	"github.com/efgit/efgit/testrepos"
)

// BenchmarkPublishAfterWithdrawals publishes a generation that was rolled back and corrected,
// onto a year of publications of which more than 3,000 are withdrawn.
func BenchmarkPublishAfterWithdrawals(b *testing.B) {
	url, server := serveCopy(b, hourlyBranch(b, hoursInYear))
	branch, err := gitlayout.Open(b.Context(), gitlayout.Options{Repo: filepath.Join(server.Root, "site.git")})
	succeed(b, err)
	defer branch.Close()

	sample := testrepos.Sample{Path: filepath.Join(b.TempDir(), "game.db"), Stream: true}
	publishAnHour := func(flags ...string) {
		_, err := sample.Advance(1)
		succeed(b, err)
		measure(b, efgit(b, append([]string{"publish", "--db", sample.Path, "--seed", "--repo", url}, flags...)...))
	}
	publishAnHour()
	publishAnHour()
	withdrawn := withdrawAtLeast(b, branch, 3000)
	publishAnHour("--correct")

	var down int64
	for b.Loop() {
		before := server.Down.Load()
		publishAnHour()
		down = max(down, server.Down.Load()-before)
	}
	b.ReportMetric(float64(withdrawn), "withdrawn")
	b.ReportMetric(float64(down), "bytes-down")
	atMost(b, "the download", down, 64e3)
}

// withdrawAtLeast rolls generations back to their first publications, the newest first.
func withdrawAtLeast(b *testing.B, branch *gitlayout.Branch, wanted int) (withdrawn int) {
	tip, err := branch.Tip(b.Context())
	succeed(b, err)
	var generations []string
	firstCommits := map[string]string{}
	for record, err := range tip.Log(b.Context(), 0) {
		succeed(b, err)
		if firstCommits[record.Generation] == "" {
			generations = append(generations, record.Generation)
		}
		firstCommits[record.Generation] = record.Commit
	}
	for i := 0; withdrawn < wanted; i++ {
		rollback := operate.Rollback{Generation: generations[i], Commit: firstCommits[generations[i]]}
		done, _, err := rollback.On(b.Context(), branch)
		succeed(b, err)
		withdrawn += done.WithdrawnSnapshots
	}
	return withdrawn
}
