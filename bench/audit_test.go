//go:build unix

package bench

import (
	"bytes"
	"os/exec"
	"testing"
)

// BenchmarkAudit reads a year of hourly publications over HTTP.
func BenchmarkAudit(b *testing.B) {
	url, server := serveCopy(b, hourlyBranch(b, hoursInYear))
	b.Run("log", func(b *testing.B) {
		const cloneAndLog = `git clone -q --bare --filter=tree:0 "$0" "$1" && git -C "$1" log gh-pages`
		u, ratio := race(b,
			func() *exec.Cmd { return efgit(b, "log", "--repo", url, "--json") },
			func() *exec.Cmd { return exec.Command("sh", "-c", cloneAndLog, url, b.TempDir()) })
		if records := bytes.Count(u.stdout, []byte("\n")); records != hoursInYear {
			b.Errorf("the log has %d records", records)
		}
		atMost(b, "the time over that of a treeless clone and git log", ratio, 2)
	})
	b.Run("log-20", func(b *testing.B) {
		repeat(b, func() *exec.Cmd {
			server.Down.Store(0)
			return efgit(b, "log", "--repo", url, "-n", "20")
		})
		b.ReportMetric(float64(server.Down.Load()), "bytes-down")
		atMost(b, "the download", server.Down.Load(), 64e3)
	})
	b.Run("verify-history", func(b *testing.B) {
		u := repeat(b, func() *exec.Cmd { return efgit(b, "verify", "--repo", url, "--history") })
		atMost(b, "the peak", u.peak, 200e6)
	})
}
