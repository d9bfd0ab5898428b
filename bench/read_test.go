//go:build unix

package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/efgit/efgit/internal/testkit/dbgen"
	"github.com/efgit/efgit/testrepos"
	"github.com/efgit/efgit/testrepos/mkdb"
)

// firstRelease held a snapshot's rows in memory. Reading them from disk may take half as long again.
const firstRelease = "52f986a"

var buildFirstRelease = sync.OnceValues(func() (string, error) {
	dir := filepath.Join(scratch, firstRelease)
	const script = `mkdir "$1" && git -C .. archive "$0" | tar -x -C "$1" && cd "$1" && CGO_ENABLED=0 go build ./cmd/efgit`
	if out, err := exec.Command("sh", "-c", script, firstRelease, dir).CombinedOutput(); err != nil {
		return "", fmt.Errorf("building %s: %w\n%s", firstRelease, err, out)
	}
	return filepath.Join(dir, "efgit"), nil
})

// BenchmarkRead reads, over git http-backend, a branch with two snapshots that are an hour apart.
func BenchmarkRead(b *testing.B) {
	for _, rows := range []int{500_000, 5_000_000} {
		b.Run(fmt.Sprint(rows), func(b *testing.B) { benchmarkReading(b, rows) })
	}
}

func benchmarkReading(b *testing.B, rows int) {
	dir := b.TempDir()
	repo, tables := filepath.Join(dir, "site.git"), filepath.Join(dir, "rows.db")
	succeed(b, testrepos.NewBare(repo))
	db := dbgen.Synthetic{Path: dbgen.Copy(b, mkdb.Synthetic(b, rows, 0)), Rows: rows}
	publish := []string{"publish", "--db", db.Path, "--repo", repo, "--max-file-size", "1GB"}
	measure(b, efgit(b, publish...))
	first, err := exec.Command("git", "-C", repo, "rev-parse", "--short", "gh-pages").Output()
	succeed(b, err)
	_, err = db.Advance(dbgen.Hour{Rows: 500})
	succeed(b, err)
	measure(b, efgit(b, publish...))
	url, _ := serveCopy(b, repo)

	for _, job := range []struct {
		name string
		args []string
	}{
		{"show", []string{"show"}},
		{"show-json", []string{"show", "--json"}},
		{"show-sqlite", []string{"show", "--sqlite", tables}},
		{"diff", []string{"diff", strings.TrimSpace(string(first)), "production"}},
		{"verify-db", []string{"verify", "--db", db.Path}},
	} {
		b.Run(job.name, func(b *testing.B) {
			command := func() *exec.Cmd {
				succeed(b, os.RemoveAll(tables))
				return efgit(b, append(job.args, "--repo", url)...)
			}
			const mostBytes = 128_000_000
			if rows > 500_000 { // the first release would need gigabytes
				atMost(b, "the peak memory", repeat(b, command).peak, mostBytes)
				return
			}
			released, err := buildFirstRelease()
			succeed(b, err)
			u, ratio := race(b, command, func() *exec.Cmd {
				cmd := command()
				cmd.Path = released
				return cmd
			})
			atMost(b, "the peak memory", u.peak, mostBytes)
			atMost(b, "the time over the first release's", ratio, 1.5)
		})
	}
}
