package produce

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/identity"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/format/seed"
	"github.com/efgit/efgit/format/snapshot"
	"github.com/efgit/efgit/testrepos"
)

const vectors = "../testdata/vectors"

type snapshotVector struct {
	Namespace, Processor string
	Finality             int64
	SavedAt              time.Time
	Runs                 []snapshotRun
}

type snapshotRun struct {
	History                              json.RawMessage
	File, Body, Refusal                  string
	Cut, TakenAt, Floor, ResumeFromBlock int64
	Requested, RetainedFrom              int64
}

func loadDump(t *testing.T, dump, more string) string {
	path := filepath.Join(t.TempDir(), "vector.db")
	execSQL(t, path, string(must(os.ReadFile(dump))(t))+";"+more)
	return path
}

func TestSnapshotVectors(t *testing.T) {
	for _, folder := range must(os.ReadDir(vectors + "/snapshot"))(t) {
		dir := filepath.Join(vectors, "snapshot", folder.Name())
		var vector snapshotVector
		readJSON(t, dir+"/case.json", &vector)
		path := loadDump(t, dir+"/db.sql", "")
		server := httptest.NewServer(testrepos.LibSQL{Path: path})
		defer server.Close()
		for _, run := range vector.Runs {
			if folder.Name() == "driver-quirks" {
				run.Refusal = UnpublishableValue // its bytes are those of a driver that loses data
			}
			name := folder.Name() + "/" + strings.Trim(string(run.History), `"`)
			t.Run(name+"/file", func(t *testing.T) { vector.check(t, dir, path, run) })
			t.Run(name+"/server", func(t *testing.T) { vector.check(t, dir, server.URL, run) })
		}
	}
}

// check starts below the registry, which the vectors lack.
func (v snapshotVector) check(t *testing.T, dir, url string, run snapshotRun) {
	var history snapshot.History
	check(t, history.UnmarshalText(bytes.Trim(run.History, `"`)))
	entities := must(snapshot.ParseEntities(must(os.ReadFile(dir + "/declarations.json"))(t)))(t)
	p := processor{Generation: Generation{Digest: v.Namespace, Processor: v.Processor}, entities: entities}
	s := must(openTest(t, url).openState(t.Context(), p, Options{History: history}))(t)
	staged := newStage(format.Limits{})
	defer staged.close()
	body, err := staged.get(bodyKey{kind: index.StateBody}, func(doc *document) (string, error) {
		if err := s.cutAt(t.Context(), s.cursor.LastToBlock-v.Finality); err != nil {
			return "", err
		}
		s.savedAt = v.SavedAt
		_, _, err := s.writeSnapshot(t.Context(), doc)
		return "", err
	})
	if run.Refusal != "" {
		refusal, ok := errors.AsType[*format.Refusal](err)
		if !ok || refusal.Reason != run.Refusal {
			t.Fatalf("got %v, want %s", err, run.Refusal)
		}
		if run.Refusal == HistoryNotRetained &&
			(refusal.Values["requested"] != run.Requested || refusal.Values["retainedFrom"] != run.RetainedFrom) {
			t.Errorf("got %v, want %+v", refusal.Values, run)
		}
		return
	}
	check(t, err)
	text, wantText := inflated(t, body), must(os.ReadFile(filepath.Join(dir, run.File)))(t)
	if !bytes.Equal(text, wantText) || body.Path != run.Body {
		t.Errorf("got %s\n%s\nwant %s\n%s", body.Path, text, run.Body, wantText)
	}
	got := [...]int64{s.cut, s.takenAt.Number, s.floor.Number, s.cursor.At(s.cut).ResumeFrom(v.Finality, 0)}
	if want := [...]int64{run.Cut, run.TakenAt, run.Floor, run.ResumeFromBlock}; got != want {
		t.Errorf("cut, takenAt, floor and resume are %d, want %d", got, want)
	}
}

type seedVector struct {
	Name, SQL string
	Input     struct {
		StreamConfig          json.RawMessage
		Tip, PointerTimestamp int64
		Indexer               string
	}
	Expected struct {
		Refused, GenerationDigest, Admission, SeedText, SeedFile string
		IndexEntry                                               index.Seed
	}
}

func TestSeedVectors(t *testing.T) {
	var file struct{ Cases []seedVector }
	readJSON(t, vectors+"/seed/producer.json", &file)
	for _, vector := range file.Cases {
		t.Run(vector.Name, vector.check)
	}
}

// open takes the tip and the time from the vector, whose dump has no state tables.
func (v seedVector) open(t *testing.T) (*stream, error) {
	db := openTest(t, loadDump(t, vectors+"/seed/reorged.sql", v.SQL))
	g, err := db.canonical(t.Context(), v.Input.Indexer)
	if err != nil {
		return nil, err
	}
	if want := cmp.Or(v.Expected.GenerationDigest, g.Digest); g.Digest != want {
		t.Errorf("the generation is %s, want %s", g.Digest, want)
	}
	config := must(identity.ParseConfig(v.Input.StreamConfig))(t)
	s := &stream{db: db, indexer: g.Indexer, digest: g.Stream}
	s.origin, err = s.complete(t.Context(), seed.Origin{
		Indexer: g.Indexer, Stream: g.Stream, Config: config,
		Tip: v.Input.Tip, ToBlock: v.Input.Tip - config.Finality(), At: time.Unix(v.Input.PointerTimestamp, 0),
	})
	return s, err
}

func (v seedVector) check(t *testing.T) {
	s, err := v.open(t)
	if v.Expected.Refused != "" {
		if format.Reason(err) != v.Expected.Refused {
			t.Errorf("got %v, want %s", err, v.Expected.Refused)
		}
		return
	}
	check(t, err)
	staged, written := newStage(format.Limits{}), &trail{}
	defer staged.close()
	body := must(staged.get(bodyKey{kind: index.SeedBody}, func(doc *document) (string, error) {
		err = s.writeSeed(t.Context(), doc, written)
		return "", nil // the vectors have the bytes even of a seed that is refused
	}))(t)
	events := written.events
	want, entry := []byte(v.Expected.SeedText), v.Expected.IndexEntry
	if v.Expected.SeedFile != "" {
		want = must(os.ReadFile(vectors + "/seed/" + v.Expected.SeedFile))(t)
	}
	if got := inflated(t, body); !bytes.Equal(got, want) || body.Path != entry.Body || events != entry.Events {
		t.Errorf("got %s with %d events\n%s\nwant %+v\n%s", body.Path, events, got, entry, want)
	}
	if cmp.Or(format.Reason(err), "installed") != v.Expected.Admission || failure(err) {
		t.Errorf("with the coherence check: got %v, want %s", err, v.Expected.Admission)
	}
}
