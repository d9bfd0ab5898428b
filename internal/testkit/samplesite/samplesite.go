// Package samplesite publishes the sample game, for the tests of the jobs that read a publication.
package samplesite

import (
	"database/sql"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/preview"
	"github.com/efgit/efgit/produce"
	"github.com/efgit/efgit/testrepos"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A Game is a database of the sample game.
type Game struct {
	testrepos.Folded
	Path string
	t    *testing.T
}

// Fold makes a new database with that version of the processor, and then runs statements on it.
func Fold(t *testing.T, version, hours int, statements ...string) Game {
	sample := testrepos.Sample{Path: filepath.Join(t.TempDir(), "game.db"), Version: version, Stream: true}
	folded, err := sample.FoldTo(hours)
	check(t, err)
	db, err := sample.Open()
	check(t, err)
	for _, statement := range statements {
		db.Exec(statement)
	}
	check(t, db.Close())
	return Game{folded, sample.Path, t}
}

// Open opens the database until the test ends.
func (g Game) Open() *produce.Database {
	db, err := produce.Open(g.t.Context(), g.Path)
	check(g.t, err)
	g.t.Cleanup(func() { db.Close() })
	return db
}

// Number returns the one number that a query gives.
func (g Game) Number(query string) (n int) {
	db, err := sql.Open("sqlite", g.Path)
	check(g.t, err)
	defer db.Close()
	check(g.t, db.QueryRow(query).Scan(&n))
	return n
}

func (g Game) offer() index.Offer {
	plan, err := g.Open().Plan(g.t.Context(), produce.Options{})
	check(g.t, err)
	g.t.Cleanup(func() { plan.Close() })
	return plan.Offer()
}

// PublishToDirectory returns a new directory with the game's snapshot, and its entry.
func (g Game) PublishToDirectory() (string, index.Snapshot) {
	dir := g.t.TempDir()
	result, err := produce.Directory(g.t.Context(), dir, g.offer(), index.Rules{Now: g.Time}, false)
	check(g.t, err)
	return dir, result.Snapshots[0].Entry
}

// A Site is a bare repository.
type Site struct {
	gitlayout.Options
	t *testing.T
}

// New makes an empty site, which this machine's settings for git do not reach.
func New(t *testing.T) Site {
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	repo := filepath.Join(t.TempDir(), "site.git")
	check(t, testrepos.NewBare(repo))
	return Site{gitlayout.Options{Repo: repo}, t}
}

// Publish publishes a game at the time of its tip, and returns the entry.
func (s Site) Publish(g Game, labels ...string) index.Snapshot {
	done, err := s.openAt(g.Time).Publish(s.t.Context(), g.offer(), gitlayout.PublishOptions{Labels: labels})
	check(s.t, err)
	return done.Snapshots[0].Entry
}

// PublishPreview is Publish for a preview.
func (s Site) PublishPreview(g Game, name string) index.Snapshot {
	push := preview.Push{ID: preview.ID{Name: name}, Offer: g.offer()}
	done, err := preview.Publish(s.t.Context(), s.openAt(g.Time), push)
	check(s.t, err)
	return done.Snapshots[0].Entry
}

func (s Site) openAt(now time.Time) *gitlayout.Branch {
	s.Now = func() time.Time { return now }
	b, err := gitlayout.Open(s.t.Context(), s.Options)
	check(s.t, err)
	s.t.Cleanup(func() { b.Close() })
	return b
}
