package model_test

// This file reads repositories with git and encoding/json alone, and compares them with the model.

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/efgit/efgit/internal/testkit/model"
	"github.com/efgit/efgit/testrepos"
)

const previewFolder = "previews/pr-1"

type repository struct {
	name, dir string
	want      model.Site
	marks     []mark // that a rollback may go to
	wasWiped  bool
	lastRead  files
}

type mark struct {
	commit string
	site   model.Site
}

// files are the contents of a commit, by path.
type files map[string][]byte

func hour(n int64) time.Time { return time.Unix(n*3600, 0).UTC() }

func (h *history) newRepository(name string) *repository {
	r := &repository{name: name, dir: filepath.Join(h.TempDir(), name+".git")}
	h.ok(testrepos.NewBare(r.dir))
	return r
}

func (r *repository) String() string { return r.name }

func (r *repository) git(h *history, args ...string) []byte {
	h.Helper()
	command := exec.Command("git", append([]string{"-C", r.dir}, args...)...)
	now := hour(h.act.Now).Format(time.RFC3339)
	command.Env = append(os.Environ(), "GIT_AUTHOR_DATE="+now, "GIT_COMMITTER_DATE="+now)
	out, err := command.Output()
	if exit, failed := errors.AsType[*exec.ExitError](err); failed {
		h.fail("git %v: %s", args, exit.Stderr)
	}
	h.ok(err)
	return out
}

// tip returns the branch's commit; "" if there is none.
func (r *repository) tip(h *history) string {
	return string(bytes.TrimSpace(r.git(h, "for-each-ref", "--format=%(objectname)", "refs/heads/gh-pages")))
}

func (r *repository) became(h *history, want model.Site) {
	if len(r.marks) == 0 || !reflect.DeepEqual(r.want, want) {
		r.marks = append(r.marks, mark{r.tip(h), want})
	}
	r.want = want
}

// wipe does what a deployer might: an ordinary commit that has none of efgit's files, a forced one, or a deletion.
func (r *repository) wipe(h *history, how string) {
	r.wasWiped = true
	if how == "delete" {
		r.git(h, "update-ref", "-d", "refs/heads/gh-pages")
		return
	}
	args := []string{"commit-tree", "-m", "Deploy", string(bytes.TrimSpace(r.git(h, "mktree")))}
	if how == "wipe" {
		args = append(args, "-p", "gh-pages")
	}
	commit := string(bytes.TrimSpace(r.git(h, args...)))
	r.git(h, "update-ref", "refs/heads/gh-pages", commit)
}

func (h *history) read(r *repository) files {
	all := files{}
	if len(r.want) == 0 && r.tip(h) == "" {
		return all
	}
	archive := tar.NewReader(bytes.NewReader(r.git(h, "archive", "gh-pages")))
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return all
		}
		h.ok(err)
		if header.Typeflag == tar.TypeReg {
			all[header.Name], err = io.ReadAll(archive)
			h.ok(err)
		}
	}
}

func (h *history) checkOut(r *repository) string {
	dir := h.TempDir()
	for name, content := range h.read(r) {
		h.ok(os.MkdirAll(filepath.Join(dir, path.Dir(name)), 0o755))
		h.ok(os.WriteFile(filepath.Join(dir, name), content, 0o644))
	}
	return dir
}

// isLost reports whether the history of the repository that decides has no copy of a body, and no mirror serves one.
func (h *history) isLost(repos []*repository, b model.Body) bool {
	names := repos[0].git(h, "rev-list", "--objects", "gh-pages")
	for _, mirror := range repos[1:] {
		names = append(names, mirror.git(h, "ls-tree", "-r", "gh-pages")...)
	}
	for hash, body := range h.bodies {
		if body == b && bytes.Contains(names, []byte(strings.TrimPrefix(hash, "sha256:"))) {
			return false
		}
	}
	return true
}

type entryJSON struct {
	Body, ContentHash string
	Floor, Cut        int64
	Coverage          *struct{ FromBlock, ToBlock int64 }
	SavedAt           time.Time
}

// decode leaves the value alone if there is no such file.
func (h *history) decode(f files, name string, value any) {
	if text, present := f[name]; present {
		h.ok(json.Unmarshal(text, value))
	}
}

// entries returns those of a folder's index, by digest.
func (h *history) entries(f files, folder string) map[string]entryJSON {
	all := map[string]entryJSON{}
	h.decode(f, path.Join(folder, "publication.json"), &struct{ Snapshots, Seeds *map[string]entryJSON }{&all, &all})
	return all
}

// orderOf returns the keys as an index has them: the snapshots, and then the seeds.
func (h *history) orderOf(f files) []string {
	place := func(key string) int { return bytes.Index(f["publication.json"], []byte(`"`+h.digestOf(key)+`":`)) }
	return slices.SortedFunc(slices.Values(keys), func(a, b string) int { return place(a) - place(b) })
}

func (h *history) isBorrowed(f files, key string) bool {
	return strings.HasPrefix(h.entries(f, previewFolder)[h.digestOf(key)].Body, "../../")
}

var flawPattern = regexp.MustCompile(`0xbad(\d{61})`)

// entryOf learns from the body itself whether it is right.
func (h *history) entryOf(f files, folder, key string, e entryJSON) model.Entry {
	if e.ContentHash == "" {
		return model.Entry{}
	}
	zipped, present := f[path.Join(folder, e.Body)]
	if !present {
		h.fail("the body %s of %s is not on the branch", e.Body, key)
	}
	unzipped, err := gzip.NewReader(bytes.NewReader(zipped))
	h.ok(err)
	text, err := io.ReadAll(unzipped)
	h.ok(err)
	body := model.Body{Key: key, From: e.Floor, Cut: e.Cut}
	if e.Coverage != nil {
		body.From, body.Cut = e.Coverage.FromBlock, e.Coverage.ToBlock
	}
	if flaw := flawPattern.FindSubmatch(text); flaw != nil {
		body.Flaw, err = strconv.ParseInt(string(flaw[1]), 10, 64)
		h.ok(err)
	}
	h.bodies[e.ContentHash] = body
	return model.Entry{Body: body, Saved: e.SavedAt.Unix() / 3600}
}

// difference says how the index, the ledger or a manifest of a folder differs from the model; "" if none does.
func (h *history) difference(f files, folder string, want model.Site) string {
	var ledger struct {
		Holds  map[string]any
		Epochs map[string]int64
	}
	var list struct{ ContentHashes []string }
	h.decode(f, path.Join(folder, "efgit.json"), &ledger)
	h.decode(f, path.Join(folder, "efgit-withdrawn.json"), &list)
	entries := h.entries(f, folder)

	var withdrawn, wantWithdrawn []string
	for digest, key := range h.names {
		line, entry, isHeld := want[key], h.entryOf(f, folder, key, entries[digest]), ledger.Holds[digest] != nil
		if entry != line.Entry || ledger.Epochs[digest] != line.Epoch || isHeld != line.Held {
			return fmt.Sprintf(
				"%s has %+v, epoch %d, held %v; want %+v",
				key,
				entry,
				ledger.Epochs[digest],
				isHeld,
				line,
			)
		}
		var manifest struct {
			Epoch int64
			Entry entryJSON
		}
		h.decode(f, path.Join(folder, "efgit-manifests", digest+".txt"), &manifest)
		if manifest.Epoch != line.Epoch || !reflect.DeepEqual(manifest.Entry, entries[digest]) {
			return fmt.Sprintf("the manifest of %s has %+v; want %+v", key, manifest, line)
		}
		for _, body := range line.Withdrawn() {
			wantWithdrawn = append(wantWithdrawn, fmt.Sprint(body))
		}
	}
	for _, hash := range list.ContentHashes {
		withdrawn = append(withdrawn, fmt.Sprint(h.bodies[hash]))
	}
	slices.Sort(withdrawn)
	slices.Sort(wantWithdrawn)
	if !slices.Equal(withdrawn, wantWithdrawn) {
		return fmt.Sprintf("these are withdrawn: %v; want %v", withdrawn, wantWithdrawn)
	}
	return ""
}

func (h *history) check(r *repository) {
	h.Helper()
	if difference := h.difference(h.read(r), "", r.want); difference != "" {
		h.fail("on %s, %s", r, difference)
	}
}

// atAnySecond requires a folder to be as the model says for one of the seconds through which the command ran.
// Nothing can set the clock that a new epoch is taken from.
func (h *history) atAnySecond(name string, got files, folder string, want func(model.Act) model.Site, then func()) {
	h.Helper()
	var difference string
	for act, end := h.act, time.Now().Unix(); act.RealTime <= end; act.RealTime++ {
		difference = h.difference(got, folder, want(act))
		if difference == "" {
			break
		}
	}
	then()
	if difference != "" {
		h.fail("on %s, %s", name, difference)
	}
}
