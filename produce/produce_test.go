package produce

import (
	"bytes"
	"compress/gzip"
	"context"
	"database/sql"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/testkit/needs"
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

func longOr(long, quick int) int {
	if needs.IsLongRun() {
		return long
	}
	return quick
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

func newSample(t *testing.T, hours int) (testrepos.Sample, testrepos.Folded) {
	t.Helper()
	sample := testrepos.Sample{Path: filepath.Join(t.TempDir(), "game.db"), Stream: true}
	return sample, must(sample.FoldTo(hours))(t)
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
