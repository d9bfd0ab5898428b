package main

import (
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/efgit/efgit/internal/testkit/needs"
	"github.com/efgit/efgit/testrepos"
	"github.com/efgit/efgit/testrepos/githost"
	"github.com/efgit/efgit/testrepos/mkdb"
)

// onDiskAndOverHTTP runs a test on a bare repository by its path, and on another through git http-backend.
func onDiskAndOverHTTP(t *testing.T, test func(t *testing.T, dir, location string)) {
	t.Run("path", func(t *testing.T) {
		dir := newSiteRepo(t)
		test(t, dir, dir)
	})
	t.Run("http", func(t *testing.T) {
		dir := newSiteRepo(t)
		server := (&githost.Server{Root: filepath.Dir(dir)}).Start()
		defer server.Close()
		test(t, dir, server.URL+"/site.git")
	})
}

// succeeds runs efgit and returns its output. It may be called from any goroutine.
func succeeds(t *testing.T, args ...string) string {
	t.Helper()
	out, err := efgit(args...).CombinedOutput()
	if err != nil {
		t.Errorf("efgit %s: %v\n%s", strings.Join(args, " "), err, out)
	}
	return string(out)
}

func TestTheRealGameIsPublishedAndReadBack(t *testing.T) {
	t.Parallel()
	db := mkdb.Stratagems(t)
	onDiskAndOverHTTP(t, func(t *testing.T, dir, location string) {
		succeeds(t, "publish", "--db", db, "--repo", location)
		gitIn(t, dir, "fsck", "--strict")
		clone := t.TempDir()
		gitIn(t, clone, "clone", "--quiet", "--branch", "gh-pages", location, ".")
		if rows := strings.Count(succeeds(t, "show", "--dir", clone, "--json"), "\n"); rows != 4014 {
			t.Errorf("a clone holds %d rows", rows)
		}
		succeeds(t, "verify", "--repo", location, "--history", "--db", db)
		cuts, err := soundCuts(clone)
		logged := loggedPublications(t, location)
		if err != nil || len(cuts) != 1 || len(logged) != 1 {
			t.Errorf("the clone has %v, %v, and the log %v", cuts, err, logged)
		}
		for generation, cut := range cuts {
			if logged[landing{generation, cut}] != 1 {
				t.Errorf("the clone has %v, and the log %v", cuts, logged)
			}
		}
	})
}

func TestManyGenerationsArePublishedAtOnce(t *testing.T) {
	t.Parallel()
	var databases []string
	var want []landing
	for version := range needs.Size(4, 16) {
		sample := testrepos.Sample{Path: filepath.Join(t.TempDir(), "game.db"), Version: version + 1}
		folded, err := sample.FoldTo(1)
		noError(t, err)
		databases, want = append(databases, sample.Path), append(want, landing{folded.Generation, folded.Cut})
	}
	onDiskAndOverHTTP(t, func(t *testing.T, dir, location string) {
		var processes sync.WaitGroup
		for _, db := range databases {
			processes.Go(func() { succeeds(t, "publish", "--db", db, "--repo", location) })
		}
		processes.Wait()
		checkBranch(t, dir, want, nil)
		entries := strings.Count(gitIn(t, dir, "show", "gh-pages:publication.json"), `"contentHash"`)
		if entries != len(databases) {
			t.Errorf("the index has %d entries", entries)
		}
	})
}
