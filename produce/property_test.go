package produce

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/identity"
	"github.com/efgit/efgit/format/seed"
	"github.com/efgit/efgit/format/snapshot"
	"github.com/efgit/efgit/internal/testkit/needs"
	"github.com/efgit/efgit/testrepos"
)

const petEntities = `[{"name":"owner","id":"id","fields":{"v":"integer"}},{"name":"pet","id":["id","n"],"fields":{"v":"text"}}]`

func petProcessor(t *testing.T, finality int64) testrepos.Processor {
	return testrepos.Processor{
		Indexer:  "default",
		Bundle:   []byte(`export const createProcessor = () => ({entities: ` + petEntities + `})`),
		Entities: must(snapshot.ParseEntities([]byte(petEntities)))(t),
		Source:   must(identity.ParseSource([]byte(`{"chainId":"1","contracts":[]}`)))(t),
		Config:   identity.Config{}.WithFinality(finality),
	}
}

// rows are the value of each row, by its entity and id.
type rows map[string]string

func rowKey(entity string, id []any) string { return fmt.Sprintf("%s %q", entity, id) }

// A chain is a random history that is written both to a database and to a plain model.
type chain struct {
	path          string
	blocks        []int64
	after         map[int64]rows
	tip, finality int64
}

func (c *chain) at(height int64) rows {
	for _, block := range slices.Backward(c.blocks) {
		if block <= height {
			return c.after[block]
		}
	}
	return rows{}
}

func randomChain(t *testing.T, dice *rand.Rand, blocks, writes, ids int) *chain {
	c := &chain{
		path:     filepath.Join(t.TempDir(), "pets.db"),
		after:    map[int64]rows{},
		finality: dice.Int64N(6),
		tip:      dice.Int64N(3) - 1,
	}
	p := petProcessor(t, c.finality)
	fold := must(testrepos.OpenFold(c.path, p))(t)
	for i := range blocks {
		if i > 0 && dice.IntN(8) == 0 {
			c.tip = max(c.blocks[0], c.tip-dice.Int64N(5))
			c.blocks = slices.DeleteFunc(c.blocks, func(block int64) bool { return block > c.tip })
			fold.Revert(c.tip)
		}
		state := maps.Clone(c.at(c.tip))
		c.tip += 1 + dice.Int64N(3)
		fold.Block(format.Block{Number: c.tip, Hash: fmt.Sprint("0x", i), Timestamp: c.tip})
		for range dice.IntN(writes) {
			entity := p.Entities[dice.IntN(2)]
			id := []any{fmt.Sprint(dice.IntN(ids)), []string{"", "0", `"`}[dice.IntN(3)]}[:len(entity.ID)]
			if value := dice.IntN(4); value == 0 {
				fold.Delete(entity, id...)
				delete(state, rowKey(entity.Name, id))
			} else {
				fold.Put(entity, append(id, value)...)
				state[rowKey(entity.Name, id)] = fmt.Sprint(value)
			}
		}
		c.blocks, c.after[c.tip] = append(c.blocks, c.tip), state
	}
	c.tip = max(c.tip+dice.Int64N(4), c.blocks[0]+c.finality)
	fold.Advance(c.tip, c.tip+dice.Int64N(2)*dice.Int64N(9)) // level with the chain more often than not
	check(t, fold.Close())
	return c
}

// replay is a reader that shares no code with the writer. It returns the head's cursor, and the rows after each block.
func replay(t *testing.T, document string) (cursor string, replayed *chain) {
	replayed = &chain{after: map[int64]rows{}}
	state, entity := rows{}, ""
	for text := range strings.Lines(document) {
		var row []any
		var line struct {
			Cursor *struct{ Value string }
			Block  *format.Block
			Entity string
			Delete []any
		}
		if json.Unmarshal([]byte(text), &row) == nil {
			state[rowKey(entity, row[:len(row)-1])] = fmt.Sprint(row[len(row)-1])
			continue
		}
		check(t, json.Unmarshal([]byte(text), &line))
		switch {
		case line.Cursor != nil:
			cursor = line.Cursor.Value
		case line.Block != nil:
			state = maps.Clone(state)
			replayed.blocks, replayed.after[line.Block.Number] = append(replayed.blocks, line.Block.Number), state
		case line.Entity != "":
			entity = line.Entity
		case line.Delete != nil && state[rowKey(entity, line.Delete)] == "":
			t.Errorf("%s deletes a row that is not there", text)
		case line.Delete != nil:
			delete(state, rowKey(entity, line.Delete))
		}
	}
	return cursor, replayed
}

// forSeeds runs a property with each of a fixed series of dice. With -short, which is for the race detector, two will do.
func forSeeds(t *testing.T, count int, property func(*testing.T, *rand.Rand)) {
	if testing.Short() {
		count = 2
	}
	for n := range uint64(count) {
		t.Run(fmt.Sprint("seed ", n), func(t *testing.T) { property(t, rand.New(rand.NewPCG(n, 0))) })
	}
}

func (c *chain) checkReplay(t *testing.T, history snapshot.History) {
	plan := planOf(t, c.path, Options{History: history})
	_, replayed := replay(t, documentOf(t, plan))
	cut, reach := c.tip-c.finality, c.blocks[0]
	if !history.All {
		reach = max(reach, cut-history.Depth)
	}
	want := slices.DeleteFunc(slices.Clone(c.blocks), func(block int64) bool { return block > cut })
	for len(want) > 1 && want[1] <= reach {
		want = want[1:]
	}
	if plan.Cut != cut || plan.Floor != want[0] || !slices.Equal(replayed.blocks, want) {
		const report = "history %s: cut %d, floor %d and blocks %d; want cut %d and blocks %d"
		t.Fatalf(report, history, plan.Cut, plan.Floor, replayed.blocks, cut, want)
	}
	for height := plan.Floor; height <= cut; height++ {
		if got, want := replayed.at(height), c.at(height); !maps.Equal(got, want) {
			const report = "history %s, block %d: got %.500v, want %.500v"
			t.Fatalf(report, history, height, fmt.Sprint(got), fmt.Sprint(want))
		}
	}
}

func TestReplayGivesTheDatabasesRowsAtEveryBlock(t *testing.T) {
	forSeeds(t, needs.Size(12, 100), func(t *testing.T, dice *rand.Rand) {
		c := randomChain(t, dice, 1+dice.IntN(25), 8, 3)
		for _, history := range []snapshot.History{{}, {Depth: dice.Int64N(30)}, {All: true}} {
			c.checkReplay(t, history)
		}
	})
}

func TestReplayOfBlocksThatSpanManyPages(t *testing.T) {
	skipIfShort(t)
	c := randomChain(t, rand.New(rand.NewPCG(3, 0)), 7, 9000, 1200)
	for _, history := range []snapshot.History{{}, {Depth: 5}, {All: true}} {
		c.checkReplay(t, history)
	}
}

func TestAsOfGivesTheRowsAtAnyFoldedBlock(t *testing.T) {
	forSeeds(t, needs.Size(4, 20), func(t *testing.T, dice *rand.Rand) {
		c := randomChain(t, dice, 1+dice.IntN(25), 8, 3)
		height := c.blocks[0] + dice.Int64N(c.tip-c.blocks[0]+1)
		var text bytes.Buffer
		check(t, planOf(t, c.path, Options{}).WriteAsOf(t.Context(), &text, height))
		_, replayed := replay(t, text.String())
		if len(replayed.blocks) != 1 || !maps.Equal(replayed.at(height), c.at(height)) {
			t.Errorf("block %d: got %v, want %v", height, replayed.after, c.at(height))
		}
	})
}

func TestResumingAppliesEachBlockOnce(t *testing.T) {
	overlaps := 0
	forSeeds(t, needs.Size(20, 150), func(t *testing.T, dice *rand.Rand) {
		c := randomChain(t, dice, 1+dice.IntN(10), 2, 1)
		text, replayed := replay(t, documentOf(t, planOf(t, c.path, Options{History: snapshot.History{All: true}})))
		cursor, applied := must(snapshot.ParseCursor(text))(t), replayed.blocks
		for _, block := range c.blocks {
			if block < cursor.ResumeFrom(c.finality, 0) {
				continue
			}
			// A consumer passes over the blocks that its cursor lists as unconfirmed.
			isBlock := func(u snapshot.UnconfirmedBlock) bool { return u.Number == block }
			if slices.ContainsFunc(cursor.Unconfirmed, isBlock) {
				overlaps++
			} else {
				applied = append(applied, block)
			}
		}
		if !slices.Equal(applied, c.blocks) {
			t.Errorf("from %s the applied blocks are %d, want %d", text, applied, c.blocks)
		}
	})
	if overlaps == 0 && !testing.Short() {
		t.Error("no history resumed at a block that was already applied")
	}
}

func TestASeedDoesNotDependOnReorganisations(t *testing.T) {
	// seedOf stores ten blocks of logs, with that many detours on the way.
	seedOf := func(t *testing.T, dice *rand.Rand, detours int) (name string) {
		path := filepath.Join(t.TempDir(), "pets.db")
		fold := must(testrepos.OpenFold(path, petProcessor(t, 2)))(t)
		emit := func(from, to int64, fork string, removed bool) {
			for i := 2 * from; i < 2*to; i++ {
				event := seed.Event{BlockNumber: i / 2, LogIndex: i % 2, Data: fork, Removed: removed}
				event.BlockHash = fmt.Sprint(fork, i/2)
				fold.Emit(event)
			}
		}
		for height := range int64(10) {
			for range dice.IntN(1 + detours) {
				back, ahead := dice.Int64N(height+1), height+dice.Int64N(3)
				emit(back, height, "0xa", true)
				emit(back, ahead, "0xb", false)
				emit(back, ahead, "0xb", true)
				emit(back, height, "0xa", false)
			}
			emit(height, height+1, "0xa", false)
		}
		fold.Block(format.Block{Hash: "0xa0"})
		fold.Advance(9, 9)
		fold.Cover(9)
		check(t, fold.Close())
		body, events, err := planOf(t, path, Options{Seed: true}).Offer().Seeds[0].Make(t.Context())
		if err != nil || events != 16 {
			t.Fatalf("got %d events and %v, want the 16 of blocks 0 to 7", events, err)
		}
		return body.Path
	}
	want := seedOf(t, rand.New(rand.NewPCG(0, 0)), 0)
	forSeeds(t, needs.Size(4, 10), func(t *testing.T, dice *rand.Rand) {
		if got := seedOf(t, dice, 2); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	})
}
