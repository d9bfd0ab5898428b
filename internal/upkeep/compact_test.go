package upkeep_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/audit"
	"github.com/efgit/efgit/internal/testkit/world"
	"github.com/efgit/efgit/internal/upkeep"
)

func TestCompactKeepsTheLogAndArchivesEverything(t *testing.T) {
	w, _ := world.Settled(t)
	w.Foreign(func(c world.Checkout) { c.Etherfold(2, 300) })
	for _, cut := range []int64{400, 500} {
		w.Publish(1, cut)
		before, old := w.Records(), w.Head()
		archive := w.Compact()
		w.Equal("the log", string(world.Must(json.Marshal(w.Records()))), string(world.Must(json.Marshal(before))))
		w.Equal("commits", w.Git("rev-list", "--count", "gh-pages"), 1)
		w.Equal("the archived tip", archive.Git("rev-parse", archive.Branch.Name()), old)
		w.Equal("what differs", w.Git("diff", "--name-only", old, "gh-pages"), "efgit-log.ndjson.gz")
		archive.Git("fsck", "--strict")
		w.Sound()
	}
	compacted := w.Head()
	w.Compact()
	w.Equal("the tip after compacting again", w.Head(), compacted)
	w.Equal("a prune still knows the ages", w.Prune(time.Hour, 0), []string{world.PathOf(1, 200), world.PathOf(2, 210)})
}

func TestCompactKeepsAPublicationThatLandsMeanwhile(t *testing.T) {
	w, _ := world.Settled(t)
	raced := false
	compacting := w.Open(gitlayout.Options{Now: func() time.Time {
		if !raced {
			raced = true
			w.Publish(4, 100)
		}
		return w.Now
	}})
	archive := world.New(t)
	done, _, err := upkeep.Compact(w.Context(), compacting, archive.Branch, audit.Losses)
	w.OK(err)
	w.Equal("cuts", w.Cuts(4), "[200 210 0 100]")
	w.Equal("the newest record", w.Lines()[0], "publish 100")
	archived := archive.Git("show", done.Archive.Branch+":publication.json")
	w.Equal("the archive has it", strings.Contains(archived, world.Generation(4)), true)
}

func TestCompactSaysWhatToDoAboutAKeeperThatTheHostNoLongerTakes(t *testing.T) {
	w := world.New(t)
	w.Publish(1, 100)
	hook := filepath.Join(w.Repo, "hooks", "pre-receive")
	w.OK(os.MkdirAll(filepath.Dir(hook), 0o777))
	w.OK(os.WriteFile(hook, []byte("#!/bin/sh\n! grep -qv ' refs/heads/'\n"), 0o777))
	archive := world.New(t)
	_, _, err := upkeep.Compact(w.Context(), w.Branch, archive.Branch, audit.Losses)
	if err == nil || !strings.Contains(format.Explain(err).Fix, "git update-ref -d refs/efgit/gh-pages") {
		t.Fatalf("got %v, want the advice to delete the keeper", err)
	}

	w.DropKeeper()
	_, _, err = upkeep.Compact(w.Context(), w.Branch, archive.Branch, audit.Losses)
	w.OK(err)
	w.Equal("commits once that advice is followed", w.Git("rev-list", "--count", "gh-pages"), 1)
}
