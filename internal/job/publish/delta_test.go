package publish_test

import (
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/testkit/dbgen"
	"github.com/efgit/efgit/internal/testkit/needs"
	"github.com/efgit/efgit/testrepos/githost"
)

func TestASteadyBodyIsPushedAsWhatChangedAndNothingIsDownloaded(t *testing.T) {
	git := needs.Program(t, "git")
	s := newSite(t)
	repo := s.repo.Repo
	server := &githost.Server{Root: filepath.Dir(repo)}
	running := server.Start()
	defer running.Close()
	s.repo.Repo = running.URL + "/site.git"
	s.repo.Warn = func(text string) { t.Log(text) }

	db := dbgen.Synthetic{Path: filepath.Join(t.TempDir(), "game.db"), Rows: needs.Size(6_000, 20_000)}
	must(0, db.Create())
	job := s.job(fold{path: db.Path}, index.Rules{})
	job.Input.Options.Seed, job.Input.Options.FloorEvery = false, 365*24*time.Hour
	for hour := range 3 {
		must(db.Advance(dbgen.Hour{Rows: 20}))
		up, down := server.Up.Load(), server.Down.Load()
		target := s.run(job)
		size := must(target.Value, target.Err).Snapshots[0].Body.Size
		up, down = server.Up.Load()-up, server.Down.Load()-down
		if isWhole := up > size/10; isWhole != (hour == 0) || down > 16e3 {
			t.Errorf("hour %d: a body of %d bytes took %d up and %d down", hour, size, up, down)
		}
	}
	s.auditFindsNothing()
	if out, err := exec.Command(git, "-C", repo, "fsck", "--strict").CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}
