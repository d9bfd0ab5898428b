package web_test

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/audit"
	"github.com/efgit/efgit/internal/job/operate"
	"github.com/efgit/efgit/internal/testkit/browser"
	"github.com/efgit/efgit/internal/upkeep"
	"github.com/efgit/efgit/testrepos"
)

const falseValue = "forged"

// A forger can push to a story's branch, and has no key of the project's.
type forger struct {
	*story
	clone string
}

func (f forger) git(args ...string) {
	f.t.Helper()
	cmd := exec.Command("git", append([]string{"-c", "user.name=a", "-c", "user.email=a@example.com"}, args...)...)
	cmd.Dir = f.clone
	cmd.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
	if out, err := cmd.CombinedOutput(); err != nil {
		f.t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
}

// push commits what a forgery does to the branch's files.
func (f forger) push(forge func()) {
	f.git("fetch", "-q", f.site.dir, "gh-pages")
	f.git("reset", "-q", "--hard", "FETCH_HEAD")
	forge()
	f.git("add", "-A")
	f.git("commit", "-qm", "Forge")
	f.git("push", "-q", f.site.dir, "HEAD:refs/heads/gh-pages")
}

func (f forger) read(name string) []byte { return must(os.ReadFile(filepath.Join(f.clone, name))) }

func (f forger) write(name string, content []byte) {
	file := filepath.Join(f.clone, name)
	check(os.MkdirAll(filepath.Dir(file), 0o755))
	check(os.WriteFile(file, content, 0o644))
}

func (f forger) editManifest(old, text string) {
	name := index.ManifestPath(f.folded.Generation)
	f.write(name, bytes.Replace(f.read(name), []byte(old), []byte(text), 1))
}

// falsePatch returns the path of the last listed patch, and a sound patch that gives another value in its place.
func (f forger) falsePatch(trueValue string) (listed, name string, content []byte) {
	text := f.read(index.ManifestPath(f.folded.Generation))
	patches := must(index.ReadManifest(bytes.NewReader(text), f.folded.Generation, format.Limits{})).Patches
	listed = patches[len(patches)-1].Body
	document := must(io.ReadAll(must(gzip.NewReader(bytes.NewReader(f.read(listed))))))
	document = bytes.Replace(document, []byte(trueValue), []byte(falseValue), 1)
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	must(w.Write(document))
	check(w.Close())
	return listed, fmt.Sprintf("patch-%x.ndjson.gz", sha256.Sum256(document)), packed.Bytes()
}

// publishValue plays an hour in which one row gets a value.
func (s *story) publishValue(value string) chapter {
	s.fold(func(fold *testrepos.Fold) {
		s.beginBlock(fold)
		s.put(fold, 0, value, "rich")
	})
	s.publish(s.site.game.Path, nil)
	return s.chapter
}

func testForgeries(t *testing.T, b *browser.Browser) {
	s := newStory(t, b, 1, nil)
	s.signWith("ours")
	f := forger{s, t.TempDir()}
	f.git("init", "-q")
	a := openApp(t, b, s.folded, s.index)
	keys := publicKeys("ours", "spare")

	visit := func(o options) following {
		return browser.Call[following](a.tab, callExport, "/test/following.js", "comeBack", a.with(o))
	}
	expect := func(when string, want chapter, asked ...string) {
		t.Helper()
		for _, database := range []string{"signed", "memory"} {
			got := visit(options{"database": database, "keys": keys})
			if !maps.Equal(got.Rows, want.rows) || !slices.Equal(slices.Compact(got.Asked), asked) {
				const report = "%s, %s asked for %v and holds %q; want %v and %q"
				t.Fatalf(report, when, database, got.Asked, got.Rows["owner rich"], asked, want.rows["owner rich"])
			}
		}
	}
	expectRefused := func(when string, kept chapter) {
		t.Helper()
		expect(when, kept)
		got := a.start(options{"database": when, "keys": keys})
		if got.Snapshot.String() != "not-bootstrapped unsigned" || got.Installed != nil {
			t.Fatalf("%s, a first visit ends as %v with %v", when, got.Snapshot, got.Installed)
		}
	}
	expectFooled := func(database string) {
		t.Helper()
		if got := visit(options{"database": database}).Rows["owner rich"]; got != falseValue {
			t.Fatalf("the forgery does not work on a tab with no keys, which holds %q", got)
		}
	}
	restore := func() {
		_, _, err := upkeep.Restore(t.Context(), s.branch(), nil, audit.Losses)
		check(err)
	}

	first := s.publishValue("first")
	expect("at first", first, "state")

	// A whole false site, which is sound in itself and signed by the forger's own key.
	other := newStory(t, b, 1, nil)
	other.signWith("theirs")
	other.publishValue("first")
	other.publishValue(falseValue)
	f.push(func() {
		f.git("fetch", "-q", other.site.dir, "gh-pages")
		f.git("checkout", "FETCH_HEAD", "--", ".")
	})
	expectFooled("a false snapshot")
	expectRefused("after a false snapshot", first)
	restore()
	second := s.publishValue("second")
	expect("after a restore", second, "patch")

	f.push(func() { f.editManifest(`"epoch":0`, `"epoch":777000000000`) })
	expectRefused("after a false epoch", second)
	restore()

	visit(options{"database": "gains keys"})
	third := s.publishValue("third")
	f.push(func() {
		listed, name, content := f.falsePatch("third")
		f.write(name, content)
		f.editManifest(listed, name)
	})
	expectFooled("gains keys")
	expectRefused("after a false list of patches", second)
	expectRefused("gains keys", second)
	restore()
	// Its false rows go by the content hash that is signed.
	if got := visit(options{"database": "gains keys", "keys": keys}); !maps.Equal(got.Rows, third.rows) {
		t.Fatalf("a tab that gained keys holds %q", got.Rows["owner rich"])
	}

	f.push(func() {
		listed, _, content := f.falsePatch("third")
		f.write(listed, content)
	})
	expect("after false bytes for a listed patch", third, "patch", "state")
	restore()

	_, _, err := operate.Rollback{Generation: s.folded.Generation, Commit: first.commit}.On(t.Context(), s.branch())
	check(err)
	expect("after a rollback", first, "state")
	f.push(func() { f.git("checkout", third.commit, "--", ".") })
	expect("after a replay of what was withdrawn", first)
	keys = publicKeys("ours", "a new spare")
	expect("after a replay to a build with other keys", first)
}

func (v laterVisit) etherfoldWithKeys() {
	keyed := options{"keys": publicKeys("ours")}
	v.expectIndexing(v.index(nil), "found installed", v.first)
	if got := v.index(keyed); got.Lookup != "unreachable" || got.State+got.Seed != "" || got.Failure != "unsigned" {
		v.t.Errorf("on a site that is not signed: %+v", got)
	}

	v.branch.signWith("ours")
	good := v.branch.publish(8)
	wrong := v.branch.publish(9)
	replay := v.branch.frozen(v.browser)
	mirror := v.branch.mirror(v.browser)
	keyed["locations"] = []string{replay, mirror.index}
	v.expectIndexing(v.index(keyed), "found installed", wrong)
	v.branch.rollBack(good)
	if got := v.index(keyed); got.State != hashOf(good) || got.Failure != "" {
		v.t.Errorf("after a rollback: %+v", got)
	}

	keyed["keys"] = publicKeys("ours", "spare")
	mirror.answer("", dropConnection)
	if got := v.index(keyed); got.State != "" || got.Failure != "withdrawn" {
		v.t.Errorf("a build with one more key took a replay: %+v", got)
	}
}
