package produce

import (
	"bytes"
	"compress/gzip"
	"context"
	"database/sql"
	"encoding/json"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/testrepos"
)

func check(t *testing.T, err error) {
	if err != nil {
		t.Helper()
		t.Fatal(err)
	}
}

// must takes a call's results, and then the test that fails if the call did.
func must[T any](v T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		check(t, err)
		return v
	}
}

// skipIfShort spares the race detector, under which SQLite is slow, a test whose goroutines other tests also run.
func skipIfShort(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("this is slow under the race detector")
	}
}

func readJSON(t *testing.T, path string, v any) {
	t.Helper()
	check(t, json.Unmarshal(must(os.ReadFile(path))(t), v))
}

func execSQL(t *testing.T, path, statements string) {
	t.Helper()
	db := must(sql.Open("sqlite", path))(t)
	defer db.Close()
	must(db.Exec("PRAGMA synchronous = OFF;" + statements))(t)
}

func openTest(t *testing.T, url string) *Database {
	t.Helper()
	db := must(Open(t.Context(), url))(t)
	t.Cleanup(func() { check(t, db.Close()) })
	return db
}

func planOf(t *testing.T, url string, options Options) *Plan {
	t.Helper()
	plan := must(openTest(t, url).Plan(t.Context(), options))(t)
	t.Cleanup(func() { check(t, plan.Close()) })
	return plan
}

// folds has each sample that has been folded, by its hours. A copy is much quicker than a fold.
var folds = map[int]foldedFiles{}

type foldedFiles struct {
	files  fs.FS
	folded testrepos.Folded
}

func newSample(t *testing.T, hours int) (testrepos.Sample, testrepos.Folded) {
	t.Helper()
	dir := t.TempDir()
	sample := testrepos.Sample{Path: filepath.Join(dir, "game.db"), Stream: true}
	known, isKnown := folds[hours]
	if !isKnown {
		folded, files := must(sample.FoldTo(hours))(t), fstest.MapFS{}
		for name, data := range filesIn(t, dir) {
			files[name] = &fstest.MapFile{Data: []byte(data)}
		}
		folds[hours] = foldedFiles{files, folded}
		return sample, folded
	}
	check(t, os.CopyFS(dir, known.files))
	folded := known.folded
	folded.Bundle = filepath.Join(dir, filepath.Base(folded.Bundle))
	folded.Source = filepath.Join(dir, filepath.Base(folded.Source))
	return sample, folded
}

// change makes one transaction of a test's own writes to a sample.
func change(t *testing.T, sample testrepos.Sample, write func(*testrepos.Fold)) {
	t.Helper()
	fold := must(sample.Open())(t)
	write(fold)
	check(t, fold.Close())
}

func writeDocument(ctx context.Context, plan *Plan, w io.Writer) error {
	_, _, err := plan.state.writeSnapshot(ctx, &document{out: w, limits: plan.options.Limits})
	return err
}

func documentOf(t *testing.T, plan *Plan) string {
	t.Helper()
	var text bytes.Buffer
	check(t, writeDocument(t.Context(), plan, &text))
	return text.String()
}

func inflated(t *testing.T, body index.File) []byte {
	t.Helper()
	return must(io.ReadAll(must(gzip.NewReader(must(body.Open())(t)))(t)))(t)
}
