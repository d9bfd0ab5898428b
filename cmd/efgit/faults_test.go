package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/efgit/efgit/internal/testkit/needs"
	"github.com/efgit/efgit/testrepos/githost"
)

// faultRunSize returns how many publications the fault run makes, and its seed. The quick suite makes a few,
// EFGIT_TEST_LONG=1 makes a thousand, and EFGIT_TEST_PUBLISHES and EFGIT_TEST_SEED choose both.
func faultRunSize(t *testing.T) (publications int, seed uint64) {
	number := func(variable string, otherwise int) int {
		if os.Getenv(variable) == "" {
			return otherwise
		}
		n, err := strconv.Atoi(os.Getenv(variable))
		if err != nil {
			t.Fatalf("%s: %v", variable, err)
		}
		return n
	}
	return number("EFGIT_TEST_PUBLISHES", needs.Size(24, 1000)), uint64(number("EFGIT_TEST_SEED", 1))
}

// Writers publish, roll back and prune, and are killed at it. They reach one repository through a
// faulty host, through git and without git, while git itself pushes to it and collects its garbage.
func TestPublishingSurvivesFaults(t *testing.T) {
	t.Parallel()
	publications, seed := faultRunSize(t)
	repo := newSiteRepo(t)
	server := &githost.Server{Root: filepath.Dir(repo), Faults: githost.RandomFaults(seed, 0.06)}
	running := server.Start()
	s := &storm{t: t, repo: repo, url: running.URL + "/site.git", seed: seed}
	deployer := newAppDeployer(t, repo, &s.lull)
	collected := 0
	collect := func() {
		if gitCommand(repo, "gc", "--quiet").Run() == nil {
			collected++
		}
	}

	start := time.Now()
	stopDeploying, stopCollecting := keepDoing(deployer.deploy), keepDoing(collect)
	s.run(publications)
	stopDeploying()
	stopCollecting()
	running.Close()
	struck := server.Faults.Struck()
	t.Logf("seed %d: %d publications were acknowledged in %s, %d of them with a steady floor",
		seed, len(s.acknowledged), time.Since(start).Round(time.Second), s.steady)
	t.Logf("runs by route: %v; killed: %d", s.routes, s.killed)
	t.Logf("requests to the host: %d; faults that struck a push: %v", server.Requests.Load(), struck)
	t.Logf("beside %d rollbacks, %d prunes that removed bodies, %d pushes by git and %d runs of gc",
		len(s.rollbacks), s.prunes, len(deployer.pushed), collected)

	checkBranch(t, repo, s.acknowledged, s.rollbacks)
	history := gitIn(t, repo, "rev-list", "gh-pages")
	for _, commit := range append(s.commits, deployer.pushed...) {
		if !strings.Contains(history, commit) {
			t.Errorf("commit %s was acknowledged, and is lost", commit)
		}
	}
	if len(s.rollbacks) == 0 || s.prunes == 0 {
		t.Error("nothing was rolled back, or nothing was pruned")
	}
	const enoughForEveryFault = 1000
	if publications < enoughForEveryFault {
		return
	}
	if len(struck) < len(githost.AllFaults) || s.killed == 0 {
		t.Error("not every fault struck")
	}
	if len(deployer.pushed) == 0 || collected == 0 {
		t.Error("git never got its turn")
	}
}

// An appDeployer pushes an app to the branch with git.
type appDeployer struct {
	t           *testing.T
	repo, clone string
	lull        *sync.RWMutex
	tries       int
	pushed      []string
}

func newAppDeployer(t *testing.T, repo string, lull *sync.RWMutex) *appDeployer {
	d := &appDeployer{t: t, repo: repo, clone: t.TempDir(), lull: lull}
	gitIn(t, d.clone, "init", "--quiet", "--initial-branch", "gh-pages")
	gitIn(t, d.clone, "config", "gc.auto", "0")
	return d
}

func (d *appDeployer) deploy() {
	d.tries++
	if d.tries%4 == 1 { // or else git, which is slower, would lose every race
		d.lull.Lock()
		defer d.lull.Unlock()
	}
	// Either may lose to a publisher or to gc. Only a push that git acknowledges must last.
	if gitCommand(d.clone, "fetch", "--quiet", d.repo, "gh-pages").Run() != nil {
		return
	}
	gitIn(d.t, d.clone, "reset", "--quiet", "--mixed", "FETCH_HEAD")
	noError(d.t, os.WriteFile(filepath.Join(d.clone, "app.js"), fmt.Append(nil, time.Now()), 0o666))
	gitIn(d.t, d.clone, "add", "app.js")
	gitIn(d.t, d.clone, "commit", "--quiet", "--message", "Deploy the app")
	if gitCommand(d.clone, "push", "--quiet", d.repo, "gh-pages").Run() == nil {
		d.pushed = append(d.pushed, gitIn(d.t, d.clone, "rev-parse", "HEAD"))
	}
}

// keepDoing repeats an act until stop is called, for about a tenth of the time.
func keepDoing(act func()) (stop func()) {
	done := make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() {
		for pause := 300 * time.Millisecond; ; {
			select {
			case <-done:
				return
			case <-time.After(pause):
			}
			start := time.Now()
			act()
			pause = 10 * time.Since(start)
		}
	})
	return func() {
		close(done)
		running.Wait()
	}
}
