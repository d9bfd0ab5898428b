package web_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/identity"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/format/signature"
	"github.com/efgit/efgit/internal/testkit/browser"
	"github.com/efgit/efgit/testrepos"
	"github.com/efgit/efgit/verify"
)

// A scenario is one of testdata/scenarios.json, which says what its members mean.
type scenario struct {
	Name      string
	Locations []scenarioLocation
	OwnSeed   string
	Keys      []string
	ending
}

type scenarioLocation struct {
	Index, Manifest, Withdrawn string
	Epoch                      int64
	SignedBy                   []string
	Files                      map[string]string
}

// An ending is how a first visit ends.
type ending struct {
	Snapshot, Seed string
	From           int
	Unchecked      bool
}

// A stage serves each scenario's locations, as /<scenario>/<location>/, from three publications of the sample game.
type stage struct {
	scenarios []scenario
	site      *site
	game      testrepos.Folded
	snapshots map[string]index.Snapshot
	seeds     map[string]index.Seed
}

func newStage(t *testing.T) *stage {
	s := &stage{site: newSite(t), snapshots: map[string]index.Snapshot{}, seeds: map[string]index.Seed{}}
	s.scenarios = decode[struct{ Scenarios []scenario }](must(os.ReadFile("testdata/scenarios.json"))).Scenarios
	s.site.page = nil
	s.site.game.Stream, s.site.options.Seed = true, true
	for i, name := range []string{"old", "wrong", "new"} {
		s.game, _ = s.site.play(1 + i)
		ix := must(index.Read(bytes.NewReader(s.site.read(index.FileName)), format.Limits{}))
		s.snapshots[name], _ = ix.Snapshot(s.game.Generation)
		s.seeds[name], _ = ix.Seed(s.game.Stream)
	}
	return s
}

func (s *stage) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Access-Control-Allow-Origin", "*")
	parts := strings.SplitN(r.URL.Path, "/", 4)
	location := s.scenarios[must(strconv.Atoi(parts[1]))].Locations[must(strconv.Atoi(parts[2]))]
	kind, content := s.file(location, parts[3])
	switch fault := location.Files[kind]; fault {
	case "403", "404", "500":
		w.WriteHeader(must(strconv.Atoi(fault)))
		return
	case "html":
		content = "<!doctype html>"
	case "half":
		content = content[:len(content)/2]
	case "signed":
		content += "\n— example.org/key AAAA\n"
	case "windows":
		content = "\ufeff" + strings.ReplaceAll(content, "\n", "\r\n")
	case "other":
		content = strings.Replace(content, `":"`, `":"0`, 1)
	case "changed":
		content = strings.Replace(content, `"epoch":0`, `"epoch":9`, 1)
	case "patched":
		content = strings.Replace(content, `"patches":[]`, `"patches":[{"body":"patch.ndjson.gz"}]`, 1)
	case "wrong":
		content = string(s.site.read(s.seeds["wrong"].Body))
		if isSnapshotRequest(r) {
			content = string(s.site.read(s.snapshots["wrong"].Body))
		}
	}
	if content == "" {
		w.WriteHeader(http.StatusNotFound)
	}
	_, _ = w.Write([]byte(content))
}

// file returns a file's kind, and its content or "".
func (s *stage) file(at scenarioLocation, name string) (kind, content string) {
	switch {
	case name == index.FileName:
		return "index", s.indexOf(at.Index)
	case path.Dir(name) == index.ManifestsDir:
		return "manifest", s.manifestOf(at, name)
	case strings.HasSuffix(name, ".gz"):
		return "body", string(s.site.read(name))
	case at.Withdrawn == "":
		return "ledger", ""
	case name == "efgit.json":
		cuts := options{"fromCut": 0, "toCut": s.game.Cut, "count": 1}
		return "ledger", jsonOf(
			options{"layout": 2, "withdrawals": options{s.game.Generation: cuts, s.game.Stream: cuts}},
		)
	}
	hashes := []string{s.snapshots[at.Withdrawn].ContentHash, s.seeds[at.Withdrawn].ContentHash}
	return "list", jsonOf(options{"contentHashes": hashes})
}

func jsonOf(value any) string { return string(must(json.Marshal(value))) }

func (s *stage) indexOf(publication string) string {
	ix := index.New()
	switch publication {
	case "":
		return ""
	case "none":
	default:
		ix.SetSnapshot(s.game.Generation, s.snapshots[publication])
		ix.SetSeed(s.game.Stream, s.seeds[publication])
	}
	return string(ix.Bytes())
}

func (s *stage) manifestOf(at scenarioLocation, name string) string {
	m := index.Manifest{Stream: s.game.Stream, Entry: []byte(jsonOf(s.seeds[at.Manifest]))}
	if name == index.ManifestPath(s.game.Generation) {
		m = index.Manifest{Generation: s.game.Generation, Entry: []byte(jsonOf(s.snapshots[at.Manifest]))}
	}
	switch at.Manifest {
	case "":
		return ""
	case "none":
		m.Entry = []byte("null")
	}
	m.Epoch = at.Epoch
	text := string(m.Bytes())
	if at.Files["manifest"] == "another's" {
		text = strings.Replace(text, `":"`, `":"0`, 1)
	}
	if at.SignedBy == nil {
		return text
	}
	return signedBy(text, at.SignedBy...)
}

// A visited scenario names what it installed by a snapshot's content hash and by a seed's last block.
type visited struct {
	contentHash, refusal, from string
	seedAt                     int64
	seedRefusal                string
	unchecked                  bool
}

// each visits every scenario on a host that serves the stage.
func (s *stage) each(t *testing.T, host string, visit func(t *testing.T, locations, ownSeeds, keys []string) visited) {
	for i, sc := range s.scenarios {
		t.Run(sc.Name, func(t *testing.T) {
			var folders, locations, ownSeeds []string
			for j := range sc.Locations {
				folders = append(folders, fmt.Sprintf("%s/%d/%d/", host, i, j))
				locations = append(locations, folders[j]+index.FileName)
			}
			if sc.OwnSeed != "" {
				ownSeeds = []string{folders[0] + s.seeds[sc.OwnSeed].Body}
			}
			if got := s.endingOf(visit(t, locations, ownSeeds, publicKeys(sc.Keys...)), folders); got != sc.ending {
				t.Errorf("got %+v, want %+v", got, sc.ending)
			}
		})
	}
}

func (s *stage) endingOf(v visited, folders []string) ending {
	got := ending{Snapshot: v.refusal, Seed: v.seedRefusal, Unchecked: v.unchecked}
	for name, entry := range s.snapshots {
		if entry.ContentHash == v.contentHash {
			got.Snapshot = name
			got.From = slices.IndexFunc(folders, func(folder string) bool { return strings.HasPrefix(v.from, folder) })
		}
		if s.seeds[name].Coverage.ToBlock == v.seedAt {
			got.Seed = name
		}
	}
	return got
}

func TestScenariosInBoot(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	app := verify.App{
		Source: must(identity.ParseSource(must(os.ReadFile(s.game.Source)))),
		Config: identity.Config{}.WithFinality(12),
	}
	// boot has verify's name for this fault.
	tabsName := map[string]string{verify.HashMismatch: verify.IntegrityMismatch}
	s.each(t, serve(t, s), func(t *testing.T, locations, ownSeeds, keys []string) visited {
		o := verify.BootOptions{Locations: locations, Bundle: s.game.Bundle, Keys: must(signature.Parse(keys, ""))}
		o.Seed, o.SeedLocations = &verify.SeedOptions{}, ownSeeds
		b := must(app.Boot(t.Context(), o))
		v := visited{from: b.Index, seedRefusal: b.Seed.Reason, unchecked: len(b.Warnings) > 0}
		if b.Refusal == nil {
			v.contentHash = b.Entry.ContentHash
		} else {
			v.refusal = cmp.Or(tabsName[b.Refusal.Reason], b.Refusal.Reason)
		}
		if b.Seed.Seeded != nil {
			v.seedAt = int64(b.Seed.At)
		}
		return v
	})
}

func testScenariosInATab(t *testing.T, b *browser.Browser) {
	s := newStage(t)
	a := openApp(t, b, s.game, "")
	s.each(t, b.Serve(s), func(t *testing.T, locations, ownSeeds, keys []string) visited {
		o := options{"locations": locations, "seed": options{"locations": ownSeeds}, "database": t.Name()}
		if keys != nil {
			o["keys"] = keys
		}
		got := a.start(o)
		v := visited{
			refusal:     got.Snapshot.Reason,
			from:        got.Snapshot.From,
			seedAt:      got.Seed.At,
			seedRefusal: got.Seed.Reason,
		}
		if got.Installed != nil {
			v.contentHash, v.unchecked = got.Installed.ContentHash, !got.Local.Checked
		}
		return v
	})
}
