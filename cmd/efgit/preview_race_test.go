package main

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/testkit/needs"
	"github.com/efgit/efgit/testrepos"
	"github.com/efgit/efgit/testrepos/githost"
)

// Production, three previews and prune all write at once, on one clock that makes every superseded body old enough to go.
// Preview 1 has production's own generation, so it names production's bodies as prune comes for them.
func TestPreviewsRacingProductionAndPruneLoseNothing(t *testing.T) {
	t.Parallel()
	const previews = 3
	rounds := needs.Size(2, 6)
	dir := t.TempDir()
	repo := filepath.Join(dir, "site.git")
	if err := testrepos.NewBare(repo); err != nil {
		t.Fatal(err)
	}
	server := (&githost.Server{Root: dir}).Start()
	defer server.Close()
	var hours atomic.Int64
	run := func(args ...string) string {
		now := time.Date(2026, 10, 1, int(hours.Add(2)), 0, 0, 0, time.UTC).Format(time.RFC3339)
		args = append(args, "--repo", server.URL+"/site.git", "--json", "--now", now)
		return succeed(t, []string{"GITHUB_REPOSITORY="}, args...)
	}

	type acknowledgement struct {
		Commit, Generation, Index string
		Snapshot                  index.Snapshot
	}
	acknowledged := make([][]acknowledgement, 1+previews) // production's, then each preview's
	var writers, pruner sync.WaitGroup
	written := make(chan struct{}, 1) // wakes prune, which starts while the next writes are under way
	for i := range acknowledged {
		sample := testrepos.Sample{Path: filepath.Join(dir, fmt.Sprint(i, ".db")), Version: i}
		command := []string{"publish"}
		if i > 0 {
			command = []string{"preview", "publish", "--pr", fmt.Sprint(i)}
		}
		writers.Go(func() {
			for range rounds {
				var a acknowledgement
				folded, err := sample.Advance(1)
				if err == nil {
					err = json.Unmarshal([]byte(run(append(command, "--db", sample.Path, "--with-bundle")...)), &a)
				}
				if err != nil {
					t.Error(err)
				}
				acknowledged[i] = append(acknowledged[i], a)
				select {
				case written <- struct{}{}:
				default:
				}
				if i == previews {
					run("preview", "promote", "--pr", fmt.Sprint(i), "-p", folded.Bundle)
				}
			}
		})
	}
	pruned := 0
	pruner.Go(func() {
		for more := true; more; {
			_, more = <-written
			pruned += strings.Count(run("prune", "--older-than", "1h"), `"path"`)
		}
	})
	writers.Wait()
	close(written)
	pruner.Wait()

	git := func(args ...string) string {
		out, err := exec.Command("git", append([]string{"-C", repo}, args...)...).CombinedOutput()
		if err != nil {
			t.Errorf("git %s: %v\n%s", args, err, out)
		}
		return string(out)
	}
	if pruned == 0 {
		t.Error("prune removed nothing, so it raced nobody")
	}
	for _, all := range acknowledged {
		for _, a := range all {
			git("merge-base", "--is-ancestor", a.Commit, "gh-pages")
		}
		if last := all[rounds-1]; !strings.Contains(git("show", "gh-pages:"+last.Index), last.Snapshot.ContentHash) {
			t.Errorf("%s has lost the last entry of %s", last.Index, last.Generation)
		}
	}
	promoted := acknowledged[previews][0] // later promotions replace no entry
	if !strings.Contains(git("show", "gh-pages:publication.json"), promoted.Snapshot.ContentHash) {
		t.Errorf("production has lost the promoted entry of %s", promoted.Generation)
	}
	// With git alone: at every commit, every index names only bodies that are there.
	for commit := range strings.FieldsSeq(git("rev-list", "gh-pages")) {
		files := git("ls-tree", "-r", "--name-only", commit)
		if !strings.Contains(files, index.FileName) {
			continue
		}
		for line := range strings.Lines(git("grep", `"body":`, commit, "--", "*"+index.FileName)) {
			named := strings.Split(line, ":")[1]
			body, _ := index.Resolve(filepath.ToSlash(filepath.Dir(named)), strings.Split(line, `"`)[3])
			if !strings.Contains("\n"+files, "\n"+body+"\n") {
				t.Errorf("at %s, %s names the missing %s", commit, named, body)
			}
		}
	}
	git("fsck", "--strict")
}
