//go:build unix

package bench

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/testrepos"
	"github.com/efgit/efgit/testrepos/githost"
	"github.com/efgit/efgit/testrepos/mkdb"
)

// BenchmarkPublishOntoALongBranch publishes the real game over HTTP. Its rival does so onto a branch of one body.
func BenchmarkPublishOntoALongBranch(b *testing.B) {
	db, year := mkdb.Stratagems(b), hourlyBranch(b, hoursInYear)
	var server *githost.Server
	_, ratio := race(b, func() *exec.Cmd {
		var url string
		url, server = serveCopy(b, year)
		return efgit(b, "publish", "--db", db, "--repo", url)
	}, func() *exec.Cmd {
		url, _ := serveCopy(b, hourlyBranch(b, 1))
		return efgit(b, "publish", "--db", db, "--repo", url)
	})
	b.ReportMetric(float64(server.Down.Load()), "bytes-down")
	b.ReportMetric(float64(server.Requests.Load()), "requests")
	atMost(b, "the download, index and all,", server.Down.Load(), 64e3)
	atMost(b, "the time over that for a branch of one", ratio, 1.5)
}

func BenchmarkPublishALargeBody(b *testing.B) {
	sample := testrepos.Sample{Path: filepath.Join(b.TempDir(), "game.db")}
	_, err := sample.FoldTo(1)
	succeed(b, err)
	fold, err := sample.Open()
	succeed(b, err)
	fold.Exec(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 850000)
		INSERT INTO "<ns>_player"
		SELECT NULL, hex(randomblob(64)), randomblob(32), i, (SELECT min(number) FROM _<ns>_blocks), NULL FROM n`)
	succeed(b, fold.Close())

	for _, route := range []string{"path", "http"} {
		b.Run(route, func(b *testing.B) {
			var repo string
			u := repeat(b, func() *exec.Cmd {
				repo = newBare(b)
				if route == "http" {
					repo, _ = serveCopy(b, repo)
				}
				return efgit(b, "publish", "--json", "--db", sample.Path, "--repo", repo)
			})
			var published struct{ Snapshot index.Snapshot }
			succeed(b, json.Unmarshal(u.stdout, &published))
			site := b.TempDir()
			measure(b, efgit(b, "export", site, "--repo", repo))
			body, err := os.Stat(filepath.Join(site, published.Snapshot.Body))
			succeed(b, err)
			b.ReportMetric(float64(body.Size())/1e6, "body-MB")
			if body.Size() < 90e6 {
				b.Errorf("the body has only %d bytes", body.Size())
			}
			atMost(b, "the peak", u.peak, producerMemory)
		})
	}
}
