package produce

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/identity"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/format/seed"
	"github.com/efgit/efgit/format/snapshot"
	"github.com/efgit/efgit/testrepos"
	"github.com/efgit/efgit/testrepos/mkdb"
)

func TestRefusalsWriteNothing(t *testing.T) {
	all, seeded := Options{History: snapshot.History{All: true}}, Options{Seed: true}
	for _, c := range []struct {
		sql          string
		options      Options
		reason, says string
	}{
		{`DROP TABLE _generations`, Options{Bundle: []byte(`import "viem"`)}, format.Usage, `"viem"`},
		{`DROP TABLE _generations`, Options{}, NoCanonicalGeneration, "is not an etherfold database"},
		{`DELETE FROM _generations; DELETE FROM _generation_slots`, Options{}, NoCanonicalGeneration, "no generation"},
		{`INSERT INTO _generations VALUES ('other', 's', 'p', 1, NULL)`, Options{}, SeveralIndexers, `["default" "other"]`},
		{``, Options{Indexer: "typo"}, NoCanonicalGeneration, `only ["default"]`},
		{`UPDATE _generation_slots SET canonicalStream = NULL`, Options{}, NoCanonicalGeneration, "no canonical"},
		{``, Options{Bundle: []byte(`not JavaScript`)}, ProcessorMismatch, identity.Processor([]byte(`not JavaScript`))},
		{`UPDATE _generations SET bundle = NULL`, Options{}, NoDeclarations, "stores no bundle"},
		{`UPDATE _generations SET bundle = x'20'`, Options{}, NoDeclarations, "hashes to"},
		{`DROP TABLE _<ns>_cursor`, Options{}, FoldedNothing, "no cursor"},
		{`UPDATE _<ns>_cursor SET value = '{'`, Options{}, FoldedNothing, "malformed"},
		{`DELETE FROM _<ns>_blocks`, Options{Finality: new(int64(17))}, StreamConfigMismatch, "folded with finality 12"},
		{`UPDATE _<ns>_cursor SET value = json_set(value, '$.lastToBlock', 11)`, Options{}, FoldedNothing, "the cut, -1"},
		{
			`INSERT INTO _<ns>_seam VALUES ('retentionEnforcement', '{"format":1,"floor":1001000}')`,
			all, HistoryNotRetained, "below block 1001000",
		},
		{`DELETE FROM _stream_coverage`, seeded, NoStoredStream, "does not store"},
		{`UPDATE _stream_coverage SET source = '{'`, seeded, NoStreamIdentity, "streamHash"},
		{`DROP TABLE _emissions`, seeded, NoStoredStream, "cannot be read"},
		{`UPDATE _emissions SET data = x'00' WHERE seq = 4`, seeded, NoStoredStream, "seq 4"},
		{`DELETE FROM _emissions WHERE seq = 1`, seeded, seed.Incoherent, "a tab would refuse"},
		{`UPDATE _emissions SET logIndex = 0 WHERE seq = 4`, seeded, seed.Incoherent, "a tab would refuse"},
		{`ALTER TABLE "<ns>_plot" DROP COLUMN crop`, Options{}, InconsistentDatabase, "t.crop"},
		{`UPDATE _<ns>_blocks SET timestamp = 'noon'`, Options{}, InconsistentDatabase, "malformed"},
		{`DELETE FROM _<ns>_blocks WHERE number = 1000424`, all, InconsistentDatabase, "block 1000424, which is not recorded"},
		{`UPDATE "<ns>_plot" SET _upper = 1000999 WHERE _rowid = 3`, all, InconsistentDatabase, "block 1000999, which is not recorded"},
		{`UPDATE "<ns>_crop" SET sacks = x'01' WHERE name = 'wheat'`, Options{}, UnpublishableValue, `row ["wheat"] of entity crop`},
	} {
		t.Run(c.reason+": "+c.sql, func(t *testing.T) {
			sample, _ := newSample(t, 1)
			change(t, sample, func(f *testrepos.Fold) { f.Exec(c.sql) })
			out := filepath.Join(t.TempDir(), "out")
			plan, err := openTest(t, sample.Path).Plan(t.Context(), c.options)
			if err == nil {
				defer plan.Close()
				_, err = Directory(t.Context(), out, plan.Offer(), index.Rules{}, false)
			}
			if format.Reason(err) != c.reason || !strings.Contains(err.Error(), c.says) {
				t.Errorf("got %v, want one that says %s", err, c.says)
			}
			if _, err := os.Stat(out); err == nil {
				t.Error("the directory was created")
			}
		})
	}
}

// foldOf returns a database with one final block.
func foldOf(t *testing.T, p testrepos.Processor) string {
	path := filepath.Join(t.TempDir(), "pets.db")
	fold := must(testrepos.OpenFold(path, p))(t)
	fold.Block(format.Block{Number: 1, Hash: "0x1"})
	fold.Advance(9000, 9000)
	check(t, fold.Close())
	return path
}

func TestAStoredBundleThatGivesNoDeclarations(t *testing.T) {
	for code, says := range map[string]string{
		`import "node:fs"`: `"node:fs"`,
		`window.x`:         "window",
		`export const createProcessor = {entities: [{name: "a b", id: "id"}]}`: `"a b"`,
	} {
		p := petProcessor(t, 1)
		p.Bundle = []byte(code)
		_, err := openTest(t, foldOf(t, p)).Plan(t.Context(), Options{})
		if format.Reason(err) != NoDeclarations || !strings.Contains(err.Error(), says) {
			t.Errorf("%s: got %v", code, err)
		}
	}
}

func TestFinalityIsWorkedOut(t *testing.T) {
	skipIfShort(t)
	const filter = `"parse":{"filters":[{"event":"Fed","match":[["0x01"]]}]}`
	for _, c := range []struct {
		folded, given string
		finality      *int64
		want          string
	}{
		{`{"finality":0}`, `{}`, nil, "finality 0"},
		{`{}`, `{}`, nil, "finality 17"},
		{`{"finality":7200}`, `{}`, nil, "finality 7200"},
		{`{"finality":5}`, `{}`, new(int64(5)), "finality 5"},
		{`{"finality":5}`, `{"finality":6}`, new(int64(5)), "is 6, and the database was folded with finality 5"},
		{`{"finality":5}`, `{"finality":5}`, new(int64(6)), "is 6, and the database was folded with finality 5"},
		{`{"finality":5,` + filter + `}`, `{` + filter + `}`, nil, "finality 5"},
		{`{"finality":5,` + filter + `}`, `{}`, nil, "no other finality makes them agree"},
	} {
		p := petProcessor(t, 0)
		p.Config = must(identity.ParseConfig([]byte(c.folded)))(t)
		options := Options{Finality: c.finality, StreamConfig: must(identity.ParseConfig([]byte(c.given)))(t)}
		plan, err := openTest(t, foldOf(t, p)).Plan(t.Context(), options)
		if err == nil && fmt.Sprint("finality ", plan.Finality) != c.want ||
			err != nil && (strings.HasPrefix(c.want, "finality") || !strings.HasSuffix(err.Error(), c.want)) {
			t.Errorf("folded with %s, given %s: got %+v, %v; want %s", c.folded, c.given, plan, err, c.want)
		}
	}
}

func TestGenerationsAndTheirSlots(t *testing.T) {
	sample, first := newSample(t, 1)
	sample.Version = 2
	second := must(sample.FoldTo(1))(t)
	sample.Version = 3
	third := must(sample.FoldTo(2))(t)
	db := openTest(t, sample.Path)
	var got []string
	for _, g := range must(db.Generations(t.Context()))(t) {
		got = append(got, fmt.Sprint(g.Digest, g.Slot, g.HasBundle))
	}
	want := []string{
		first.Generation + "true",
		second.Generation + "predecessortrue",
		third.Generation + "canonicaltrue",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %s, want %s", got, want)
	}
	for reason, at := range map[string]AsOf{
		"":                {Generation: first.Generation, Block: first.Tip},
		NotFolded:         {Generation: first.Generation, Block: first.Tip + 1},
		UnknownGeneration: {Generation: first.Generation, Indexer: "other"},
	} {
		if err := db.WriteAsOf(t.Context(), io.Discard, at); format.Reason(err) != reason || failure(err) {
			t.Errorf("%+v: got %v, want %q", at, err, reason)
		}
	}
}

func TestALargeSeedWarnsOnceAndReportsProgress(t *testing.T) {
	skipIfShort(t)
	sample, folded := newSample(t, 1)
	change(t, sample, func(f *testrepos.Fold) {
		f.Exec(`DELETE FROM _emissions; WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT ?)
			INSERT INTO _emissions SELECT 'default', ?, i, 0, 1, ?, '0x1', i, '', 0, NULL, '', NULL, NULL, NULL, NULL, '' FROM n`,
			phoneEvents+1, folded.Stream, folded.Cut)
	})
	progress := map[string][]float64{}
	plan := planOf(t, sample.Path, Options{
		Seed:     true,
		Progress: func(step string, done float64) { progress[step] = append(progress[step], done) },
	})
	must(Directory(t.Context(), t.TempDir(), plan.Offer(), index.Rules{}, false))(t)
	warnings := plan.Warnings()
	if len(warnings) != 1 || !strings.Contains(warnings[0].Message, "50001 events") || len(progress) != 2 {
		t.Errorf("got the warnings %q, and progress for %d steps", warnings, len(progress))
	}
	for step, done := range progress {
		if len(done) < 3 || !slices.IsSorted(done) || done[len(done)-1] != 1 {
			t.Errorf("%s reported %v", step, done)
		}
	}
}

func TestTheRealGameHasAllItsRows(t *testing.T) {
	plan := planOf(t, mkdb.Stratagems(t), Options{})
	body := must(plan.Offer().Snapshots[0].Make(t.Context()))(t)
	if rows := bytes.Count(inflated(t, body), []byte("\n[")); rows != 4014 {
		t.Errorf("the snapshot has %d rows, want 4014", rows)
	}
}
