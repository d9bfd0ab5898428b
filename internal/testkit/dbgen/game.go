package dbgen

import (
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"
	"math/big"
	"os"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/snapshot"
	"github.com/efgit/efgit/internal/tool/jsjson"
	"github.com/efgit/efgit/testrepos"
)

// GameHours is the file of the real game's hourly runs. Find it with needs.Data.
const GameHours = "stratagems-alpha1-hourly.ndjson.gz"

// lastGeneration is the label, in that file, of the generation that was played longest.
const lastGeneration = "kh0jgy-8b3313bc"

const u256 = `{"storage":"blob","type":"u256"}`

const gameEntities = `[{"name":"cell","id":"position","fields":{"lastEpochUpdate":"integer","epochWhenTokenIsAdded":"integer",` +
	`"color":"integer","life":"integer","delta":"integer","enemyMap":"integer","distribution":"integer","stake":"integer",` +
	`"producingEpochs":"integer"}},` +
	`{"name":"cellOwner","id":"position","fields":{"owner":"text"}},` +
	`{"name":"commitment","id":"account","fields":{"epoch":"integer","hash":"text"}},` +
	`{"name":"globalRate","id":"id","fields":` +
	`{"lastUpdateTime":"integer","totalRewardPerPointAtLastUpdate":` + u256 + `,"totalPoints":` + u256 + `}},` +
	`{"name":"fixedRate","id":"account","fields":{"toWithdraw":` + u256 + `,"lastTime":"integer"}},` +
	`{"name":"sharedRate","id":"account","fields":` +
	`{"points":` + u256 + `,"totalRewardPerPointAccounted":` + u256 + `,"rewardsToWithdraw":` + u256 + `}},` +
	`{"name":"computedPoints","id":"owner","fields":{"points":"integer"}}]`

// A gameRun is one line of [GameHours]: how far an hourly run got, and what had changed since the one before.
type gameRun struct {
	Time, Block int64
	Generation  string
	Set         map[string]json.RawMessage // by entity, an object of rows by id
	Delete      map[string][]string
}

// ReplayGame folds the real game into a new database at path, from the file of its hours. After each real run that
// moved the tip it commits, and calls each with that run's time. If each is nil it commits only at the end.
//
// The data has no block hashes and no logs. So a run's changes are put in one made-up block, and the stream is empty.
func ReplayGame(hours, path string, each func(now time.Time)) error {
	runs, err := readRuns(hours)
	if err != nil {
		return err
	}
	p, err := newProcessor(path, gameEntities, "")
	if err != nil {
		return err
	}
	fold, err := testrepos.OpenFold(path, p)
	if err != nil {
		return err
	}
	var tip, recorded int64
	for _, run := range runs {
		if run.Set != nil || run.Delete != nil {
			recorded = max(recorded+1, tip-Finality+1, run.Block-20)
			fold.Block(format.Block{Number: recorded, Hash: blockHash(recorded), Timestamp: run.Time})
			run.apply(fold, p.Entities)
		}
		reached := max(run.Block, recorded+Finality)
		if reached <= tip {
			continue
		}
		tip = reached
		fold.Advance(tip, tip)
		fold.Cover(tip)
		if each == nil {
			continue
		}
		if err := fold.Close(); err != nil {
			return err
		}
		each(time.Unix(run.Time, 0).UTC())
		fold, err = testrepos.OpenFold(path, p)
		if err != nil {
			return err
		}
	}
	return fold.Close()
}

func readRuns(hours string) ([]gameRun, error) {
	file, err := os.Open(hours)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := gzip.NewReader(file)
	if err != nil {
		return nil, err
	}
	var runs []gameRun
	for lines := json.NewDecoder(text); ; {
		var run gameRun
		err := lines.Decode(&run)
		if errors.Is(err, io.EOF) {
			return runs, nil
		}
		if err != nil {
			return nil, err
		}
		if run.Generation == lastGeneration {
			runs = append(runs, run)
		}
	}
}

func (run gameRun) apply(fold *testrepos.Fold, entities []snapshot.Declaration) {
	for _, entity := range entities {
		if text := run.Set[entity.Name]; text != nil {
			rows := jsjson.ParseValid(text).(*jsjson.Object)
			for id, fields := range rows.All() {
				fold.Put(entity, gameRow(entity, id, fields.(*jsjson.Object))...)
			}
		}
		for _, id := range run.Delete[entity.Name] {
			fold.Delete(entity, id)
		}
	}
}

func gameRow(entity snapshot.Declaration, id string, fields *jsjson.Object) []any {
	row := []any{id}
	for _, field := range entity.Fields {
		value := fields.Get(field.Name)
		if digits, ok := value.(string); ok && field.U256 {
			number, _ := new(big.Int).SetString(digits, 10)
			value = number.FillBytes(make([]byte, 32))
		}
		row = append(row, value)
	}
	return row
}
