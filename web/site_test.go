package web_test

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/job/page"
	"github.com/efgit/efgit/produce"
	"github.com/efgit/efgit/testrepos"
	"github.com/efgit/efgit/web"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// A site is the sample game and the directory that it is published to, with the page.
type site struct {
	game    testrepos.Sample
	dir     string
	options produce.Options
	rules   index.Rules
	page    index.Page
}

func newSite(t *testing.T) *site {
	root := t.TempDir()
	return &site{
		game: testrepos.Sample{Path: filepath.Join(root, "game.db")},
		dir:  filepath.Join(root, "site"),
		page: web.Page(nil),
	}
}

// play folds the game until that many hours have been played, and publishes it then.
func (s *site) play(hours int) (testrepos.Folded, *index.Result) {
	folded := must(s.game.FoldTo(hours))
	s.rules.Now = folded.Time
	return folded, must(s.publish())
}

func (s *site) publish() (result *index.Result, err error) {
	s.withOffer(func(ctx context.Context, offer index.Offer) {
		if s.page != nil {
			offer.Page = web.Page(page.DirectoryLog(s.rules))
		}
		result, err = produce.Directory(ctx, s.dir, offer, s.rules, false)
	})
	return result, err
}

func (s *site) withOffer(use func(context.Context, index.Offer)) {
	ctx := context.Background()
	db := must(produce.Open(ctx, s.game.Path))
	defer db.Close()
	plan := must(db.Plan(ctx, s.options))
	defer plan.Close()
	offer := plan.Offer()
	offer.Page = s.page
	use(ctx, offer)
}

func (s *site) keepHistory() { check(s.options.History.UnmarshalText([]byte("all"))) }

func (s *site) read(path string) []byte { return must(os.ReadFile(filepath.Join(s.dir, path))) }

func (s *site) write(path string, data []byte) {
	check(os.MkdirAll(s.dir, 0o755))
	check(os.WriteFile(filepath.Join(s.dir, path), data, 0o644))
}

func decode[T any](data []byte) (value T) {
	check(json.Unmarshal(data, &value))
	return value
}

// serve returns the URL of a new origin.
func serve(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}
