package index_test

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"testing"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
)

var noon = time.Date(2026, 9, 27, 12, 0, 0, 0, time.UTC)

// A shelf is a flat site, with its index, that counts the bodies made for it.
type shelf struct {
	ix    *index.Index
	files map[string]bool
	made  int
}

func (s *shelf) Open(context.Context, string) (io.ReadCloser, error) { return nil, fs.ErrNotExist }
func (s *shelf) Has(_ context.Context, path string) (bool, error)    { return s.files[path], nil }
func (s *shelf) Locate(_ context.Context, name string) (string, bool, error) {
	return name, s.files[name], nil
}

func (s *shelf) body(kind index.Kind, cut int64) index.File {
	s.made++
	return index.FileOf(kind.Name(fmt.Sprintf("sha256:%064x", cut)), nil)
}

// A run offers generation g, whose rows last changed at block takenAt.
type run struct {
	takenAt, cut int64
	seed, bundle bool
	after        time.Duration
	rules        index.Rules
}

func (s *shelf) merge(r run) (*index.Result, error) {
	offer := index.Offer{Snapshots: []index.SnapshotOffer{
		{
			Generation: "g",
			Entry: index.Snapshot{
				Stream:    "s",
				Processor: "p",
				TakenAt:   format.Block{Number: r.takenAt},
				Floor:     r.takenAt,
				Cut:       r.cut,
			},
			Make: func(context.Context) (index.File, error) { return s.body(index.StateBody, r.cut), nil },
		},
	}}
	if r.seed {
		offer.Seeds = []index.SeedOffer{{
			Entry: index.Seed{Stream: "s", Coverage: index.Coverage{ToBlock: r.cut}},
			Make:  func(context.Context) (index.File, int64, error) { return s.body(index.SeedBody, r.cut), 1, nil },
		}}
	}
	if r.bundle {
		offer.Bundles = []index.File{index.FileOf("processor.js", nil)}
	}
	s.made, r.rules.Now = 0, noon.Add(r.after)
	result, err := s.ix.Merge(context.Background(), offer, s, r.rules)
	if err == nil {
		for _, body := range result.Bodies {
			s.files[body.Path] = true
		}
	}
	return result, err
}

func TestMergeRules(t *testing.T) {
	idle, daily := index.Rules{SkipIdle: 12 * time.Hour}, index.Rules{SeedEvery: 24 * time.Hour}
	none, older, held := index.Rules{}, index.Rules{AllowOlder: true}, index.Rules{Held: map[string]bool{"g": true}}
	for name, c := range map[string]struct {
		run          run
		lose         bool // the site has lost its bodies
		outcome      string
		cut, seedCut int64
		made, added  int
	}{
		"a re-run is unchanged":             {run{90, 100, true, false, time.Hour, none}, false, "unchanged", 100, 100, 2, 0},
		"a re-run puts back lost bodies":    {run{90, 100, true, false, time.Hour, none}, true, "published", 100, 100, 2, 2},
		"a later cut keeps the older seed":  {run{90, 101, false, false, time.Hour, none}, false, "published", 101, 100, 1, 1},
		"a lower cut is refused unscanned":  {run{90, 99, true, false, time.Hour, idle}, false, index.OlderCut, 100, 100, 0, 0},
		"allow-older leaves the seed":       {run{90, 99, true, false, time.Hour, older}, false, "published", 99, 100, 1, 1},
		"a held generation is refused":      {run{90, 101, false, false, time.Hour, held}, false, index.Held, 100, 100, 0, 0},
		"an idle run is skipped unscanned":  {run{90, 101, true, false, 11 * time.Hour, idle}, false, "skipped", 100, 100, 0, 0},
		"but not once the entry is old":     {run{90, 101, false, false, 12 * time.Hour, idle}, false, "published", 101, 100, 1, 1},
		"nor if the entry is in the future": {run{90, 101, false, false, -time.Hour, idle}, false, "published", 101, 100, 1, 1},
		"nor if rows changed":               {run{91, 101, false, false, time.Hour, idle}, false, "published", 101, 100, 1, 1},
		"nor if the body is gone":           {run{90, 101, false, false, time.Hour, idle}, true, "published", 101, 100, 1, 1},
		"nor if the bundle is not there":    {run{90, 100, false, true, time.Hour, idle}, false, "published", 100, 100, 1, 1},
		"a young seed is left alone":        {run{91, 101, true, false, 23 * time.Hour, daily}, false, "published", 101, 100, 1, 1},
		"an old one is not":                 {run{91, 101, true, false, 24 * time.Hour, daily}, false, "published", 101, 101, 2, 2},
	} {
		t.Run(name, func(t *testing.T) {
			s := &shelf{ix: index.New(), files: map[string]bool{}}
			if _, err := s.merge(run{takenAt: 90, cut: 100, seed: true}); err != nil {
				t.Fatal(err)
			}
			if c.lose {
				clear(s.files)
			}
			before := len(s.files)
			result, err := s.merge(c.run)
			outcome := format.Reason(err)
			if err == nil {
				outcome = string(result.Outcome)
			}
			snapshot, _ := s.ix.Snapshot("g")
			seed, _ := s.ix.Seed("s")
			got := fmt.Sprint(outcome, snapshot.Cut, seed.Coverage.ToBlock, s.made, len(s.files)-before)
			if want := fmt.Sprint(c.outcome, c.cut, c.seedCut, c.made, c.added); got != want {
				t.Errorf("outcome, cut, seed's cut, bodies made and added: got %s, want %s", got, want)
			}
		})
	}
}

func TestANewProcessorIsToldOfItsSiblings(t *testing.T) {
	s := &shelf{ix: index.New(), files: map[string]bool{}}
	s.ix.SetSnapshot("1", index.Snapshot{Stream: "s", Processor: "z"})
	s.ix.SetSnapshot("2", index.Snapshot{Stream: "s", Processor: "a"})
	s.ix.SetSnapshot("3", index.Snapshot{Stream: "other", Processor: "m"})
	for cut, want := range [][]string{{"a", "z"}, nil} {
		result, err := s.merge(run{cut: int64(cut)})
		if err != nil || !slices.Equal(result.Snapshots[0].Siblings, want) {
			t.Errorf("run %d: got %+v, %v; want siblings %v", cut, result, err, want)
		}
	}
}
