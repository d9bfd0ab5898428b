package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/testrepos"
	"github.com/efgit/efgit/testrepos/githost"
)

// longRun asks for 500 publications in each run, where the quick suite makes 20.
var longRun = os.Getenv("EFGIT_TEST_LONG") != ""

func TestPublishingSurvivesAFaultyHost(t *testing.T) {
	t.Parallel()
	repo := newSiteRepo(t)
	server := &githost.Server{Root: filepath.Dir(repo), Faults: githost.RandomFaults(1, 0.06)}
	running := server.Start()
	acknowledged := storm(t, running.URL+"/site.git", new(sync.RWMutex))
	running.Close()
	checkBranch(t, repo, acknowledged)
	if struck := server.Faults.Struck(); longRun && len(struck) < len(githost.AllFaults) {
		t.Errorf("not every fault struck a push: %v", struck)
	}
}

func TestPublishingSurvivesBesideGitGCAndGitPush(t *testing.T) {
	t.Parallel()
	repo, clone := newSiteRepo(t), t.TempDir()
	gitIn(t, clone, "init", "--quiet", "--initial-branch", "gh-pages")
	var pushed []string
	var lull sync.RWMutex
	tries := 0
	deploy := func() {
		if tries++; tries%4 == 1 { // or else git, which is slower, would lose every race
			lull.Lock()
			defer lull.Unlock()
		}
		// Either may lose to a publisher or to gc. Only a push that git acknowledges must last.
		if gitCommand(clone, "fetch", "--quiet", repo, "gh-pages").Run() != nil {
			return
		}
		gitIn(t, clone, "reset", "--quiet", "--mixed", "FETCH_HEAD")
		noError(t, os.WriteFile(filepath.Join(clone, "app.js"), fmt.Append(nil, time.Now()), 0o666))
		gitIn(t, clone, "add", "app.js")
		gitIn(t, clone, "commit", "--quiet", "--message", "Deploy the app")
		if gitCommand(clone, "push", "--quiet", repo, "gh-pages").Run() == nil {
			pushed = append(pushed, gitIn(t, clone, "rev-parse", "HEAD"))
		}
	}
	collected := 0
	collect := func() {
		if gitCommand(repo, "gc", "--quiet").Run() == nil {
			collected++
		}
	}
	stopDeploys, stopCollecting := keepDoing(deploy), keepDoing(collect)
	acknowledged := storm(t, repo, &lull)
	stopDeploys()
	stopCollecting()

	checkBranch(t, repo, acknowledged)
	history := gitIn(t, repo, "rev-list", "gh-pages")
	for _, commit := range pushed {
		if !strings.Contains(history, commit) {
			t.Errorf("git's commit %s was lost", commit)
		}
	}
	t.Logf("beside %d pushes and %d runs of gc", len(pushed), collected)
	if longRun && (len(pushed) == 0 || collected == 0) {
		t.Error("git never got its turn")
	}
}

// keepDoing repeats an act until stop is called.
func keepDoing(act func()) (stop func()) {
	done := make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() {
		for {
			select {
			case <-done:
				return
			case <-time.After(100 * time.Millisecond):
				act()
			}
		}
	})
	return func() { close(done); running.Wait() }
}

// A landing is a generation at a cut.
type landing struct {
	Generation string
	Cut        int64
}

// storm has four writers publish hour after hour, killing one run in eight, and
// returns what was acknowledged. Every run that is not killed must succeed. None runs while lull is locked.
func storm(t *testing.T, repo string, lull *sync.RWMutex) (acknowledged []landing) {
	const writers = 4
	each := 5
	if longRun {
		each = 125
	}
	var mu sync.Mutex
	var group sync.WaitGroup
	killed := 0
	for writer := range writers {
		sample := testrepos.Sample{Path: filepath.Join(t.TempDir(), "game.db"), Version: writer + 1}
		random, scratch := rand.New(rand.NewPCG(2, uint64(writer))), t.TempDir()
		group.Go(func() {
			quickest := time.Second
			for done := 0; done < each && !t.Failed(); {
				folded, err := sample.Advance(1)
				noError(t, err)
				cmd := efgit("publish", "--db", sample.Path, "--repo", repo)
				cmd.Env = append(cmd.Env, "TMPDIR="+scratch)
				var killAfter time.Duration
				if where := random.Float64(); random.IntN(8) == 0 {
					killAfter = 1 + time.Duration(1.5*where*float64(quickest))
				}
				lull.RLock()
				start := time.Now()
				out, wasKilled, err := runOrKill(cmd, killAfter)
				lull.RUnlock()
				mu.Lock()
				switch {
				case err == nil:
					acknowledged = append(acknowledged, landing{folded.Generation, folded.Cut})
					done, quickest = done+1, min(quickest+quickest/8, time.Since(start))
				case wasKilled:
					killed++
				default:
					t.Errorf("publish: %v\n%s", err, out)
				}
				mu.Unlock()
			}
		})
	}
	group.Wait()
	t.Logf("%d publications were acknowledged, and %d runs killed", len(acknowledged), killed)
	return acknowledged
}

func runOrKill(cmd *exec.Cmd, after time.Duration) (out string, killed bool, err error) {
	var output bytes.Buffer
	cmd.Stdout, cmd.Stderr = &output, &output
	if err := cmd.Start(); err != nil {
		return "", false, err
	}
	if after == 0 {
		err = cmd.Wait()
		return output.String(), false, err
	}
	timer := time.AfterFunc(after, func() { _ = cmd.Process.Kill() })
	err = cmd.Wait()
	return output.String(), !timer.Stop(), err
}

// checkBranch has git itself read every commit's index, and find each body that it names.
func checkBranch(t *testing.T, repo string, acknowledged []landing) {
	gitIn(t, repo, "fsck", "--strict", "--no-dangling")
	commits := strings.Fields(gitIn(t, repo, "rev-list", "--reverse", "gh-pages"))
	indexes := catFile(t, repo, "--batch", strings.Join(commits, ":publication.json\n")+":publication.json\n")
	cuts, inHistory := map[string]int64{}, map[landing]bool{}
	var named strings.Builder
	for _, commit := range commits {
		header, _ := indexes.ReadString('\n')
		var size int
		if _, err := fmt.Sscanf(header, "%s blob %d", new(string), &size); err != nil && len(cuts) == 0 {
			continue // the first bodies go in before there is an index
		}
		ix, err := index.Read(bytes.NewReader(indexes.Next(size+1)), format.Limits{})
		if err != nil {
			t.Fatalf("%s: %v", commit, err)
		}
		now := map[string]int64{}
		for generation, entry := range ix.Snapshots() {
			now[generation], inHistory[landing{generation, entry.Cut}] = entry.Cut, true
			fmt.Fprintf(&named, "%s:%s\n", commit, entry.Body)
		}
		for generation, cut := range cuts {
			if now[generation] < cut {
				t.Errorf("%s takes %s from cut %d to %d", commit, generation, cut, now[generation])
			}
		}
		cuts = now
	}
	for line := range strings.Lines(catFile(t, repo, "--batch-check", named.String()).String()) {
		if !strings.Contains(line, " blob ") {
			t.Errorf("an index names a body that is not in its commit: %s", line)
		}
	}
	inLog := loggedLandings(t, repo)
	for _, l := range acknowledged {
		if !inHistory[l] || inLog[l] != 1 {
			t.Errorf("%v was acknowledged; in git's history: %t, in the log: %d times", l, inHistory[l], inLog[l])
		}
	}
}

func loggedLandings(t *testing.T, repo string) map[landing]int {
	out, err := efgit("log", "--repo", repo, "--json").Output()
	noError(t, err)
	counts := map[landing]int{}
	for records := json.NewDecoder(bytes.NewReader(out)); ; {
		var l landing
		if err := records.Decode(&l); errors.Is(err, io.EOF) {
			return counts
		} else if err != nil {
			t.Fatal(err)
		}
		counts[l]++
	}
}

func catFile(t *testing.T, repo, mode, names string) *bytes.Buffer {
	cmd := gitCommand(repo, "cat-file", mode)
	cmd.Stdin = strings.NewReader(names)
	out, err := cmd.Output()
	noError(t, err)
	return bytes.NewBuffer(out)
}
