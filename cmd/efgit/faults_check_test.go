package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
)

// checkBranch checks that git's own reading of the history, and efgit's log, have all that was acknowledged.
// An entry may fall only where a rollback sent it, and must have done so.
func checkBranch(t *testing.T, repo string, acknowledged, rollbacks []landing) {
	gitIn(t, repo, "fsck", "--strict", "--no-dangling")
	inHistory, falls := readEveryIndex(t, repo)
	for _, fall := range falls {
		if !slices.Contains(rollbacks, fall) {
			t.Errorf("%s fell to cut %d, and no rollback asked for that", fall.Generation, fall.Cut)
		}
	}
	if len(falls) != len(rollbacks) {
		t.Errorf("%d rollbacks were acknowledged, and entries fell %d times", len(rollbacks), len(falls))
	}
	inLog := loggedPublications(t, repo)
	for _, l := range acknowledged {
		if !inHistory[l] || inLog[l] != 1 {
			t.Errorf("%v was acknowledged; in git's history: %t, in the log: %d times", l, inHistory[l], inLog[l])
		}
	}
	if out, err := efgit("verify", "--repo", repo, "--history", "--read-bodies").CombinedOutput(); err != nil {
		t.Errorf("verify: %v\n%s", err, out)
	}
}

// readEveryIndex has git read every commit's index, and find each body that it names.
// It returns every entry, and those that were lower than the one before. A dropped entry falls to 0.
func readEveryIndex(t *testing.T, repo string) (entries map[landing]bool, falls []landing) {
	commits := strings.Fields(gitIn(t, repo, "rev-list", "--reverse", "gh-pages"))
	indexes := catFile(t, repo, "--batch", strings.Join(commits, ":publication.json\n")+":publication.json\n")
	entries = map[landing]bool{}
	cuts := map[string]int64{}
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
			now[generation] = entry.Cut
			entries[landing{generation, entry.Cut}] = true
			fmt.Fprintf(&named, "%s:%s\n", commit, entry.Body)
		}
		for generation, cut := range cuts {
			if now[generation] < cut {
				falls = append(falls, landing{generation, now[generation]})
			}
		}
		cuts = now
	}
	for line := range strings.Lines(catFile(t, repo, "--batch-check", named.String()).String()) {
		if !strings.Contains(line, " blob ") {
			t.Errorf("an index names a body that is not in its commit: %s", line)
		}
	}
	return entries, falls
}

func loggedPublications(t *testing.T, repo string) map[landing]int {
	out, err := efgit("log", "--repo", repo, "--json").Output()
	noError(t, err)
	counts := map[landing]int{}
	for line := range bytes.Lines(out) {
		var record struct {
			landing
			Action string
		}
		noError(t, json.Unmarshal(line, &record))
		if record.Action == "publish" {
			counts[record.landing]++
		}
	}
	return counts
}

func catFile(t *testing.T, repo, mode, names string) *bytes.Buffer {
	cmd := gitCommand(repo, "cat-file", mode)
	cmd.Stdin = strings.NewReader(names)
	out, err := cmd.Output()
	noError(t, err)
	return bytes.NewBuffer(out)
}
