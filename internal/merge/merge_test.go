package merge_test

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
	"github.com/efgit/efgit/internal/merge"
	"github.com/efgit/efgit/internal/publication"
)

var noon = time.Date(2026, 9, 27, 12, 0, 0, 0, time.UTC)

// A site is flat, and counts the bodies that are made for it.
type site struct {
	state publication.State
	files map[string]bool
	made  int
}

func (s *site) Open(context.Context, string) (io.ReadCloser, error) { return nil, fs.ErrNotExist }
func (s *site) Has(_ context.Context, path string) (bool, error)    { return s.files[path], nil }
func (s *site) Locate(_ context.Context, name string) (string, bool, error) {
	return name, s.files[name], nil
}

func nameOf(kind index.Kind, cut int64) string { return kind.Name(fmt.Sprintf("sha256:%064x", cut)) }

type honestWitness struct{}

func (honestWitness) Compare(context.Context, index.Source, index.Entry) error { return nil }

func (honestWitness) Judge(_ context.Context, revisions []index.Revision) ([]index.Verdict, error) {
	return slices.Repeat([]index.Verdict{index.Agrees}, len(revisions)), nil
}

type page struct{}

func (page) Current(ctx context.Context, s index.Site) (bool, error) { return s.Has(ctx, "index.html") }

func (p page) Files(ctx context.Context, s index.Site, _ *index.Result) ([]index.File, error) {
	if current, err := p.Current(ctx, s); current || err != nil {
		return nil, err
	}
	return []index.File{index.FileOf("index.html", nil)}, nil
}

// A run offers a snapshot and a seed, a bundle and the page.
type run struct {
	processor, stream string
	takenAt, cut      int64
	digest            string
	rules             index.Rules
}

func (s *site) merge(t *testing.T, r run) *index.Result {
	body := func(kind index.Kind) index.File {
		s.made++
		return index.File{Path: nameOf(kind, r.cut), Digest: r.digest}
	}
	offer := index.Offer{
		Snapshots: []index.SnapshotOffer{{
			Generation: r.stream + r.processor,
			Entry: index.Snapshot{
				Stream: r.stream, Processor: r.processor,
				TakenAt: format.Block{Number: r.takenAt}, Floor: r.takenAt, Cut: r.cut,
			},
			Make:    func(context.Context) (index.File, error) { return body(index.StateBody), nil },
			Witness: honestWitness{},
		}},
		Seeds: []index.SeedOffer{{
			Entry:   index.Seed{Stream: r.stream, Coverage: index.Coverage{ToBlock: r.cut}},
			Make:    func(context.Context) (index.File, int64, error) { return body(index.SeedBody), 1, nil },
			Witness: honestWitness{},
		}},
		Bundles: []index.File{index.FileOf("processor.js", nil)},
		Page:    page{},
	}
	s.made = 0
	m := merge.Merge{Offer: offer, Rules: r.rules, Site: s, Act: publication.Act{Now: r.rules.Now}}
	state, result, err := m.Into(t.Context(), s.state)
	if err != nil {
		t.Fatal(err)
	}
	s.state = state
	for _, file := range slices.Concat(result.Bodies, result.Page) {
		s.files[file.Path] = true
	}
	return result
}

func TestWhatARunMakesAndWrites(t *testing.T) {
	after := func(hours time.Duration) time.Time { return noon.Add(hours * time.Hour) }
	plain := index.Rules{Now: after(1)}
	idle := index.Rules{Now: after(11), SkipIdle: 12 * time.Hour}
	daily := index.Rules{Now: after(23), SeedEvery: 24 * time.Hour}
	idleTooLong, nextDay, idleCorrection := idle, daily, idle
	idleTooLong.Now, nextDay.Now, idleCorrection.Correct = after(12), after(24), true
	snapshot, seed := nameOf(index.StateBody, 100), nameOf(index.SeedBody, 100)

	// The site has a snapshot and a seed at cut 100, whose rows last changed at block 90.
	for name, c := range map[string]struct {
		takenAt, cut int64
		rules        index.Rules
		lost         string
		want         string
	}{
		"a re-run is unchanged":          {90, 100, plain, "", "unchanged, cuts 100 100, 2 made, 0 written"},
		"a re-run puts back a lost body": {90, 100, plain, snapshot, "published, cuts 100 100, 2 made, 1 written"},

		"an idle run makes nothing":     {90, 101, idle, "", "skipped, cuts 100 100, 0 made, 0 written"},
		"unless the entry is old":       {90, 101, idleTooLong, "", "published, cuts 101 101, 2 made, 2 written"},
		"unless a row has changed":      {91, 101, idle, "", "published, cuts 101 101, 2 made, 2 written"},
		"unless it is a correction":     {90, 101, idleCorrection, "", "published, cuts 101 101, 2 made, 2 written"},
		"unless the snapshot is lost":   {90, 101, idle, snapshot, "published, cuts 101 101, 2 made, 2 written"},
		"unless the seed is lost":       {90, 101, idle, seed, "published, cuts 101 101, 2 made, 2 written"},
		"unless the bundle is not here": {90, 101, idle, "processor.js", "published, cuts 101 101, 2 made, 3 written"},
		"unless the page is not here":   {90, 101, idle, "index.html", "published, cuts 101 101, 2 made, 3 written"},

		"a young seed is left alone": {91, 101, daily, "", "published, cuts 101 100, 1 made, 1 written"},
		"an old one is not":          {91, 101, nextDay, "", "published, cuts 101 101, 2 made, 2 written"},
		"nor is a lost one":          {91, 101, daily, seed, "published, cuts 101 101, 2 made, 2 written"},
	} {
		t.Run(name, func(t *testing.T) {
			s := &site{files: map[string]bool{}}
			s.merge(t, run{processor: "p", stream: "s", takenAt: 90, cut: 100, rules: index.Rules{Now: noon}})
			delete(s.files, c.lost)
			result := s.merge(t, run{processor: "p", stream: "s", takenAt: c.takenAt, cut: c.cut, rules: c.rules})
			got := fmt.Sprintf(
				"%s, cuts %d %d, %d made, %d written",
				result.Outcome,
				s.state.Line(
					"sp",
				).Entry.Cut(),
				s.state.Line("s").Entry.Cut(),
				s.made,
				len(result.Bodies)+len(result.Page),
			)
			if got != c.want {
				t.Errorf("got %s; want %s", got, c.want)
			}
		})
	}
}

func TestOnlyAGenerationsFirstSnapshotIsToldOfSiblingsAndOfHavingNoRows(t *testing.T) {
	const noRows, someRows = "00000000000000000000000000000000", "0123456789abcdef0123456789abcdef"
	s := &site{files: map[string]bool{}}
	for i, c := range []struct {
		processor, stream, digest string
		want                      string
	}{
		{"q", "s", someRows, "siblings [], warnings []"},
		{"p", "s", noRows, "siblings [q], warnings [empty-state]"},
		{"p", "s", noRows, "siblings [], warnings []"},
		{"o", "t", someRows, "siblings [], warnings []"},
		{"r", "s", someRows, "siblings [p q], warnings []"},
	} {
		result := s.merge(t, run{processor: c.processor, stream: c.stream, cut: int64(100 + i), digest: c.digest})
		var reasons []string
		for _, w := range result.Warnings {
			reasons = append(reasons, w.Reason)
		}
		if got := fmt.Sprintf("siblings %v, warnings %v", result.Snapshots[0].Siblings, reasons); got != c.want {
			t.Errorf("run %d: got %s; want %s", i+1, got, c.want)
		}
	}
}
