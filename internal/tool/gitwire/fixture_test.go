package gitwire

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/efgit/efgit/internal/tool/failure"
	"github.com/efgit/efgit/testrepos"
	"github.com/efgit/efgit/testrepos/githost"
)

const branch = "refs/heads/gh-pages"

// TestMain keeps the machine's settings and credentials out of the tests.
func TestMain(m *testing.M) {
	for _, pair := range os.Environ() {
		name, _, _ := strings.Cut(pair, "=")
		isProxy := strings.HasSuffix(strings.ToLower(name), "_proxy")
		if strings.HasPrefix(name, "GIT") || isProxy ||
			slices.Contains([]string{"EMAIL", "SSH_ASKPASS", "NETRC"}, name) {
			os.Unsetenv(name)
		}
	}
	os.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	os.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	os.Setenv("GIT_TERMINAL_PROMPT", "0")
	os.Setenv("HOME", os.DevNull)
	check(os.Chdir(os.TempDir()))
	os.Exit(m.Run())
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func git(t *testing.T, dir string, args ...string) string {
	t.Helper()
	settings := []string{"-C", dir, "-c", "user.name=Test", "-c", "user.email=test@example.com"}
	out, err := exec.Command("git", append(settings, args...)...).CombinedOutput()
	if err != nil {
		t.Fatalf("git %s: %v\n%s", strings.Join(args, " "), err, out)
	}
	return strings.TrimSpace(string(out))
}

// configure gives git these keys and values, for one test.
func configure(t *testing.T, pairs ...string) {
	t.Setenv("GIT_CONFIG_COUNT", fmt.Sprint(len(pairs)/2))
	for i := 0; i < len(pairs); i += 2 {
		t.Setenv(fmt.Sprint("GIT_CONFIG_KEY_", i/2), pairs[i])
		t.Setenv(fmt.Sprint("GIT_CONFIG_VALUE_", i/2), pairs[i+1])
	}
}

func newBare(t *testing.T) string {
	dir := filepath.Join(t.TempDir(), "site.git")
	check(testrepos.NewBare(dir))
	return dir
}

// serve returns the URL of dir on the server.
func serve(t *testing.T, dir string, server *githost.Server) string {
	server.Root = filepath.Dir(dir)
	running := server.Start()
	t.Cleanup(running.Close)
	return running.URL + "/" + filepath.Base(dir)
}

// script writes a shell script and returns its path.
func script(t *testing.T, path, text string) string {
	if runtime.GOOS == "windows" {
		t.Skip("needs a shell")
	}
	check(os.MkdirAll(filepath.Dir(path), 0o777))
	check(os.WriteFile(path, []byte("#!/bin/sh\n"+text+"\n"), 0o777))
	return path
}

// overPipe makes ssh a script that runs the remote command here, and returns dir's address.
func overPipe(t *testing.T, dir, prelude string) string {
	text := prelude + "\n" + `for last; do :; done; exec sh -c "$last"`
	t.Setenv("GIT_SSH_COMMAND", script(t, filepath.Join(t.TempDir(), "ssh"), text))
	return "git@host.invalid:" + dir
}

func open(t *testing.T, location string, o Options) *Repo {
	t.Helper()
	r, err := Open(t.Context(), location, o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { r.Close() })
	return r
}

// A history makes commits that each add a file under bodies/.
type history struct {
	tip     plumbing.Hash
	files   []object.TreeEntry
	content map[plumbing.Hash][]byte
}

func noise(seed, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(seed), byte(seed >> 8)}).Read(data)
	return data
}

func (h *history) add(t *testing.T, contents ...[]byte) (Update, []Object) {
	u := Update{Ref: branch, Old: h.tip}
	var objects []Object
	if h.content == nil {
		h.content = map[plumbing.Hash][]byte{}
	}
	for _, content := range contents {
		blob := inMemory(plumbing.BlobObject, content)
		h.content[blob.ID] = content
		h.files = append(h.files, object.TreeEntry{Name: blob.ID.String(), Mode: filemode.Regular, Hash: blob.ID})
		bodies := NewTree(h.files)
		root := NewTree([]object.TreeEntry{{Name: "bodies", Mode: filemode.Dir, Hash: bodies.ID}})
		var parents []plumbing.Hash
		if !h.tip.IsZero() {
			parents = append(parents, h.tip)
		}
		committer := &Committer{author: "A <a@example.com>", committer: "C <c@example.com>"}
		commit := must(committer.Commit(t.Context(), root.ID, parents, "Add "+blob.ID.String(), time.Unix(1e9, 0)))
		objects, h.tip = append(objects, blob, bodies, root, commit), commit.ID
	}
	u.New = h.tip
	return u, objects
}

func (h *history) push(t *testing.T, r *Repo, contents ...[]byte) error {
	u, objects := h.add(t, contents...)
	return r.Push(t.Context(), u, objects)
}

// pushOne pushes a first commit to a location.
func pushOne(t *testing.T, location string, o Options) error {
	return new(history).push(t, open(t, location, o), []byte("one"))
}

// similar returns files that git will store as deltas.
func similar(count int) (contents [][]byte) {
	for i := range count {
		contents = append(contents, fmt.Append(noise(0, 2000), i))
	}
	return contents
}

// readBack reads every commit, and the file that it added.
func (h *history) readBack(t *testing.T, r *Repo) {
	t.Helper()
	ctx := t.Context()
	id := must(r.Ref(ctx, branch))
	if id != h.tip {
		t.Fatalf("the branch is at %s, want %s", id, h.tip)
	}
	for n := len(h.files); n > 0; n-- {
		commit := must(r.Commit(ctx, id))
		bodies := must(r.Tree(ctx, must(r.Tree(ctx, commit.TreeHash))[0].Hash))
		if commit.Hash != id || NewTree(bodies).ID != NewTree(h.files[:n]).ID {
			t.Fatalf("commit %d does not hold its %[1]d files", n)
		}
		want := h.content[h.files[n-1].Hash]
		blob, size, err := r.Blob(ctx, h.files[n-1].Hash)
		check(err)
		if got := must(io.ReadAll(blob)); !bytes.Equal(got, want) || size != int64(len(want)) {
			t.Fatalf("file %d differs", n)
		}
		blob.Close()
		if n > 1 {
			id = commit.ParentHashes[0]
		}
	}
}

// wantFailure checks an error's reason, that it has a fix, and that its message or fix has each phrase.
func wantFailure(t *testing.T, err error, reason string, phrases ...string) {
	t.Helper()
	f, ok := errors.AsType[*failure.Failure](err)
	if !ok || f.Reason != reason || f.Fix == "" {
		t.Fatalf("got %v (reason %q), want reason %q and a fix", err, failure.Reason(err), reason)
	}
	for _, phrase := range phrases {
		if text := err.Error() + "\n" + f.Fix; !strings.Contains(text, phrase) {
			t.Errorf("%q is not in:\n%s", phrase, text)
		}
	}
}

func wantLostRace(t *testing.T, err error) {
	t.Helper()
	if !errors.Is(err, ErrLostRace) {
		t.Errorf("got %v, want a lost race", err)
	}
}
