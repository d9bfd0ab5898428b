package web_test

import (
	"context"
	"net/http"
	"path"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/format/signature"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/job/operate"
	"github.com/efgit/efgit/internal/preview"
	"github.com/efgit/efgit/internal/testkit/browser"
	"github.com/efgit/efgit/internal/tool/statichost"
	"github.com/efgit/efgit/testrepos"
)

// A pagesBranch is the sample game's branch, which a host serves as GitHub Pages would: with max-age=600.
type pagesBranch struct {
	t      *testing.T
	site   *site
	folded testrepos.Folded // at the last publication
	host   http.Handler
	index  string // its URL
	keys   signature.Keys

	snapshotRequests atomic.Int64
}

func newPagesBranch(t *testing.T, b *browser.Browser) *pagesBranch {
	p := &pagesBranch{t: t, site: newSite(t)}
	p.site.page = nil
	check(testrepos.NewBare(p.site.dir))
	served := p.open()
	var oneAtATime sync.Mutex
	host := statichost.Host{Site: func(ctx context.Context) (statichost.Site, error) { return served.Tip(ctx) }}
	p.host = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		oneAtATime.Lock()
		defer oneAtATime.Unlock()
		if r.Method != http.MethodGet {
			t.Errorf("the host was sent %s %s", r.Method, r.URL)
		}
		if isSnapshotRequest(r) {
			p.snapshotRequests.Add(1)
		}
		host.ServeHTTP(w, r)
	})
	p.index = b.Serve(p.host) + "/" + index.FileName
	return p
}

func isSnapshotRequest(r *http.Request) bool {
	return strings.HasPrefix(path.Base(r.URL.Path), string(index.StateBody))
}

func (p *pagesBranch) open() *gitlayout.Branch {
	branch := must(gitlayout.Open(p.t.Context(), gitlayout.Options{Repo: p.site.dir, Keys: p.keys}))
	p.t.Cleanup(func() { branch.Close() })
	return branch
}

// signWith makes the later runs sign with one of the tests' keys.
func (p *pagesBranch) signWith(name string) {
	private, _ := keyNamed(name)
	p.keys = must(signature.Parse(nil, private))
}

// publish publishes the game when that many hours have been played.
func (p *pagesBranch) publish(hours int) *gitlayout.Publication {
	return p.publishWith(hours, gitlayout.PublishOptions{})
}

func (p *pagesBranch) publishWith(hours int, options gitlayout.PublishOptions) (published *gitlayout.Publication) {
	p.folded = must(p.site.game.FoldTo(hours))
	p.site.withOffer(func(ctx context.Context, offer index.Offer) {
		published = must(p.open().Publish(ctx, offer, options))
	})
	return published
}

func (p *pagesBranch) rollBack(to *gitlayout.Publication) {
	_, _, err := operate.Rollback{Generation: p.folded.Generation, Commit: to.Commit}.On(p.t.Context(), p.open())
	check(err)
}

func (p *pagesBranch) preview(hours int, name string) (published *gitlayout.Publication) {
	p.folded = must(p.site.game.FoldTo(hours))
	p.site.withOffer(func(ctx context.Context, offer index.Offer) {
		published = must(preview.Publish(ctx, p.open(), preview.Push{ID: preview.ID{Name: name}, Offer: offer}))
	})
	return published
}

// heldUp returns the index of a mirror that holds up some requests until it is released.
func (p *pagesBranch) heldUp(b *browser.Browser, holds func(*http.Request) bool) (location string, release func()) {
	released, release := context.WithCancel(context.Background())
	p.t.Cleanup(release)
	handler := func(w http.ResponseWriter, r *http.Request) {
		if holds(r) {
			select {
			case <-released.Done():
			case <-r.Context().Done():
			}
		}
		if r.Context().Err() == nil && p.t.Context().Err() == nil {
			p.host.ServeHTTP(w, r)
		}
	}
	return b.Serve(http.HandlerFunc(handler)) + "/" + index.FileName, release
}

// frozen returns the index of a mirror that stays as the branch is now.
func (p *pagesBranch) frozen(b *browser.Browser) string {
	tip := must(p.open().Tip(p.t.Context()))
	host := statichost.Host{Site: func(context.Context) (statichost.Site, error) { return tip, nil }}
	var oneAtATime sync.Mutex
	return b.Serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		oneAtATime.Lock()
		defer oneAtATime.Unlock()
		host.ServeHTTP(w, r)
	})) + "/" + index.FileName
}

// A faultyMirror serves the branch, except where it is told otherwise.
type faultyMirror struct {
	index string
	fault atomic.Pointer[mirrorFault]
}

type mirrorFault struct {
	suffix  string
	handler http.HandlerFunc
}

func (p *pagesBranch) mirror(b *browser.Browser) *faultyMirror {
	m := new(faultyMirror)
	m.answer("", nil)
	m.index = b.Serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fault := m.fault.Load()
		if fault.handler == nil || !strings.HasSuffix(r.URL.Path, fault.suffix) {
			p.host.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Access-Control-Allow-Origin", "*")
		fault.handler(w, r)
	})) + "/" + index.FileName
	return m
}

// answer gives the paths with a suffix to a handler, in place of the last such fault. A nil handler mends the mirror.
func (m *faultyMirror) answer(suffix string, handler http.HandlerFunc) {
	m.fault.Store(&mirrorFault{suffix, handler})
}

// expectEntry checks that a store holds a publication's snapshot.
func (a app) expectEntry(got outcome, published *gitlayout.Publication) {
	a.t.Helper()
	want := published.Snapshots[0].Entry.ContentHash
	if got.Installed == nil || got.Installed.ContentHash != want || len(got.Rows["player"]) == 0 {
		a.t.Errorf("the store holds %v with %d players, want %s", got.Installed, len(got.Rows["player"]), want)
	}
}
