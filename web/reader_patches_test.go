package web_test

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/identity"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/format/snapshot"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/job/operate"
	"github.com/efgit/efgit/internal/testkit/browser"
	"github.com/efgit/efgit/internal/testkit/needs"
	"github.com/efgit/efgit/internal/upkeep"
	"github.com/efgit/efgit/produce"
	"github.com/efgit/efgit/testrepos"
)

const (
	petEntities = `[{"name":"owner","id":"id","fields":{"v":"text"}},{"name":"pet","id":["id","n"],"fields":{"v":"text"}}]`
	petSource   = `{"chainId":"1","contracts":[]}`
)

// A story is a random chain and its operator's acts, on a real branch. It keeps its own account of the rows.
type story struct {
	*pagesBranch
	dice      *rand.Rand
	processor testrepos.Processor
	now       time.Time

	chapter            // what the entry must be
	earlier  []chapter // those that a rollback may return to
	isHeld   bool
	options  produce.Options
	patches  int            // how many publications have continued their entry
	breaks   int            // how many times the line of entries was broken
	happened map[string]int // the acts, by name
}

// A chapter is the chain at one publication.
type chapter struct {
	tip    int64
	rows   map[string]string
	commit string
}

func newStory(t *testing.T, b *browser.Browser, seed uint64, happened map[string]int) *story {
	s := &story{pagesBranch: newPagesBranch(t, b), dice: rand.New(rand.NewPCG(seed, 0)), happened: happened}
	s.now, s.rows = time.Date(2026, time.September, 1, 0, 0, 0, 0, time.UTC), map[string]string{}
	s.processor = testrepos.Processor{
		Indexer:  "default",
		Bundle:   []byte(`export const createProcessor = () => ({entities: ` + petEntities + `})`),
		Entities: must(snapshot.ParseEntities([]byte(petEntities))),
		Source:   must(identity.ParseSource([]byte(petSource))),
		Config:   identity.Config{}.WithFinality(12),
	}
	dir := filepath.Dir(s.site.game.Path)
	s.folded = testrepos.Folded{Bundle: filepath.Join(dir, "pets.js"), Source: filepath.Join(dir, "pets.json")}
	check(os.WriteFile(s.folded.Bundle, s.processor.Bundle, 0o644))
	check(os.WriteFile(s.folded.Source, []byte(petSource), 0o644))

	// Rows that never change make a body large enough for many patches.
	s.fold(func(fold *testrepos.Fold) {
		s.beginBlock(fold)
		for id := range 600 {
			s.put(
				fold,
				0,
				fmt.Sprintf("%016x%016x%016x", s.dice.Uint64(), s.dice.Uint64(), s.dice.Uint64()),
				fmt.Sprint(id),
			)
		}
	})
	s.publish(s.site.game.Path, nil)
	return s
}

// fold writes an hour, all of whose blocks are final at its end.
func (s *story) fold(write func(*testrepos.Fold)) {
	fold := must(testrepos.OpenFold(s.site.game.Path, s.processor))
	s.folded.Generation = fold.Generation
	s.rows = maps.Clone(s.rows)
	write(fold)
	s.tip += 12 + s.dice.Int64N(3)
	s.now = s.now.Add(time.Hour)
	fold.Advance(s.tip, s.tip)
	check(fold.Close())
}

func (s *story) beginBlock(fold *testrepos.Fold) {
	s.tip++
	fold.Block(format.Block{Number: s.tip, Hash: fmt.Sprintf("0x%x", s.dice.Uint64()), Timestamp: s.now.Unix()})
}

// put deletes the row if the value is empty.
func (s *story) put(fold *testrepos.Fold, entity int, value string, id ...string) {
	declaration := s.processor.Entities[entity]
	key := declaration.Name + " " + strings.Join(id, " ")
	var row []any
	for _, column := range id {
		row = append(row, column)
	}
	if value == "" {
		fold.Delete(declaration, row...)
		delete(s.rows, key)
		return
	}
	fold.Put(declaration, append(row, value)...)
	s.rows[key] = value
}

// playAnHour uses few ids and few values, so that rows often return, and often as they were. One hour in three is idle.
func (s *story) playAnHour() {
	s.fold(func(fold *testrepos.Fold) {
		for range s.dice.IntN(3) {
			s.beginBlock(fold)
			for range s.dice.IntN(12) {
				entity := s.dice.IntN(2)
				id := []string{[]string{"0", "5", "99", "!", "~"}[s.dice.IntN(5)], []string{"a", `"`}[s.dice.IntN(2)]}
				s.put(fold, entity, []string{"", "x", "y"}[s.dice.IntN(3)], id[:entity+1]...)
			}
		}
	})
}

func (s *story) branch() *gitlayout.Branch {
	now := s.now
	branch := must(
		gitlayout.Open(
			s.t.Context(),
			gitlayout.Options{Repo: s.site.dir, Keys: s.keys, Now: func() time.Time { return now }},
		),
	)
	s.t.Cleanup(func() { branch.Close() })
	return branch
}

// publish calls meanwhile, if there is one, after it has read the branch and before it pushes.
func (s *story) publish(database string, meanwhile func()) {
	db := must(produce.Open(s.t.Context(), database))
	defer db.Close()
	plan := must(db.Plan(s.t.Context(), s.options))
	defer plan.Close()
	offer := plan.Offer()
	if meanwhile != nil {
		makeBody, once := offer.Snapshots[0].Make, sync.OnceFunc(meanwhile)
		offer.Snapshots[0].Make = func(ctx context.Context) (index.File, error) {
			once()
			return makeBody(ctx)
		}
	}
	options := gitlayout.PublishOptions{Rules: index.Rules{Correct: s.isHeld}}
	s.commit = must(s.branch().Publish(s.t.Context(), offer, options)).Commit
	s.patches++
	if s.isHeld {
		s.isHeld = false
		s.breaks++
	}
}

// quickThrows are the acts of the quick suite's story, with each kind among them.
var quickThrows = []int{4, 4, 2, 3, 4, 1, 4, 0, 4, 4, 3, 4}

func (s *story) throw(step int) int {
	if needs.IsLongRun() {
		return s.dice.IntN(12)
	}
	return quickThrows[step]
}

// act does the thing that a throw of the dice stands for, and returns its name.
func (s *story) act(throw int) string {
	database := s.site.game.Path
	switch {
	case throw == 0 && len(s.earlier) > 0 && !s.isHeld:
		back := len(s.earlier) - 1 - s.dice.IntN(min(3, len(s.earlier)))
		s.chapter, s.earlier = s.earlier[back], s.earlier[:back]
		s.now = s.now.Add(time.Minute)
		_, _, err := operate.Rollback{Generation: s.folded.Generation, Commit: s.commit}.On(s.t.Context(), s.branch())
		check(err)
		// The chain goes on otherwise from there.
		fold := must(testrepos.OpenFold(database, s.processor))
		fold.Revert(s.tip - 12)
		check(fold.Close())
		s.isHeld = true
		s.breaks++
		return "rollback"
	case throw == 1:
		_, _, err := upkeep.Prune(s.t.Context(), s.branch(), upkeep.Retention{OlderThan: time.Hour})
		check(err)
		return "prune"
	case throw == 2 && !s.isHeld:
		s.earlier = append(s.earlier, s.chapter)
		s.playAnHour()
		rival := filepath.Join(s.t.TempDir(), "rival.db")
		check(os.WriteFile(rival, must(os.ReadFile(database)), 0o600))
		s.playAnHour()
		s.publish(database, func() { s.publish(rival, nil) })
		return "lost race"
	case throw == 3:
		s.options = []produce.Options{{}, {History: snapshot.History{Depth: 40}}, {FloorEvery: 5 * time.Hour}}[s.dice.IntN(3)]
	}
	s.earlier = append(s.earlier, s.chapter)
	s.playAnHour()
	s.publish(database, nil)
	return "publication"
}

// A following is what test/following.js returns.
type following struct {
	Asked     []string
	Rows      map[string]string
	Installed string // as JSON, with the cursor
}

// A follower is a tab that comes back now and then.
type follower struct {
	database        string
	oneIn           int // its chance to come back after an act
	patches, breaks int // the story's, at its last visit
}

func (s *story) visit(a app, tab *follower) {
	call := func(name string) following {
		return browser.Call[following](
			a.tab,
			callExport,
			"/test/following.js",
			name,
			a.with(options{"database": tab.database}),
		)
	}
	got, fresh := call("comeBack"), call("installAfresh")
	if !maps.Equal(got.Rows, s.rows) || !maps.Equal(fresh.Rows, s.rows) || got.Installed != fresh.Installed {
		const report = "%s asked for %v, and holds %d rows and %s; a fresh install holds %d and %s; want %d rows"
		s.t.Fatalf(
			report,
			tab.database,
			got.Asked,
			len(got.Rows),
			got.Installed,
			len(fresh.Rows),
			fresh.Installed,
			len(s.rows),
		)
	}
	// The list has room for this many, at least.
	if behind := s.patches - tab.patches; tab.breaks == s.breaks && behind <= 6 {
		if !slices.Equal(got.Asked, slices.Repeat([]string{"patch"}, behind)) {
			s.t.Fatalf("%s was %d publications behind, and asked for %v", tab.database, behind, got.Asked)
		}
		s.happened[fmt.Sprint("a visit with ", min(behind, 2), " patches")]++
	}
	tab.patches, tab.breaks = s.patches, s.breaks
}

func testRandomHistories(t *testing.T, b *browser.Browser) {
	seeds := uint64(1)
	if strings.Contains(t.Name(), "Chromium") {
		seeds = needs.Size[uint64](1, 8)
	}
	happened := map[string]int{}
	for seed := range seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			s := newStory(t, b, seed, happened)
			a := openApp(t, b, s.folded, s.index)
			tabs := []*follower{
				{database: "often", oneIn: 2},
				{database: "seldom", oneIn: 6},
				{database: "memory", oneIn: 3},
			}
			for _, tab := range tabs {
				tab.breaks = -1
				s.visit(a, tab)
			}
			for step := range needs.Size(len(quickThrows), 30) {
				happened[s.act(s.throw(step))]++
				for _, tab := range tabs {
					if s.dice.IntN(tab.oneIn) == 0 {
						s.visit(a, tab)
					}
				}
			}
		})
	}
	for _, name := range []string{"rollback", "prune", "lost race", "a visit with 1 patches", "a visit with 2 patches"} {
		if happened[name] == 0 {
			t.Errorf("there was no %s among %v", name, happened)
		}
	}
}
