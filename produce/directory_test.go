package produce

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/iotest"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
)

// filesIn returns the content of every file under dir, by its slash-separated path.
func filesIn(t *testing.T, dir string) map[string]string {
	files := map[string]string{}
	check(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[path] = string(must(os.ReadFile(filepath.Join(dir, path)))(t))
		}
		return err
	}))
	return files
}

type fixedPage []index.File

func (fixedPage) Current(context.Context, index.Site) (bool, error) { return false, nil }

func (p fixedPage) Files(context.Context, index.Site, *index.Result) ([]index.File, error) {
	return p, nil
}

func TestADirectoryGetsItsFilesAndNoOthers(t *testing.T) {
	sample, folded := newSample(t, 1)
	offer := planOf(t, sample.Path, Options{Seed: true, WithBundle: true}).Offer()
	offer.Page = fixedPage{index.FileOf("page/app.js", []byte("app"))}
	dir := filepath.Join(t.TempDir(), "a", "b")
	dry := must(Directory(t.Context(), dir, offer, index.Rules{}, true))(t)
	if _, err := os.Stat(filepath.Dir(dir)); err == nil || dry.Outcome != index.Published {
		t.Fatalf("a dry run gave %s, or made a directory", dry.Outcome)
	}
	check(t, os.MkdirAll(dir, 0o777))
	check(t, os.WriteFile(filepath.Join(dir, tempName), []byte("left by a killed run"), 0o400))
	result := must(Directory(t.Context(), dir, offer, index.Rules{}, false))(t)
	files := filesIn(t, dir)
	for _, name := range []string{index.FileName, "page/app.js", result.Snapshots[0].Entry.Body, result.Seeds[0].Entry.Body} {
		if files[name] == "" {
			t.Errorf("%s is missing", name)
		}
	}
	if len(files) != 5 ||
		files[index.BundleBody.Name(folded.Processor)] != string(must(os.ReadFile(folded.Bundle))(t)) {
		t.Errorf("there are %d files, want 5 with the bundle untouched", len(files))
	}
}

func TestTheIndexIsWrittenLast(t *testing.T) {
	sample, _ := newSample(t, 1)
	offer, dir, broken := planOf(t, sample.Path, Options{}).Offer(), t.TempDir(), errors.New("broken")
	offer.Page = fixedPage{
		{
			Path: "index.html",
			Open: func() (io.ReadCloser, error) { return io.NopCloser(iotest.ErrReader(broken)), nil },
		},
	}
	if _, err := Directory(t.Context(), dir, offer, index.Rules{}, false); !errors.Is(err, broken) {
		t.Fatalf("got %v", err)
	}
	entries := must(os.ReadDir(dir))(t)
	if kind, _, _ := index.ParseName(entries[0].Name()); len(entries) != 1 || kind != index.StateBody {
		t.Errorf("the directory holds %s, want the body alone", entries)
	}
}

func TestAWriterWaitsForTheLockAndMergesAgain(t *testing.T) {
	sample, _ := newSample(t, 1)
	offer, dir := planOf(t, sample.Path, Options{}).Offer(), t.TempDir()
	lock := must(directory(dir).lock(t.Context()))(t)
	makeBody := offer.Snapshots[0].Make
	offer.Snapshots[0].Make = func(ctx context.Context) (index.File, error) {
		time.AfterFunc(50*time.Millisecond, func() {
			_ = errors.Join(os.WriteFile(filepath.Join(dir, index.FileName), []byte("{"), 0o666), lock.Close())
		})
		offer.Snapshots[0].Make = makeBody
		return makeBody(ctx)
	}
	_, err := Directory(t.Context(), dir, offer, index.Rules{}, false)
	files := filesIn(t, dir)
	if format.Reason(err) != index.Unreadable || len(files) != 1 || files[index.FileName] != "{" {
		t.Errorf("got %v and %d files; want the lock's holder's index refused, and untouched", err, len(files))
	}
}

func TestASkippedRunReadsNoRows(t *testing.T) {
	sample, folded := newSample(t, 3)
	dir, rules := t.TempDir(), index.Rules{Now: folded.Time, SkipIdle: time.Hour}
	var outcomes []index.Outcome
	publish := func() {
		offer := planOf(t, sample.Path, Options{}).Offer()
		outcomes = append(outcomes, must(Directory(t.Context(), dir, offer, rules, false))(t).Outcome)
	}
	publish()
	must(sample.Advance(1))(t)
	execSQL(t, sample.Path, `UPDATE "`+folded.Generation+`_player" SET gold = 'a scan would refuse this'`)
	publish()
	if !slices.Equal(outcomes, []index.Outcome{index.Published, index.Skipped}) {
		t.Errorf("got %s", outcomes)
	}
}
