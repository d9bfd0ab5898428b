package gitwire

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/efgit/efgit/internal/testkit/needs"
	"github.com/efgit/efgit/testrepos/githost"
)

// routes are the ways to reach a repository. Each must behave alike.
var routes = map[string]func(t *testing.T, dir string) string{
	"path":           func(_ *testing.T, dir string) string { return dir },
	"http":           func(t *testing.T, dir string) string { return serve(t, dir, &githost.Server{}) },
	"http version 0": func(t *testing.T, dir string) string { return serve(t, dir, &githost.Server{Version0: true}) },
	"http no filter": func(t *testing.T, dir string) string { return serve(t, dir, &githost.Server{NoFilter: true}) },
	"http no tree filter": func(t *testing.T, dir string) string {
		git(t, dir, "config", "uploadpackfilter.tree.allow", "false")
		return serve(t, dir, &githost.Server{})
	},
	"ssh": func(t *testing.T, dir string) string {
		git(t, dir, "config", "uploadpack.allowFilter", "true")
		return overPipe(t, dir, "")
	},
	"ssh version 0, tips only": func(t *testing.T, dir string) string { return overPipe(t, dir, "unset GIT_PROTOCOL") },
}

func onEveryRoute(t *testing.T, test func(t *testing.T, dir, location string)) {
	onRoutes(t, slices.Sorted(maps.Keys(routes)), test)
}

// onSomeRoutes takes these routes, and in a long run all of them.
func onSomeRoutes(t *testing.T, names []string, test func(t *testing.T, dir, location string)) {
	onRoutes(t, needs.Size(names, slices.Sorted(maps.Keys(routes))), test)
}

// onPushRoutes leaves out the routes that differ from these only in how they fetch.
func onPushRoutes(t *testing.T, test func(t *testing.T, dir, location string)) {
	onRoutes(t, []string{"path", "http", "ssh"}, test)
}

func onRoutes(t *testing.T, names []string, test func(t *testing.T, dir, location string)) {
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			dir := newBare(t)
			test(t, dir, routes[name](t, dir))
		})
	}
}

// packedHistory returns a history, and a function that gives it to an empty repository.
// It has an empty file, deltas, more commits than one fetch brings, and in a long run a file that is streamed.
func packedHistory(t *testing.T) (h *history, fill func(dir string)) {
	source, h := newBare(t), &history{}
	contents := append(similar(fewAncestors), nil, bytes.Repeat(noise(1, 1<<10), needs.Size(100, 4<<10+1)))
	check(h.push(t, open(t, source, Options{}), contents...))
	git(t, source, "gc", "--quiet", "--prune=now")
	return h, func(dir string) {
		check(os.CopyFS(filepath.Join(dir, "objects", "pack"), os.DirFS(filepath.Join(source, "objects", "pack"))))
		check(os.WriteFile(filepath.Join(dir, branch), []byte(h.tip.String()+"\n"), 0o666))
	}
}

func TestWhatIsPushedReadsBack(t *testing.T) {
	onSomeRoutes(t, []string{"path", "http", "ssh"}, func(t *testing.T, dir, location string) {
		r, h := open(t, location, Options{}), &history{}
		if tip := must(r.Ref(t.Context(), branch)); !tip.IsZero() {
			t.Fatalf("an empty repository has %s", tip)
		}
		check(h.push(t, r, nil))
		check(h.push(t, r, noise(1, compressedFrom)))
		h.readBack(t, r)
		git(t, dir, "fsck", "--strict")
	})
}

func TestAStaleUpdateLosesTheRace(t *testing.T) {
	onPushRoutes(t, func(t *testing.T, dir, location string) {
		r, winner := open(t, location, Options{}), &history{}
		for _, content := range []string{"on creation", "on update"} {
			loser := &history{tip: winner.tip}
			check(winner.push(t, r, []byte(content)))
			git(t, dir, "pack-refs", "--all")
			if err := loser.push(t, r, []byte("late")); !errors.Is(err, ErrLostRace) {
				t.Errorf("%s: got %v", content, err)
			}
		}
		winner.readBack(t, r)
	})
}

func TestAMissingObjectIsNotFound(t *testing.T) {
	onEveryRoute(t, func(t *testing.T, _, location string) {
		r, h, absent := open(t, location, Options{}), &history{}, plumbing.Hash{1}
		check(h.push(t, r, []byte("one")))
		must(r.Ref(t.Context(), branch))
		_, commitErr := r.Commit(t.Context(), absent)
		_, _, blobErr := r.Blob(t.Context(), absent)
		_, typeErr := r.Commit(t.Context(), h.files[0].Hash)
		for _, err := range []error{commitErr, blobErr, typeErr} {
			if !errors.Is(err, ErrNotFound) {
				t.Errorf("got %v", err)
			}
		}
	})
}

func TestReadersShareARepo(t *testing.T) {
	h, fill := packedHistory(t)
	onEveryRoute(t, func(t *testing.T, dir, location string) {
		fill(dir)
		r := open(t, location, Options{})
		var readers sync.WaitGroup
		for range 4 {
			readers.Go(func() { h.readBack(t, r) })
		}
		readers.Wait()
	})
}

func TestCopyToKeepsTheWholeHistory(t *testing.T) {
	h, fill := packedHistory(t)
	onSomeRoutes(t, []string{"path", "http", "ssh version 0, tips only"}, func(t *testing.T, dir, location string) {
		fill(dir)
		target := newBare(t)
		git(t, target, "config", "receive.unpackLimit", "1") // one file is quicker to sync than one for each object
		check(open(t, location, Options{}).CopyTo(t.Context(), open(t, target, Options{}), h.tip, branch))
		git(t, target, "fsck", "--strict")
		h.readBack(t, open(t, target, Options{}))
	})
}

func TestCopyToGoesOnOnlyFromItsOwnHistory(t *testing.T) {
	onSomeRoutes(t, []string{"http"}, func(t *testing.T, dir, location string) {
		source, h, ctx := open(t, newBare(t), Options{}), &history{}, t.Context()
		for _, contents := range [][][]byte{similar(2), {[]byte("later")}} {
			check(h.push(t, source, contents...))
			check(source.CopyTo(ctx, open(t, location, Options{}), h.tip, branch))
		}
		git(t, dir, "fsck", "--strict")
		h.readBack(t, open(t, dir, Options{}))

		other := &history{}
		unrelated := open(t, newBare(t), Options{})
		check(other.push(t, unrelated, []byte("other")))
		wantFailure(t, unrelated.CopyTo(ctx, open(t, location, Options{}), other.tip, branch), reasonDiverged)
	})
}

func TestABranchCannotBeAFolderOfAnother(t *testing.T) {
	onPushRoutes(t, func(t *testing.T, dir, location string) {
		r := open(t, location, Options{})
		u, objects := new(history).add(t, []byte("one"))
		check(r.Push(t.Context(), u, objects))
		u.Ref += "/inner"
		wantFailure(t, r.Push(t.Context(), u, objects), reasonRefConflict)
		git(t, dir, "pack-refs", "--all")
		wantFailure(t, r.Push(t.Context(), u, objects), reasonRefConflict)
	})
}

func TestSHA256IsRefusedByName(t *testing.T) {
	for name, route := range routes {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			git(t, dir, "init", "--quiet", "--bare", "--object-format=sha256")
			r, err := Open(t.Context(), route(t, dir), Options{})
			if err == nil {
				defer r.Close()
				// In version 0 an empty repository says nothing until it is pushed to.
				err = new(history).push(t, r, []byte("one"))
			}
			wantFailure(t, err, reasonUnsupported, "SHA-256")
		})
	}
}

func TestContentThatChangesIsNotPushed(t *testing.T) {
	onPushRoutes(t, func(t *testing.T, _, location string) {
		r := open(t, location, Options{})
		u, objects := new(history).add(t, []byte("one"))
		objects[0].Open = func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader("two")), nil }
		if err := r.Push(t.Context(), u, objects); err == nil || !strings.Contains(err.Error(), "changed") {
			t.Errorf("got %v", err)
		}
		if tip := must(r.Ref(t.Context(), branch)); !tip.IsZero() {
			t.Errorf("the branch moved to %s", tip)
		}
	})
}

func TestARefIsDeletedOnlyAtItsValue(t *testing.T) {
	overHTTP := func(t *testing.T, dir string, o Options) *Repo { return open(t, serve(t, dir, &githost.Server{}), o) }
	for _, open := range []func(*testing.T, string, Options) *Repo{open, openWithoutGit, overHTTP} {
		dir := newBare(t)
		r := open(t, dir, Options{})
		u, objects := new(history).add(t, []byte("one"))
		u.Ref = "refs/heads/archive"
		check(r.Push(t.Context(), u, objects))
		wantLostRace(t, r.Push(t.Context(), Update{Ref: u.Ref, Old: plumbing.Hash{1}}, nil))
		check(r.Push(t.Context(), Update{Ref: u.Ref, Old: u.New}, nil))
		if refs := git(t, dir, "for-each-ref"); refs != "" {
			t.Errorf("the repository still has %s", refs)
		}
	}
}

func TestAHistoryIsDownloadedOnce(t *testing.T) {
	dir, h, server := newBare(t), &history{}, &githost.Server{NoFilter: true}
	check(h.push(t, open(t, dir, Options{}), similar(2)...))
	r := open(t, serve(t, dir, server), Options{})
	check(r.FetchTrees(t.Context(), h.tip, 0))
	requests := server.Requests.Load()
	check(r.FetchTrees(t.Context(), h.tip, 0))
	check(r.CopyTo(t.Context(), open(t, newBare(t), Options{}), h.tip, branch))
	if more := server.Requests.Load() - requests; more != 0 {
		t.Errorf("there were %d more requests", more)
	}
}
