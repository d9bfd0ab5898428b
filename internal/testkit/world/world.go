// Package world gives the tests of a branch a bare repository, a clock, tiny snapshots to publish,
// and the real git to look and meddle with.
package world

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/audit"
	"github.com/efgit/efgit/testrepos"
)

// Day is 24 hours.
const Day = 24 * time.Hour

// Main runs a package's tests with none of the user's git settings.
func Main(m *testing.M) {
	for name, value := range map[string]string{
		"GIT_CONFIG_NOSYSTEM": "1", "GIT_CONFIG_GLOBAL": os.DevNull,
		"GIT_TEST_FSYNC":  "0", // no test cuts the power
		"GIT_AUTHOR_NAME": "test", "GIT_AUTHOR_EMAIL": "test@example.com",
		"GIT_COMMITTER_NAME": "test", "GIT_COMMITTER_EMAIL": "test@example.com",
	} {
		Must(0, os.Setenv(name, value))
	}
	m.Run()
}

// Must returns the value, and panics at an error.
func Must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// Err returns the error of two results.
func Err[T any](_ T, err error) error { return err }

// A World is one repository and its clock. A method that returns no error fails the test at one.
type World struct {
	testing.TB
	Repo   string // its folder
	Now    time.Time
	Branch *gitlayout.Branch // that the methods act on
}

// New returns a world whose repository is empty.
func New(t testing.TB) *World {
	w := &World{TB: t, Repo: filepath.Join(t.TempDir(), "site.git"), Now: time.Date(2026, 9, 1, 0, 0, 0, 0, time.UTC)}
	w.OK(testrepos.NewBare(w.Repo))
	w.Branch = w.Open(gitlayout.Options{})
	return w
}

// Open opens a branch. The repository and the clock are the world's, unless the options have others.
func (w *World) Open(o gitlayout.Options) *gitlayout.Branch {
	if o.Repo == "" {
		o.Repo = w.Repo
	}
	if o.Now == nil {
		o.Now = func() time.Time { return w.Now }
	}
	b := Must(gitlayout.Open(w.Context(), o))
	w.Cleanup(func() { _ = b.Close() })
	return b
}

// Copy returns another repository with the same branch and clock, and no keeper.
func (w *World) Copy() *World {
	other := New(w.TB)
	other.Now = w.Now
	w.Git("push", "-q", other.Repo, "gh-pages")
	return other
}

// Fork returns the whole world again for another test, which costs less than to publish it all again.
func (w *World) Fork(t testing.TB) *World {
	other := &World{TB: t, Repo: filepath.Join(t.TempDir(), "site.git"), Now: w.Now}
	other.OK(os.CopyFS(other.Repo, os.DirFS(w.Repo)))
	other.Branch = other.Open(gitlayout.Options{})
	return other
}

// OK fails the test at an error.
func (w *World) OK(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

// Equal compares two values as they print.
func (w *World) Equal(what string, got, want any) {
	w.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		w.Fatalf("%s:\n got %v\nwant %v", what, got, want)
	}
}

// Refused expects a refusal that leaves every ref where it is.
func (w *World) Refused(reason string, act func() error) {
	w.Helper()
	before := w.Git("for-each-ref")
	if err := act(); format.Reason(err) != reason {
		w.Fatalf("got %v, want the refusal %s", err, reason)
	}
	w.Equal("the refs after a refusal", w.Git("for-each-ref"), before)
}

// Git runs git in the repository, and returns what it prints.
func (w *World) Git(args ...string) string {
	w.Helper()
	return w.gitIn(w.Repo, args...)
}

func (w *World) gitIn(dir string, args ...string) string {
	w.Helper()
	cmd := exec.Command("git", args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "GIT_COMMITTER_DATE="+w.Now.Format(time.RFC3339))
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		w.Fatalf("git %v: %v\n%s", args, err, &stderr)
	}
	return strings.TrimSpace(string(out))
}

// Head returns the branch's commit; "" if there is no branch.
func (w *World) Head() string {
	return w.Git("for-each-ref", "--format=%(objectname)", "refs/heads/gh-pages")
}

// Keeper returns the keeper's commit; "" if there is no keeper.
func (w *World) Keeper() string {
	return w.Git("for-each-ref", "--format=%(objectname)", "refs/efgit/gh-pages")
}

// Files lists the branch.
func (w *World) Files() []string {
	return strings.Fields(w.Git("ls-tree", "-r", "--name-only", "gh-pages"))
}

// Has reports whether the branch has a file.
func (w *World) Has(file string) bool { return slices.Contains(w.Files(), file) }

// Tip reads the branch as efgit does.
func (w *World) Tip() *gitlayout.Tip { return Must(w.Branch.Tip(w.Context())) }

// Cuts returns production's cut of versions 1 to n; 0 for one with no entry.
func (w *World) Cuts(n int) []int64 {
	text := w.Git("show", "gh-pages:"+w.Branch.Layout.Index(""))
	ix := Must(index.Read(strings.NewReader(text), format.Limits{}))
	cuts := make([]int64, n)
	for i := range cuts {
		entry, _ := ix.Snapshot(Generation(i + 1))
		cuts[i] = entry.Cut
	}
	return cuts
}

// Records returns the log, newest first.
func (w *World) Records() (records []gitlayout.Record) {
	for r, err := range w.Tip().Log(w.Context(), 0) {
		w.OK(err)
		records = append(records, r)
	}
	return records
}

// Lines returns the records as "action cut flags".
func (w *World) Lines() (lines []string) {
	for _, r := range w.Records() {
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s %d %s", r.Action, r.Cut, strings.Join(r.Flags, " "))))
	}
	return lines
}

// Faults returns the distinct reasons of an audit's findings: those still open, and those repaired.
func (w *World) Faults() (open, repaired []string) {
	for _, f := range Must(audit.Run(w.Context(), w.Tip(), audit.Options{ReadBodies: true})).Findings {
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

// Sound expects that neither an audit nor git finds a fault.
func (w *World) Sound() {
	w.Helper()
	for _, f := range Must(audit.Run(w.Context(), w.Tip(), audit.Options{ReadBodies: true})).Findings {
		if f.RepairedBy == "" {
			w.Fatalf("the audit finds %+v", *f)
		}
	}
	w.Git("fsck", "--strict")
}
