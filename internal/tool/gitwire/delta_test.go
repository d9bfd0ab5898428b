package gitwire

import (
	"bytes"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/efgit/efgit/internal/testkit/needs"
	"github.com/efgit/efgit/testrepos/githost"
)

// Two bodies that share a run of bytes, at different offsets.
var (
	sharedRun = noise(1, 140_000) // more than two of a delta's longest copies
	baseBody  = slices.Concat(noise(2, 100), sharedRun, noise(3, 50))
	nextBody  = slices.Concat(noise(4, 254), sharedRun, noise(5, 1000))
)

// pushDelta pushes baseBody, and then nextBody with a claim that spoil may change. It returns the warnings.
func pushDelta(t *testing.T, location string, spoil func(*Delta), between func()) (*history, []string) {
	t.Helper()
	var warnings []string
	r := open(t, location, Options{Warn: func(text string) { warnings = append(warnings, text) }})
	h := &history{}
	check(h.push(t, r, baseBody))
	between()
	u, objects := h.add(t, nextBody)
	objects[0].Delta = &Delta{
		Base: h.files[0].Hash, BaseSize: int64(len(baseBody)), BaseOffset: 100,
		Offset: 254, Length: int64(len(sharedRun)),
	}
	spoil(objects[0].Delta)
	if err := r.Push(t.Context(), u, objects); err != nil {
		t.Fatal(err)
	}
	return h, warnings
}

func rightClaim(*Delta) {}

var wrongClaims = map[string]func(*Delta){
	"other bytes":     func(d *Delta) { d.BaseOffset++ },
	"another size":    func(d *Delta) { d.BaseSize++ },
	"a missing base":  func(d *Delta) { d.Base = plumbing.Hash{1} },
	"past its object": func(d *Delta) { d.Offset += 2000 },
}

func TestADeltaCostsOnlyWhatIsNew(t *testing.T) {
	dir, server := newBare(t), &githost.Server{}
	reset := func() {
		server.Up.Store(0)
		server.Down.Store(0)
	}
	h, warnings := pushDelta(t, serve(t, dir, server), rightClaim, reset)
	if up, down := server.Up.Load(), server.Down.Load(); up > 2500 || down > 1000 || warnings != nil {
		t.Errorf("%d bytes went up and %d down, with the warnings %q", up, down, warnings)
	}
	h.readBack(t, open(t, dir, Options{}))
}

func TestAWrongDeltaNeverGivesOtherBytes(t *testing.T) {
	// Git either unpacks a push or keeps it as a pack. Only the HTTP server checks each object.
	ways := []struct{ route, unpackLimit string }{{"path", "100"}, {"ssh", "1"}, {"http", "100"}}
	for name, spoil := range wrongClaims {
		count := len(ways)
		if name != "other bytes" { // which alone gives a pack that git can read
			count = needs.Size(1, count)
		}
		for _, way := range ways[:count] {
			t.Run(name+" by "+way.route, func(t *testing.T) {
				dir := newBare(t)
				git(t, dir, "config", "receive.unpackLimit", way.unpackLimit)
				h, _ := pushDelta(t, routes[way.route](t, dir), spoil, func() {})
				git(t, dir, "fsck", "--strict")
				h.readBack(t, open(t, dir, Options{}))
			})
		}
	}
}

// rewriting serves a repository with one text of its answers replaced by another of the same length.
func rewriting(server *githost.Server, old, replacement string) func(string) http.Handler {
	return func(root string) http.Handler {
		server.Root = root
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			reply := httptest.NewRecorder()
			server.ServeHTTP(reply, r)
			w.Header().Set("Content-Type", reply.Header().Get("Content-Type"))
			_, _ = io.WriteString(w, strings.Replace(reply.Body.String(), old, replacement, 1))
		})
	}
}

func TestAServerThatMayNotCheckADeltaGetsNone(t *testing.T) {
	for old, replacement := range map[string]string{"delete-refs": "no-thin x-x", "agent=git/": "agent=lib/"} {
		t.Run(replacement, func(t *testing.T) {
			server := &githost.Server{}
			host := newWitness(t, rewriting(server, old, replacement))
			pushDelta(t, host.repo, rightClaim, func() { server.Up.Store(0) })
			if up := server.Up.Load(); up < int64(len(nextBody)) {
				t.Errorf("only %d bytes went up", up)
			}
		})
	}
}

func TestAServerThatFailsOnEveryDeltaGetsTheWholeBody(t *testing.T) {
	server := &githost.Server{}
	host := newWitness(t, func(root string) http.Handler {
		server.Root = root
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if strings.HasSuffix(r.URL.Path, receivePack) && r.ContentLength < int64(len(sharedRun)) {
				http.Error(w, "no thin packs", http.StatusInternalServerError)
				return
			}
			server.ServeHTTP(w, r)
		})
	})
	h, warnings := pushDelta(t, host.repo, rightClaim, func() {})
	if !strings.Contains(strings.Join(warnings, "\n"), "the whole body was sent") {
		t.Errorf("the warnings are %q", warnings)
	}
	h.readBack(t, open(t, filepath.Join(server.Root, "site.git"), Options{}))
}

// Git words a delta that it cannot apply as it does a passing fault of its own.
func TestADeltaThatIsRefusedIsNotSentAgain(t *testing.T) {
	dir, h := newBare(t), &history{}
	check(h.push(t, open(t, dir, Options{}), baseBody))
	u, objects := h.add(t, nextBody)
	objects[0].Delta = &Delta{Base: plumbing.Hash{1}, BaseSize: 10, Length: 10}
	withNoRetries := open(t, dir, Options{RetryFor: time.Nanosecond})
	if err := withNoRetries.Push(t.Context(), u, objects); err != nil {
		t.Fatal(err)
	}
	h.readBack(t, withNoRetries)
}

func TestDeltasAgainstGitea(t *testing.T) {
	owner := githost.StartGitea(t).Admin
	try := func(name string, spoil func(*Delta)) []string {
		location := owner.NewRepository(strings.ReplaceAll(name, " ", "-"))
		location = strings.Replace(location, "://", "://owner:"+owner.Token+"@", 1)
		h, warnings := pushDelta(t, location, spoil, func() {})
		clone := t.TempDir()
		git(t, clone, "clone", "--quiet", "--branch", "gh-pages", location, ".")
		git(t, clone, "fsck", "--strict")
		body := git(t, clone, "show", "HEAD:bodies/"+h.files[1].Name)
		if body != string(bytes.TrimSpace(nextBody)) {
			t.Errorf("%s: the body has other bytes", name)
		}
		return warnings
	}
	if warnings := try("right", rightClaim); warnings != nil {
		t.Errorf("a right delta gave the warnings %q", warnings)
	}
	// The warning shows that Gitea is sent deltas at all.
	for _, name := range []string{"other bytes", "a missing base"} {
		if warnings := try(name, wrongClaims[name]); len(warnings) != 1 {
			t.Errorf("%s gave the warnings %q", name, warnings)
		}
	}
}

func TestLargeBodiesThatGitStoresAsDeltasAreStreamed(t *testing.T) {
	dir, h := newBare(t), &history{}
	body := noise(1, 5<<20)
	for hour := range 4 {
		body = slices.Concat(noise(hour+2, 300), body[100_000:], noise(hour+9, 100_000))
		check(h.push(t, open(t, dir, Options{}), body))
	}
	git(t, dir, "-c", "pack.compression=0", "repack", "-adq")
	index := must(filepath.Glob(filepath.Join(dir, "objects", "pack", "*.idx")))[0]
	if listing := git(t, dir, "verify-pack", "--stat-only", index); !strings.Contains(listing, "chain length = 2") {
		t.Fatalf("git made no chain of deltas:\n%s", listing)
	}
	overHTTP := open(t, serve(t, dir, &githost.Server{}), Options{})
	check(overHTTP.FetchObjects(t.Context(), slices.Collect(maps.Keys(h.content))))
	for _, r := range []*Repo{open(t, dir, Options{}), overHTTP} {
		h.readBack(t, r)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		for id := range h.content {
			blob, _, err := r.Blob(t.Context(), id)
			check(err)
			must(io.Copy(io.Discard, blob))
			check(blob.Close())
		}
		runtime.ReadMemStats(&after)
		if allocated := after.TotalAlloc - before.TotalAlloc; allocated > uint64(len(body)) {
			t.Errorf("reading the bodies of %s allocated %d bytes", r, allocated)
		}
	}
}
