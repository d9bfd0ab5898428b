package produce

import (
	"context"
	"database/sql"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/format/seed"
	"github.com/efgit/efgit/format/snapshot"
	"github.com/efgit/efgit/internal/testkit/needs"
	"github.com/efgit/efgit/testrepos"
)

// A story is a random chain that was published once, at an earlier cut, and is now published again.
type story struct {
	*chain
	dice       *rand.Rand
	generation string
	cut        int64             // of the first publication
	site       string            // a directory that has it
	digests    map[string]string // of the first publication, by generation or stream
}

// A withDigests witness is told the digest of each entry, as on a branch. A directory keeps none.
type withDigests struct {
	index.Witness
	digests map[string]string
}

func (w withDigests) Compare(ctx context.Context, site index.Source, entry index.Entry) error {
	entry.Digest = w.digests[entry.Key]
	return w.Witness.Compare(ctx, site, entry)
}

func newStory(t *testing.T, dice *rand.Rand) *story {
	s := &story{chain: randomChain(t, dice, 25, 8, 6), dice: dice, site: t.TempDir()}
	ownCut := s.tip - s.finality
	s.cut = s.blocks[0] + dice.Int64N(ownCut-s.blocks[0]+1)
	s.write(t, s.path, func(fold *testrepos.Fold) {
		s.generation = fold.Generation
		for _, block := range s.blocks {
			fold.Emit(seed.Event{BlockNumber: block, BlockHash: fmt.Sprint("0xb", block), LogIndex: 5, Data: "0x01"})
		}
		fold.Cover(s.tip)
		fold.Exec(`UPDATE _stream_coverage SET startBlock = 0`)
	})
	earlier := s.copy(t)
	s.write(t, earlier, func(fold *testrepos.Fold) {
		fold.Revert(s.cut + s.finality)
		fold.Advance(s.cut+s.finality, s.cut+s.finality)
	})
	must(s.publish(t, earlier, Options{History: s.anyHistory()}))(t)
	plan := planOf(t, earlier, Options{Seed: true})
	state, _ := snapshotEntry(t, plan)
	logs, _ := seedEntry(t, plan)
	s.digests = map[string]string{state.Key: state.Digest, logs.Key: logs.Digest}
	return s
}

func (s *story) write(t *testing.T, path string, write func(*testrepos.Fold)) {
	fold := must(testrepos.OpenFold(path, petProcessor(t, s.finality)))(t)
	write(fold)
	check(t, fold.Close())
}

func (s *story) copy(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "copy.db")
	check(t, os.WriteFile(path, must(os.ReadFile(s.path))(t), 0o600))
	return path
}

func (s *story) anyHistory() snapshot.History {
	return []snapshot.History{{}, {Depth: s.dice.Int64N(30)}, {All: true}}[s.dice.IntN(3)]
}

// publish compares by digests or by bodies, as the dice say.
func (s *story) publish(t *testing.T, path string, options Options) (*index.Result, error) {
	db, err := Open(t.Context(), path)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	options.Seed = true
	plan, err := db.Plan(t.Context(), options)
	if err != nil {
		return nil, err
	}
	defer plan.Close()
	offer := plan.Offer()
	if s.dice.IntN(2) == 0 {
		offer.Snapshots[0].Witness = withDigests{offer.Snapshots[0].Witness, s.digests}
		offer.Seeds[0].Witness = withDigests{offer.Seeds[0].Witness, s.digests}
	}
	dryRun := s.digests != nil // so that the site keeps the first publication
	return Output{Dir: s.site, DryRun: dryRun}.Publish(t.Context(), offer, index.Rules{})
}

// published lists all that a database holds at the first publication's cut. It shares no code with the product.
func (s *story) published(path string) (string, error) {
	const query = `WITH takenAt AS (SELECT * FROM _<ns>_blocks WHERE number <= ?1 ORDER BY number DESC LIMIT 1)
		SELECT json_array('block', number, hash, timestamp) FROM takenAt
		UNION ALL SELECT json_array('owner', id, v) FROM "<ns>_owner", takenAt WHERE _lower <= number AND coalesce(_upper > number, 1)
		UNION ALL SELECT json_array('pet', id, n, v) FROM "<ns>_pet", takenAt WHERE _lower <= number AND coalesce(_upper > number, 1)
		UNION ALL SELECT json_array('log', blockNumber, blockHash, logIndex, data) FROM _emissions NOT INDEXED WHERE blockNumber <= ?1`
	db, err := sql.Open("sqlite", path)
	if err != nil {
		return "", err
	}
	defer db.Close()
	var list string
	sorted := `WITH list(line) AS (` + query + `) SELECT coalesce(group_concat(line, ' ' ORDER BY line), '') FROM list`
	err = db.QueryRow(strings.ReplaceAll(sorted, "<ns>", s.generation), s.cut).Scan(&list)
	return list, err
}

// secondFold has the chain's versions in another order, with other keys, and without those that were never live.
func (s *story) secondFold(t *testing.T) string {
	path := s.copy(t)
	s.write(t, path, func(fold *testrepos.Fold) {
		for _, table := range []string{"owner", "pet"} {
			const again = `CREATE TEMP TABLE old AS SELECT * FROM "<ns>_TABLE" WHERE _upper IS NOT _lower;
				DELETE FROM "<ns>_TABLE";
				CREATE TEMP TABLE shuffled AS SELECT * FROM old ORDER BY _lower, _rowid DESC;
				UPDATE shuffled SET _rowid = 7 * rowid + 1000;
				INSERT INTO "<ns>_TABLE" SELECT * FROM shuffled;
				DROP TABLE old; DROP TABLE shuffled; DELETE FROM _<ns>_seam`
			fold.Exec(strings.ReplaceAll(again, "_TABLE", "_"+table))
		}
		fold.Exec(`UPDATE _emissions SET seq = 1000 + 3 * seq, blockTimestamp = blockNumber`)
	})
	return path
}

func TestPromise8NoHonestDatabaseIsRefused(t *testing.T) {
	forSeeds(t, needs.Size(4, 15), func(t *testing.T, dice *rand.Rand) {
		s := newStory(t, dice)
		for _, path := range []string{s.copy(t), s.secondFold(t)} {
			options := Options{History: s.anyHistory(), FloorEvery: time.Duration(dice.IntN(3)) * 10 * time.Second}
			result := must(s.publish(t, path, options))(t)
			if !result.Snapshots[0].Compared || !result.Seeds[0].Compared {
				t.Errorf("not compared: %v", result.Warnings)
			}

			floor := dice.Int64N(s.tip - s.finality + 1)
			s.write(t, path, func(fold *testrepos.Fold) { fold.Prune(floor) })
			result, err := s.publish(t, path, Options{FloorEvery: options.FloorEvery})
			if floor > s.cut && format.Reason(err) == index.NotCompared {
				continue
			}
			if !must(result, err)(t).Snapshots[0].Compared {
				t.Errorf("pruned to %d, it was not compared at %d: %v", floor, s.cut, result.Warnings)
			}
		}
	})
}

// tamperings each change, add or delete one thing at or below the cut. ?1 is the cut, and ?2 a random number.
var tamperings = func() map[string]string {
	one := func(table, where string) string {
		matching := ` FROM ` + table + ` WHERE ` + where
		return `rowid = (SELECT rowid` + matching + ` LIMIT 1 OFFSET ?2 % max(1, (SELECT count(*)` + matching + `)))`
	}
	const pet, blocks = `"<ns>_pet"`, `_<ns>_blocks`
	row := one(pet, `_lower <= ?1 AND coalesce(_upper > ?1, 1)`)
	block := one(blocks, `number = (SELECT max(number) FROM `+blocks+` WHERE number <= ?1)`)
	log := one(`_emissions`, `blockNumber <= ?1`)
	return map[string]string{
		"a changed row":   `UPDATE ` + pet + ` SET v = v || '0' WHERE ` + row,
		"a moved row":     `UPDATE ` + pet + ` SET n = 'other' WHERE ` + row,
		"a deleted row":   `DELETE FROM ` + pet + ` WHERE ` + row,
		"an added row":    `INSERT INTO ` + pet + ` SELECT NULL, 'new', n, v, _lower, _upper FROM ` + pet + ` WHERE ` + row,
		"a row twice":     `INSERT INTO ` + pet + ` SELECT NULL, id, n, v, _lower, 999 FROM ` + pet + ` WHERE ` + row,
		"a changed hash":  `UPDATE ` + blocks + ` SET hash = '0xother' WHERE ` + block,
		"a changed time":  `UPDATE ` + blocks + ` SET timestamp = timestamp + 1 WHERE ` + block,
		"a deleted block": `DELETE FROM ` + blocks + ` WHERE ` + block,
		"an added block":  `INSERT OR IGNORE INTO ` + blocks + ` VALUES (?1, '0xnew', ?2)`,
		"a changed log":   `UPDATE _emissions SET data = '0x02' WHERE ` + log,
		"a deleted log":   `DELETE FROM _emissions WHERE ` + log,
		"an added log": `INSERT INTO _emissions SELECT indexer, stream, -?2, 0, 1, blockNumber, blockHash, 0, '', 0, NULL, '',
			NULL, NULL, NULL, NULL, '' FROM _emissions WHERE seq = 1 AND blockNumber <= ?1`,
	}
}()

func TestPromise8NoRunPublishesAnotherPast(t *testing.T) {
	skipIfShort(t)
	refused := map[string]bool{}
	forSeeds(t, needs.Size(4, 10), func(t *testing.T, dice *rand.Rand) {
		s := newStory(t, dice)
		want := must(s.published(s.path))(t)
		try := func(name, path string) {
			_, err := s.publish(t, path, Options{History: s.anyHistory()})
			if err != nil {
				if format.Reason(err) == "" {
					t.Errorf("%s: got %v, which is no refusal", name, err)
				}
				refused[name] = true
				return
			}
			if got, err := s.published(path); got != want {
				t.Errorf("%s was published. At cut %d it has (%v)\n%s\nand the entry\n%s", name, s.cut, err, got, want)
			}
		}
		for _, name := range slices.Sorted(maps.Keys(tamperings)) {
			path := s.copy(t)
			s.write(t, path, func(fold *testrepos.Fold) { fold.Exec(tamperings[name], s.cut, 1+dice.IntN(1000)) })
			try(name, path)
		}
		for _, name := range slices.Sorted(maps.Keys(damages)) {
			path, file := s.copy(t), must(os.ReadFile(s.path))(t)
			page := file[pageSize*dice.IntN(len(file)/pageSize):][:pageSize]
			check(t, os.WriteFile(path, damages[name](dice, file, page), 0o600))
			try(name, path)
		}
	})
	for name := range tamperings {
		if !refused[name] {
			t.Errorf("%s was never refused, so it tests nothing", name)
		}
	}
}
