package main

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/efgit/efgit/testrepos"
)

const (
	stormWriters = 4
	// hoursOfAGeneration is how long a writer stays with one database, which keeps each run small.
	hoursOfAGeneration = 500
	// choresEvery is how many publications a writer makes for each rollback and each prune.
	choresEvery = 200
)

// stormRoutes are drawn from for each run. One without git costs a third of the others, so it is the most common.
var stormRoutes = []string{"http", "git", "no git", "no git"}

// A landing is a generation at a cut.
type landing struct {
	Generation string
	Cut        int64
}

// A storm has several writers publish hour after hour, and kills one run in eight. Every other run must succeed.
type storm struct {
	t         *testing.T
	repo, url string // of one repository
	seed      uint64
	runs      atomic.Int64 // each moves the clock of --now
	lull      sync.RWMutex // nothing runs while it is locked

	mu           sync.Mutex
	acknowledged []landing
	rollbacks    []landing // where each went back to
	commits      []string  // that any run acknowledged
	routes       map[string]int
	steady       int
	prunes       int
	killed       int
}

// A stormWriter is one hourly job.
type stormWriter struct {
	*storm
	number   int
	random   *rand.Rand
	dir      string
	quickest time.Duration // of its recent runs
}

func (s *storm) run(publications int) {
	s.routes = map[string]int{}
	var writers sync.WaitGroup
	for number := range stormWriters {
		w := &stormWriter{s, number, rand.New(rand.NewPCG(s.seed, uint64(number))), s.t.TempDir(), time.Second}
		writers.Go(func() { w.work((publications + number) / stormWriters) })
	}
	writers.Wait()
}

func (w *stormWriter) work(publications int) {
	var sample testrepos.Sample
	var good landing
	var goodCommit string
	for n := 0; n < publications && !w.t.Failed(); n++ {
		if n%hoursOfAGeneration == 0 {
			version := 1 + w.number + n/hoursOfAGeneration*stormWriters
			sample = testrepos.Sample{Path: filepath.Join(w.t.TempDir(), "game.db"), Version: version}
		}
		switch n % choresEvery {
		case 1:
			good, goodCommit = w.publish(sample)
		case 3:
			w.rollBack(good, goodCommit)
			w.publish(sample, "--correct")
		case 5:
			w.prune()
			w.publish(sample)
		default:
			w.publish(sample)
		}
	}
}

// publish folds and publishes hours until a run is acknowledged.
func (w *stormWriter) publish(sample testrepos.Sample, flags ...string) (l landing, commit string) {
	steady := w.number%2 == 0
	if steady {
		flags = append(flags, "--floor-every", "24h")
	}
	for !w.t.Failed() {
		folded, err := sample.Advance(1)
		noError(w.t, err)
		commit, acknowledged := w.try(append([]string{"publish", "--db", sample.Path}, flags...)...)
		if !acknowledged {
			continue
		}
		l = landing{folded.Generation, folded.Cut}
		w.note(func() {
			w.acknowledged = append(w.acknowledged, l)
			if steady {
				w.steady++
			}
		})
		return l, commit
	}
	return l, ""
}

func (w *stormWriter) rollBack(to landing, commit string) {
	w.insist("rollback", to.Generation, "--to", commit)
	w.note(func() { w.rollbacks = append(w.rollbacks, to) })
}

func (w *stormWriter) prune() {
	if w.insist("prune", "--older-than", "1h") != "" {
		w.note(func() { w.prunes++ })
	}
}

// insist repeats a command until a run of it is not killed.
func (w *stormWriter) insist(args ...string) (commit string) {
	for acknowledged := false; !acknowledged && !w.t.Failed(); {
		commit, acknowledged = w.try(args...)
	}
	return commit
}

func (s *storm) note(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

// try runs a command by a random route, and may kill it.
func (w *stormWriter) try(args ...string) (commit string, acknowledged bool) {
	route := stormRoutes[w.random.IntN(len(stormRoutes))]
	repo := w.repo
	if route == "http" {
		repo = w.url
	}
	now := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC).Add(time.Duration(w.runs.Add(1)) * 15 * time.Minute)
	cmd := efgit(append(args, "--repo", repo, "--json", "--now", now.Format(time.RFC3339))...)
	// The writers fill the cores, and each run is short, so threads and collections would only cost time.
	cmd.Env = append(cmd.Env, "TMPDIR="+w.dir, "GOMAXPROCS=1", "GOGC=off", "GOMEMLIMIT=200MiB")
	// As by default, git unpacks a small push, so that gc has loose objects to pack.
	cmd.Env = append(cmd.Env, "GIT_CONFIG_SYSTEM="+os.DevNull)
	if route == "no git" {
		cmd.Env = append(cmd.Env, "PATH=")
	}
	var killAfter time.Duration
	if where := w.random.Float64(); w.random.IntN(8) == 0 {
		killAfter = 1 + time.Duration(2*where*float64(w.quickest))
	}
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr

	w.lull.RLock()
	start := time.Now()
	killed, err := runOrKill(cmd, killAfter)
	w.lull.RUnlock()
	w.note(func() { w.routes[route]++ })
	switch {
	case err != nil && killed:
		w.note(func() { w.killed++ })
		return "", false
	case err != nil:
		w.t.Errorf("%v by %s: %v\n%s%s", args, route, err, &stdout, &stderr)
		return "", false
	}
	w.quickest = min(w.quickest+w.quickest/8, time.Since(start))
	var result struct{ Commit string }
	noError(w.t, json.Unmarshal(stdout.Bytes(), &result))
	w.note(func() { w.commits = append(w.commits, result.Commit) })
	return result.Commit, true
}

func runOrKill(cmd *exec.Cmd, after time.Duration) (killed bool, err error) {
	if after == 0 {
		return false, cmd.Run()
	}
	if err := cmd.Start(); err != nil {
		return false, err
	}
	timer := time.AfterFunc(after, func() { _ = cmd.Process.Kill() })
	err = cmd.Wait()
	return !timer.Stop(), err
}
