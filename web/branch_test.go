package web_test

import (
	"context"
	"path/filepath"
	"testing"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/preview"
	"github.com/efgit/efgit/internal/testkit/browser"
	"github.com/efgit/efgit/internal/tool/statichost"
	"github.com/efgit/efgit/testrepos"
	"github.com/efgit/efgit/testrepos/githost"
)

// push publishes to a preview, or to production for "".
func (s *site) push(repo, name string) {
	s.withOffer(func(ctx context.Context, offer index.Offer) {
		b := must(gitlayout.Open(ctx, gitlayout.Options{Repo: repo, Prefix: "states"}))
		defer b.Close()
		if name == "" {
			must(b.Publish(ctx, offer, gitlayout.PublishOptions{}))
		} else {
			must(preview.Publish(ctx, b, preview.Push{ID: preview.ID{Name: name}, Offer: offer}))
		}
	})
}

func TestKeepingThePageOnABranchCostsLittle(t *testing.T) {
	host := &githost.Server{Root: t.TempDir()}
	server := host.Start()
	defer server.Close()
	secondPublish := func(s *site, name string) (bytes, requests int64) {
		check(testrepos.NewBare(filepath.Join(host.Root, name)))
		for range 2 {
			host.Down.Store(0)
			host.Up.Store(0)
			host.Requests.Store(0)
			must(s.game.Advance(1))
			s.push(server.URL+"/"+name, "")
		}
		return host.Down.Load() + host.Up.Load(), host.Requests.Load()
	}
	plain := newSite(t)
	plain.page = nil
	bytesWithout, requestsWithout := secondPublish(plain, "plain.git")
	bytes, requests := secondPublish(newSite(t), "page.git")
	t.Logf("the page adds %d bytes and %d requests", bytes-bytesWithout, requests-requestsWithout)
	if bytes-bytesWithout > 8000 {
		t.Errorf("a publish moves %d bytes with the page, and %d without it", bytes, bytesWithout)
	}
}

func testPreviewOnABranch(t *testing.T, tab browser.Tab, s *site) {
	check(testrepos.NewBare(s.dir))
	production := must(s.game.FoldTo(8))
	s.push(s.dir, "")
	s.game.Version = 2
	previewed := must(s.game.FoldTo(8))
	s.push(s.dir, "pr-7")

	b := must(gitlayout.Open(t.Context(), gitlayout.Options{Repo: s.dir}))
	t.Cleanup(func() { b.Close() })
	url := serve(t, statichost.Host{Site: func(ctx context.Context) (statichost.Site, error) { return b.Tip(ctx) }})
	tab.Visit(url + "/states/previews/pr-7")
	tab.Await("h1, #generations", "states preview pr-7", "not in production")
	pair := format.Short(previewed.Generation) + " against production's " + format.Short(production.Generation)
	tab.Await("#difference", pair, "0 added · 0 removed", "gold")
}
