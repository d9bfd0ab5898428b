package verify_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"io"
	"log"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/identity"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/produce"
	"github.com/efgit/efgit/testrepos"
	"github.com/efgit/efgit/verify"
)

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func must[T any](v T, err error) func(testing.TB) T {
	return func(tb testing.TB) T { tb.Helper(); check(tb, err); return v }
}

func gzipped(text string) []byte {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return b.Bytes()
}

func bodyOf(text string) verify.Body {
	return verify.Body{
		Open: func(context.Context) (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader([]byte(text))), nil },
	}
}

// A game is the sample's publication in a directory, with all its history and a seed.
type game struct {
	*testing.T
	testrepos.Folded
	dir string
}

var (
	gamesDir  string // lasts as long as the tests
	gamesLock sync.Mutex
	games     = map[int]testrepos.Folded{} // by hours
)

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "efgit-games-")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	gamesDir = dir
	m.Run()
}

// publishGame returns a copy, which the test may damage.
func publishGame(t *testing.T, hours int) *game {
	gamesLock.Lock()
	defer gamesLock.Unlock()
	site := filepath.Join(gamesDir, strconv.Itoa(hours))
	if _, isPublished := games[hours]; !isPublished {
		sample := testrepos.Sample{Path: site + ".db", Stream: true}
		folded := must(sample.FoldTo(hours))(t)
		db := must(produce.Open(t.Context(), sample.Path))(t)
		defer db.Close()
		options := produce.Options{Seed: true, WithBundle: true}
		options.History.All = true
		plan := must(db.Plan(t.Context(), options))(t)
		defer plan.Close()
		rules := index.Rules{Now: folded.Time.Add(time.Minute)}
		must(produce.Directory(t.Context(), site, plan.Offer(), rules, false))(t)
		games[hours] = folded
	}
	g := &game{t, games[hours], t.TempDir()}
	check(t, os.CopyFS(g.dir, os.DirFS(site)))
	return g
}

func (g *game) app() verify.App {
	return verify.App{
		Source: must(identity.ParseSource(must(os.ReadFile(g.Source))(g)))(g),
		Config: identity.Config{}.WithFinality(12),
	}
}

func (g *game) site() verify.Site { return verify.Dir(g.dir, "") }

func (g *game) index() *index.Index {
	return must(verify.ReadIndex(g.Context(), g.site(), format.Limits{}))(g)
}

func (g *game) entry() index.Snapshot { e, _ := g.index().Snapshot(g.Generation); return e }

func (g *game) seed() index.Seed { e, _ := g.index().Seed(g.Stream); return e }

func (g *game) write(name string, data []byte) {
	check(g, os.WriteFile(filepath.Join(g.dir, name), data, 0o600))
}

func (g *game) edit(change func(*index.Snapshot, *index.Seed)) {
	ix, e, s := g.index(), g.entry(), g.seed()
	change(&e, &s)
	ix.SetSnapshot(g.Generation, e)
	ix.SetSeed(g.Stream, s)
	g.write(index.FileName, ix.Bytes())
}

func (g *game) document(name string) string {
	r := must(gzip.NewReader(bytes.NewReader(must(os.ReadFile(filepath.Join(g.dir, name)))(g))))(g)
	return string(must(io.ReadAll(r))(g))
}

// rewrite changes the first place that has old in a body, and gives the result its right name and hash.
func (g *game) rewrite(kind index.Kind, old, replacement string) {
	g.edit(func(e *index.Snapshot, s *index.Seed) {
		name, contentHash := &e.Body, &e.ContentHash
		if kind == index.SeedBody {
			name, contentHash = &s.Body, &s.ContentHash
		}
		text := bytes.Replace([]byte(g.document(*name)), []byte(old), []byte(replacement), 1)
		sum := sha256.Sum256(text)
		if format.ContentHash(sum[:]) == *contentHash {
			g.Fatalf("the body has no %s", old)
		}
		*contentHash = format.ContentHash(sum[:])
		*name = kind.Name(*contentHash)
		g.write(*name, gzipped(string(text)))
	})
}
