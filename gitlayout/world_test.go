package gitlayout_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/identity"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/testrepos"
)

func TestMain(m *testing.M) {
	for name, value := range map[string]string{
		"GIT_CONFIG_NOSYSTEM": "1", "GIT_CONFIG_GLOBAL": os.DevNull,
		"GIT_AUTHOR_NAME": "test", "GIT_AUTHOR_EMAIL": "test@example.com",
		"GIT_COMMITTER_NAME": "test", "GIT_COMMITTER_EMAIL": "test@example.com",
	} {
		if err := os.Setenv(name, value); err != nil {
			panic(err)
		}
	}
	m.Run()
}

var ctx = context.Background()

// tb is what *testing.T and *rapid.T share.
type tb interface {
	Helper()
	Cleanup(func())
	Fatalf(string, ...any)
}

// A world is a bare repository, a clock, and the real git to look and meddle with.
type world struct {
	tb
	repo string
	now  time.Time
	*gitlayout.Branch
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func tempDir(t tb) string {
	dir := must(os.MkdirTemp("", "efgit-test-"))
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

func newWorld(t tb) *world {
	w := &world{tb: t, repo: filepath.Join(tempDir(t), "site.git"), now: time.Date(2026, 9, 1, 0, 0, 0, 0, time.UTC)}
	w.ok(testrepos.NewBare(w.repo))
	w.Branch = w.open(gitlayout.Options{})
	return w
}

func (w *world) open(o gitlayout.Options) *gitlayout.Branch {
	o.Repo = w.repo
	if o.Now == nil {
		o.Now = func() time.Time { return w.now }
	}
	b := must(gitlayout.Open(ctx, o))
	w.Cleanup(func() { _ = b.Close() })
	return b
}

func (w *world) ok(err error) {
	w.Helper()
	if err != nil {
		w.Fatalf("%v", err)
	}
}

// refused expects a refusal that leaves the branch where it is.
func (w *world) refused(reason string, act func() error) {
	w.Helper()
	before := w.head()
	if err := act(); format.Reason(err) != reason {
		w.Fatalf("got %v, want the refusal %s", err, reason)
	}
	w.equal("the tip after a refusal", w.head(), before)
}

func (w *world) equal(what string, got, want any) {
	w.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		w.Fatalf("%s:\n got %v\nwant %v", what, got, want)
	}
}

func second[T any](_ T, err error) error { return err }

const stream = "c4d140b82c4f004d824c59fb46188361"

func bundle(version int) []byte { return fmt.Appendf(nil, "export const version = %d;", version) }

func generation(version int) string {
	return identity.Generation(stream, identity.Processor(bundle(version)))
}

// snapshotOf returns a valid snapshot of a version of the processor, and its entry.
func snapshotOf(version int, cut int64) (name string, body []byte, entry index.Snapshot) {
	entry = index.Snapshot{Stream: stream, Processor: identity.Processor(bundle(version)), Cut: cut, Floor: cut,
		TakenAt: format.Block{Number: cut, Hash: fmt.Sprintf("0x%064x", cut), Timestamp: cut}}
	block := fmt.Sprintf(`{"number":%d,"hash":%q,"timestamp":%d}`, cut, entry.TakenAt.Hash, cut)
	const cursorText = `{"context":{"source":[{"startBlock":0,"hash":"h1"}],"config":"h2","processor":%q},` +
		`"lastFromBlock":%d,"latestBlock":%d,"lastToBlock":%d,"unconfirmedBlocks":[]}`
	const documentText = `{"format":2,"processor":%q,"savedAt":%q,"takenAt":%s,"floor":%d,"cursor":{"key":"lastSync","value":%q}}
{"declare":"pet","id":["id"],"fields":[]}
{"block":%s}
`
	cursor := fmt.Sprintf(cursorText, entry.Processor, cut, cut+12, cut)
	document := fmt.Sprintf(documentText, entry.Processor, format.Time(time.Unix(cut, 0)), block, cut, cursor, block)
	var zipped bytes.Buffer
	z := gzip.NewWriter(&zipped)
	must(z.Write([]byte(document)))
	must(0, z.Close())
	sum := sha256.Sum256([]byte(document))
	entry.ContentHash = format.ContentHash(sum[:])
	return index.StateBody.Name(entry.ContentHash), zipped.Bytes(), entry
}

func offer(version int, cut int64) index.Offer {
	name, body, entry := snapshotOf(version, cut)
	return index.Offer{Snapshots: []index.SnapshotOffer{{
		Generation: generation(version), Entry: entry,
		Make: func(context.Context) (index.File, error) { return index.FileOf(name, body), nil },
	}}}
}

func withBundle(version int, o index.Offer) index.Offer {
	o.Bundles = []index.File{index.FileOf(index.BundleBody.Name(identity.Processor(bundle(version))), bundle(version))}
	return o
}

func hashOf(version int, cut int64) string {
	_, _, entry := snapshotOf(version, cut)
	return entry.ContentHash
}

// pathOf returns where production keeps a snapshot.
func pathOf(version int, cut int64) string {
	name, _, _ := snapshotOf(version, cut)
	return "bodies/" + name[len("state-"):][:2] + "/" + name
}

// publish publishes an hour after the last time, and returns the final commit.
func (w *world) publish(version int, cut int64) string {
	w.Helper()
	return w.publishWith(offer(version, cut), gitlayout.PublishOptions{})
}

func (w *world) preview(name string, version int, cut int64) {
	w.Helper()
	w.publishWith(offer(version, cut), gitlayout.PublishOptions{Preview: &gitlayout.Preview{Name: name}})
}

func (w *world) publishWith(o index.Offer, options gitlayout.PublishOptions) string {
	w.Helper()
	w.now = w.now.Add(time.Hour)
	done, err := w.Publish(ctx, o, options)
	w.ok(err)
	return done.Commit
}

func (w *world) gitIn(dir string, args ...string) string {
	w.Helper()
	cmd := exec.Command("git", args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "GIT_COMMITTER_DATE="+w.now.Format(time.RFC3339))
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		w.Fatalf("git %v: %v\n%s", args, err, &stderr)
	}
	return strings.TrimSpace(string(out))
}

func (w *world) git(args ...string) string { w.Helper(); return w.gitIn(w.repo, args...) }

func (w *world) head() string {
	return w.git("for-each-ref", "--format=%(objectname)", "refs/heads/gh-pages")
}

func (w *world) files() []string {
	return strings.Fields(w.git("ls-tree", "-r", "--name-only", "gh-pages"))
}

func (w *world) has(file string) bool { return slices.Contains(w.files(), file) }

func (w *world) tip() *gitlayout.Tip { return must(w.Tip(ctx)) }

// cuts returns production's cut of versions 1 to n; 0 for one with no entry.
func (w *world) cuts(n int) []int64 {
	ix := must(index.Read(strings.NewReader(w.git("show", "gh-pages:publication.json")), format.Limits{}))
	cuts := make([]int64, n)
	for i := range cuts {
		entry, _ := ix.Snapshot(generation(i + 1))
		cuts[i] = entry.Cut
	}
	return cuts
}

// log returns the records as "action cut flags", newest first.
func (w *world) log() []string {
	var lines []string
	for r, err := range w.tip().Log(ctx, 0) {
		w.ok(err)
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s %d %s", r.Action, r.Cut, strings.Join(r.Flags, " "))))
	}
	return lines
}

// faults returns the distinct reasons of an audit's findings: those still open, and those repaired.
func (w *world) faults() (open, repaired []string) {
	for _, f := range must(w.tip().Audit(ctx, gitlayout.AuditOptions{ReadBodies: true})).Findings {
		if f.RepairedBy == "" {
			open = append(open, f.Reason)
		} else {
			repaired = append(repaired, f.Reason)
		}
	}
	slices.Sort(open)
	slices.Sort(repaired)
	return slices.Compact(open), slices.Compact(repaired)
}

func (w *world) sound() {
	w.Helper()
	open, _ := w.faults()
	w.equal("open faults", open, "[]")
	w.git("fsck", "--strict")
}

// A checkout is another tool's work tree.
type checkout struct {
	*world
	dir string
}

// foreign lets another tool change the branch, commit and force-push.
func (w *world) foreign(meddle func(checkout)) string {
	w.Helper()
	c := checkout{w, tempDir(w)}
	c.git("init", "-q", "-b", "gh-pages")
	if w.head() != "" {
		c.git("pull", "-q", w.repo, "gh-pages")
	}
	meddle(c)
	c.commit()
	c.git("push", "-qf", w.repo, "HEAD:refs/heads/gh-pages")
	return w.head()
}

func (c checkout) git(args ...string) string { c.Helper(); return c.gitIn(c.dir, args...) }

func (c checkout) commit() {
	c.git("add", "-A")
	if c.git("status", "--porcelain") != "" {
		c.now = c.now.Add(time.Minute)
		c.git("commit", "-qm", "Updates")
	}
}

func (c checkout) write(file string, data []byte) {
	file = filepath.Join(c.dir, file)
	c.ok(os.MkdirAll(filepath.Dir(file), 0o777))
	c.ok(os.WriteFile(file, data, 0o666))
}

func (c checkout) remove(files ...string) {
	c.git(append([]string{"rm", "-rq", "--ignore-unmatch"}, files...)...)
}

// deploy does what a site's deployer does by default.
func (c checkout) deploy() {
	c.remove(".")
	c.write("index.html", []byte("the app"))
}

// etherfold does what "etherfold publish" does: it writes a flat body and sets the entry, whatever was there.
func (c checkout) etherfold(version int, cut int64) {
	name, body, entry := snapshotOf(version, cut)
	entry.Body, entry.SavedAt = name, format.Time(c.now)
	c.write(name, body)
	c.editIndex(func(ix *index.Index) { ix.SetSnapshot(generation(version), entry) })
}

func (c checkout) editIndex(change func(*index.Index)) {
	ix := index.New()
	if data, err := os.ReadFile(filepath.Join(c.dir, index.FileName)); err == nil {
		ix = must(index.Read(bytes.NewReader(data), format.Limits{}))
	}
	change(ix)
	c.write(index.FileName, ix.Bytes())
}
