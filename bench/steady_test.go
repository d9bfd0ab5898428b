//go:build unix

package bench

import (
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/efgit/efgit/internal/testkit/dbgen"
	"github.com/efgit/efgit/testrepos"
	"github.com/efgit/efgit/testrepos/githost"
	"github.com/efgit/efgit/testrepos/mkdb"
)

const floorPeriod = 30 * 24 * time.Hour

// A steadySite is a repository over HTTP, whose traffic is counted.
type steadySite struct {
	url, token string
	up, down   *atomic.Int64
}

// steadySiteOf serves a copy of a repository with git http-backend.
func steadySiteOf(b *testing.B, repo string) steadySite {
	url, server := serveCopy(b, repo)
	return steadySite{url: url, up: &server.Up, down: &server.Down}
}

func emptyRepository(b *testing.B) string {
	repo := filepath.Join(b.TempDir(), "site.git")
	succeed(b, testrepos.NewBare(repo))
	return repo
}

// publish returns a command that publishes with a steady floor, and starts the count afresh.
func (s steadySite) publish(b *testing.B, db dbgen.Synthetic, flags ...string) *exec.Cmd {
	s.up.Store(0)
	s.down.Store(0)
	cmd := efgit(b, "publish", "--json", "--db", db.Path, "--repo", s.url, "--floor-every", floorPeriod.String())
	cmd.Args = append(cmd.Args, flags...)
	cmd.Env = append(cmd.Env, "EFGIT_TOKEN="+s.token)
	return cmd
}

// reachPeriod folds idle hours, and then the first hour that lies wholly in a new period.
func reachPeriod(b *testing.B, db dbgen.Synthetic, first dbgen.Hour) {
	for advance(b, db, dbgen.Hour{}).Unix()%int64(floorPeriod.Seconds()) >= 3600 {
		continue
	}
	advance(b, db, first)
}

// laterHours publishes a database, and then measures the publishes of the hours after that.
// Their rival uploads the same body whole, to an empty repository.
func (s steadySite) laterHours(b *testing.B, db dbgen.Synthetic, hour dbgen.Hour, maxUpload int64, flags ...string) {
	measure(b, s.publish(b, db, flags...))
	var up, down int64
	u, _ := race(b, func() *exec.Cmd {
		advance(b, db, hour)
		return s.publish(b, db, flags...)
	}, func() *exec.Cmd {
		up, down = max(up, s.up.Load()), max(down, s.down.Load())
		return steadySiteOf(b, emptyRepository(b)).publish(b, db, flags...)
	})
	comparedEntry(b, u)
	b.ReportMetric(float64(up), "bytes-up")
	b.ReportMetric(float64(down), "bytes-down")
	atMost(b, "the upload", up, maxUpload)
	atMost(b, "the download", down, 64e3)
	atMost(b, "the peak", u.peak, producerMemory)
}

var hourOfALargeState = dbgen.Hour{Rows: 500}

func BenchmarkSteadySecondHour(b *testing.B) {
	db := largeState(b)
	reachPeriod(b, db, hourOfALargeState)
	steadySiteOf(b, emptyRepository(b)).laterHours(b, db, hourOfALargeState, 200e3)
}

func BenchmarkSteadySecondHourOnGitea(b *testing.B) {
	gitea := githost.StartGitea(b)
	site := steadySite{token: gitea.Admin.Token, up: new(atomic.Int64), down: new(atomic.Int64)}
	host := strings.TrimPrefix(gitea.URL, "http://")
	site.url = strings.Replace(gitea.Admin.NewRepository("site"), host, site.relay(b, host), 1)
	db := largeState(b)
	reachPeriod(b, db, hourOfALargeState)
	site.laterHours(b, db, hourOfALargeState, 200e3)
}

// relay passes connections on to a host, counts their bytes, and returns its own address.
func (s steadySite) relay(b *testing.B, host string) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	succeed(b, err)
	b.Cleanup(func() { _ = listener.Close() })
	pass := func(to, from net.Conn, count *atomic.Int64) {
		defer to.Close()
		_, _ = io.Copy(to, io.TeeReader(from, byteCounter{count}))
	}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			server, err := net.Dial("tcp", host)
			if err != nil {
				_ = client.Close()
				continue
			}
			go pass(server, client, s.up)
			go pass(client, server, s.down)
		}
	}()
	return listener.Addr().String()
}

type byteCounter struct{ count *atomic.Int64 }

func (c byteCounter) Write(p []byte) (int, error) {
	c.count.Add(int64(len(p)))
	return len(p), nil
}

// BenchmarkSteady700thHour has four more such generations on a branch of 700 publications.
// A period has 720 hours, so give it at most -benchtime 20x.
func BenchmarkSteady700thHour(b *testing.B) {
	site := steadySiteOf(b, hourlyBranch(b, 700))
	for salt := range 4 {
		other := dbgen.Synthetic{Path: filepath.Join(b.TempDir(), "state.db"), Rows: 500_000, Salt: fmt.Sprint(salt)}
		succeed(b, other.Create())
		measure(b, site.publish(b, other))
		succeed(b, os.Remove(other.Path))
	}
	db := largeState(b)
	reachPeriod(b, db, hourOfALargeState)
	for range 698 {
		advance(b, db, hourOfALargeState)
	}
	site.laterHours(b, db, hourOfALargeState, 200e3)
}

func BenchmarkSteadySeed(b *testing.B) {
	const rows = 10_000
	db := dbgen.Synthetic{Path: dbgen.Copy(b, mkdb.Synthetic(b, rows, 1_000_000)), Rows: rows}
	hour := dbgen.Hour{Rows: 10, Events: 1000}
	reachPeriod(b, db, hour)
	steadySiteOf(b, emptyRepository(b)).laterHours(b, db, hour, 500e3, "--seed")
}

// BenchmarkSteadyRepository measures the repository after 240 hours of 100,000 rows. It runs once, whatever -benchtime says.
func BenchmarkSteadyRepository(b *testing.B) {
	const rows = 100_000
	db := dbgen.Synthetic{Path: dbgen.Copy(b, mkdb.Synthetic(b, rows, 0)), Rows: rows}
	url, server := serveCopy(b, emptyRepository(b))
	site := steadySite{url: url, up: &server.Up, down: &server.Down}
	reachPeriod(b, db, dbgen.Hour{})
	for range 240 {
		advance(b, db, dbgen.Hour{Rows: 100})
		if out, err := site.publish(b, db).CombinedOutput(); err != nil {
			b.Fatalf("%v\n%s", err, out)
		}
	}
	repo := filepath.Join(server.Root, "site.git")
	git := func(args ...string) string {
		return string(measure(b, exec.Command("git", append([]string{"-C", repo}, args...)...)).stdout)
	}
	var bodies float64
	for size := range strings.FieldsSeq(git("ls-tree", "-r", "--format=%(objectsize)", "gh-pages", "bodies")) {
		bytes, err := strconv.ParseFloat(size, 64)
		succeed(b, err)
		bodies += bytes
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(bodies/1e6, "bodies-MB")
	b.ReportMetric(folderSize(b, repo)/1e6, "before-gc-MB")
	for _, packing := range [][]string{{"gc"}, {"repack", "-adf"}} {
		git(append(packing, "--quiet")...)
		size := folderSize(b, repo)
		b.ReportMetric(size/1e6, "after-"+packing[0]+"-MB")
		b.ReportMetric(100*size/bodies, "after-"+packing[0]+"-%")
		atMost(b, "after git "+packing[0]+", the repository's percentage of the bodies", 100*size/bodies, 3)
	}
	git("fsck", "--strict")
	measure(b, efgit(b, "verify", "--history", "--read-bodies", "--repo", repo))
}

func folderSize(b *testing.B, folder string) (size float64) {
	succeed(b, filepath.WalkDir(folder, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			size += float64(info.Size())
		}
		return err
	}))
	return size
}
