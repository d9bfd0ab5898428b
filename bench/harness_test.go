//go:build unix

// Package bench measures the built binary as its own process: wall time, CPU
// time and peak memory. It holds only benchmarks, one file a subject:
//
//	npm ci --prefix bench
//	go test ./bench -run '^$' -bench . -skip Year -benchtime 5x -timeout 3h
//	go test ./bench -run '^$' -bench Year -benchtime 1x -timeout 1h
//
// Those of the real game skip unless EFGIT_TEST_DATA names the folder of its data. The rest need nothing from outside.
// With EFGIT_BENCH_NO_GIT=1, efgit runs with no git on its PATH.
package bench

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"
)

// scratch lasts as long as the benchmarks.
var scratch string

func TestMain(m *testing.M) {
	if file := os.Getenv(reportVariable); file != "" {
		os.Exit(launch(file, os.Args[1:]))
	}
	var err error
	scratch, err = os.MkdirTemp("", "efgit-bench-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(scratch)
	m.Run()
}

var build = sync.OnceValues(func() (string, error) {
	binary := filepath.Join(scratch, "efgit")
	cmd := exec.Command("go", "build", "-o", binary, "../cmd/efgit")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("go build: %w\n%s", err, out)
	}
	return binary, nil
})

// efgit returns a command that runs the binary, which is built on first use.
func efgit(b *testing.B, args ...string) *exec.Cmd {
	b.Helper()
	binary, err := build()
	if err != nil {
		b.Fatal(err)
	}
	cmd := exec.Command(binary, args...)
	cmd.Env = append(os.Environ(), "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL="+os.DevNull)
	if os.Getenv("EFGIT_BENCH_NO_GIT") != "" {
		cmd.Env = append(cmd.Env, "PATH=")
	}
	return cmd
}

// A usage is what one process cost.
type usage struct {
	wall, cpu time.Duration
	peak      int64 // resident bytes
	stdout    []byte
}

const reportVariable = "EFGIT_BENCH_REPORT"

// measure runs a command, which must succeed. Linux starts a child's peak memory
// at its parent's, so a fresh copy of this program, which is still small, launches it.
func measure(b *testing.B, cmd *exec.Cmd) usage {
	b.Helper()
	self, err := os.Executable()
	if err != nil {
		b.Fatal(err)
	}
	file := filepath.Join(scratch, "report")
	launcher := exec.Command(self, append([]string{cmd.Path}, cmd.Args[1:]...)...)
	var stderr bytes.Buffer
	launcher.Env = append(cmd.Environ(), reportVariable+"="+file)
	launcher.Dir, launcher.Stdin, launcher.Stderr = cmd.Dir, cmd.Stdin, &stderr
	syscall.Sync() // or else its own syncs would wait for what the setting up wrote
	stdout, err := launcher.Output()
	if err != nil {
		b.Fatalf("%s: %v\n%s%s", cmd, err, stdout, &stderr)
	}
	u := usage{stdout: stdout}
	figures, err := os.ReadFile(file)
	if err == nil {
		_, err = fmt.Sscan(string(figures), &u.wall, &u.cpu, &u.peak)
	}
	if err != nil {
		b.Fatal(err)
	}
	return u
}

func launch(file string, args []string) int {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	start := time.Now()
	err := cmd.Run()
	if err == nil {
		wall, state := time.Since(start), cmd.ProcessState
		peak := state.SysUsage().(*syscall.Rusage).Maxrss
		if runtime.GOOS != "darwin" {
			peak *= 1024
		}
		err = os.WriteFile(file, fmt.Appendf(nil, "%d %d %d", wall, state.UserTime()+state.SystemTime(), peak), 0o600)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return 0
}

// repeat is a benchmark's loop. It measures a fresh command each time, and reports
// and returns the run with the median wall time, with the highest peak of them all.
func repeat(b *testing.B, command func() *exec.Cmd) usage {
	b.Helper()
	var runs []usage
	for b.Loop() {
		runs = append(runs, measure(b, command()))
	}
	return report(b, runs)
}

// race is repeat with a rival, which takes turns with the command. It also returns the command's time over the rival's.
func race(b *testing.B, command, rival func() *exec.Cmd) (usage, float64) {
	b.Helper()
	var runs, rivals []usage
	for b.Loop() {
		runs, rivals = append(runs, measure(b, command())), append(rivals, measure(b, rival()))
	}
	ours, theirs := report(b, runs), median(rivals)
	ratio := ours.wall.Seconds() / theirs.wall.Seconds()
	b.ReportMetric(theirs.wall.Seconds(), "rival-wall-s")
	b.ReportMetric(ratio, "x-rival")
	return ours, ratio
}

func median(runs []usage) usage {
	slices.SortFunc(runs, func(x, y usage) int { return cmp.Compare(x.wall, y.wall) })
	middle := runs[len(runs)/2]
	for _, u := range runs {
		middle.peak = max(middle.peak, u.peak)
	}
	return middle
}

func report(b *testing.B, runs []usage) usage {
	u := median(runs)
	b.ReportMetric(0, "ns/op") // it would count the setting up of each run
	b.ReportMetric(u.wall.Seconds(), "wall-s")
	b.ReportMetric(u.cpu.Seconds(), "cpu-s")
	b.ReportMetric(float64(u.peak)/1e6, "peak-MB")
	return u
}

// atMost fails a benchmark whose figure is past its target.
func atMost[T int64 | float64](b *testing.B, what string, got, limit T) {
	b.Helper()
	if got > limit {
		b.Errorf("%s is %v, and the target at most %v", what, got, limit)
	}
}
