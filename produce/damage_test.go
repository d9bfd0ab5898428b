package produce

import (
	"context"
	"database/sql"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/snapshot"
	"github.com/efgit/efgit/internal/testkit/dbgen"
	"github.com/efgit/efgit/internal/testkit/needs"
)

const pageSize = 4096

// damages each spoil one page of a file, or its end.
var damages = map[string]func(dice *rand.Rand, file, page []byte) []byte{
	"cut short": func(dice *rand.Rand, file, _ []byte) []byte {
		return file[:len(file)-1-dice.IntN([]int{pageSize, len(file) - 1}[dice.IntN(2)])]
	},
	"cut at a page": func(dice *rand.Rand, file, _ []byte) []byte {
		return file[:pageSize*(1+dice.IntN(len(file)/pageSize-1))]
	},
	"zeroed": func(_ *rand.Rand, file, page []byte) []byte {
		clear(page)
		return file
	},
	"a zeroed sector": func(dice *rand.Rand, file, page []byte) []byte {
		clear(page[512*dice.IntN(8):][:512])
		return file
	},
	"noise": func(dice *rand.Rand, file, page []byte) []byte {
		start := dice.IntN(pageSize)
		for i := start; i < min(pageSize, start+1+dice.IntN(400)); i++ {
			page[i] = byte(dice.Uint32())
		}
		return file
	},
	"a flipped bit in its header": func(dice *rand.Rand, file, page []byte) []byte {
		page[dice.IntN(64)] ^= 1 << dice.IntN(8)
		return file
	},
	"fewer cells": func(dice *rand.Rand, file, page []byte) []byte {
		binary.BigEndian.PutUint16(page[3:], uint16(dice.IntN(1+int(binary.BigEndian.Uint16(page[3:])))))
		return file
	},
	"another page": func(dice *rand.Rand, file, page []byte) []byte {
		copy(page, file[pageSize*dice.IntN(len(file)/pageSize):])
		return file
	},
}

func quickCheckRejects(t *testing.T, path string) bool {
	db := must(sql.Open("sqlite", path))(t)
	defer db.Close()
	var verdict string
	return db.QueryRow("PRAGMA quick_check").Scan(&verdict) != nil || verdict != "ok"
}

// bodyNames publishes a file's snapshot and seed, which are named by their content.
func bodyNames(ctx context.Context, path string, history snapshot.History, checkedUpTo int64) (string, error) {
	db, err := Open(ctx, path)
	if err != nil {
		return "", err
	}
	defer db.Close()
	db.checkedUpTo = checkedUpTo
	plan, err := db.Plan(ctx, Options{History: history, Seed: true})
	if err != nil {
		return "", err
	}
	defer plan.Close()
	state, err := plan.makeSnapshot(ctx)
	if err != nil {
		return "", err
	}
	logs, _, err := plan.makeSeed(ctx)
	return state.Path + " " + logs.Path, err
}

// Each file is treated as a large one, which SQLite's check does not see whole.
func TestADamagedFileGivesTheIntactBytesOrIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "tokens.db")
	check(t, dbgen.Synthetic{Path: path, Rows: 400, Events: 100}.Create())
	execSQL(t, path, "VACUUM")
	intact := must(os.ReadFile(path))(t)
	histories := []snapshot.History{{}, {Depth: 20}, {All: true}}
	var want []string
	for _, history := range histories {
		want = append(want, must(bodyNames(t.Context(), path, history, 0))(t))
	}
	for name, damage := range damages {
		t.Run(name, func(t *testing.T) {
			refused := 0
			for round := range longOr(400, 12) {
				dice := rand.New(rand.NewPCG(uint64(round), 0))
				file, page := slices.Clone(intact), 1+dice.IntN(len(intact)/pageSize-1)
				check(t, os.WriteFile(path, damage(dice, file, file[page*pageSize:][:pageSize]), 0o600))
				ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
				got, err := bodyNames(ctx, path, histories[round%3], 0)
				cancel()
				if format.Reason(err) == InconsistentDatabase {
					refused++
				} else if (err != nil || got != want[round%3]) && (name == "cut short" || quickCheckRejects(t, path)) {
					t.Errorf("round %d, page %d: got other bytes, or %v", round, page+1, err)
				}
			}
			if refused == 0 {
				t.Error("no file was refused, so the damage tests nothing")
			}
		})
	}
}

// A plain copy of a live database has its start from before some commits, and its end from after them.
func TestATornCopyGivesAWholeStateOrIsRefused(t *testing.T) {
	db := dbgen.Synthetic{Path: filepath.Join(t.TempDir(), "tokens.db"), Rows: 400, Events: 100}
	check(t, db.Create())
	torn := filepath.Join(t.TempDir(), "copy.db")
	dice := rand.New(rand.NewPCG(1, 0))
	for hour := range longOr(25, 3) {
		history := snapshot.History{All: hour%2 == 0}
		before, old := must(os.ReadFile(db.Path))(t), must(bodyNames(t.Context(), db.Path, history, 0))(t)
		must(db.Advance(dbgen.Hour{Rows: dice.IntN(40), Events: dice.IntN(10)}))(t)
		after, current := must(os.ReadFile(db.Path))(t), must(bodyNames(t.Context(), db.Path, history, 0))(t)
		for range longOr(40, 8) {
			at := pageSize * dice.IntN(len(before)/pageSize)
			check(t, os.WriteFile(torn, slices.Concat(before[:at], after[at:]), 0o600))
			got, err := bodyNames(t.Context(), torn, history, 0)
			if format.Reason(err) != InconsistentDatabase && got != old && got != current &&
				quickCheckRejects(t, torn) {
				t.Errorf("hour %d, torn at %d: got other bytes, or %v", hour, at, err)
			}
		}
	}
}

func longOr(long, short int) int {
	if needs.IsLongRun() {
		return long
	}
	return short
}

func TestATableThatNeedsAnExtensionIsNoDamage(t *testing.T) {
	sample := editedSample(t, 1, `CREATE TABLE own (x TEXT); CREATE INDEX own_x ON own (x); PRAGMA writable_schema = ON;
		UPDATE sqlite_schema SET sql = 'CREATE INDEX own_x ON own (x COLLATE unicode)' WHERE name = 'own_x'`)
	documentOf(t, planOf(t, sample.Path, Options{}))
}

func TestASmallFileIsCheckedWhole(t *testing.T) {
	sample := editedSample(t, 3, "CREATE TABLE unread (x); INSERT INTO unread VALUES (1), (2)")
	file := must(os.ReadFile(sample.Path))(t)
	file[len(file)-pageSize+4] = 1 // the count of the last page's cells
	check(t, os.WriteFile(sample.Path, file, 0o600))
	db := openTest(t, sample.Path)
	_, err := db.Plan(t.Context(), Options{})
	wantRefusal(t, err, InconsistentDatabase, "is damaged", "VACUUM INTO")
	wantRefusal(t, db.Check(t.Context()), InconsistentDatabase)
	_, err = db.Witness(t.Context(), AsOf{}, format.Limits{})
	wantRefusal(t, err, InconsistentDatabase)
}

func TestAFileCutInsideItsHeaderIsDamaged(t *testing.T) {
	sample := editedSample(t, 1, "")
	for _, size := range []int64{5000, 4096, 99, 16, 7} {
		t.Run(fmt.Sprint(size), func(t *testing.T) {
			check(t, os.Truncate(sample.Path, size))
			_, err := bodyNames(t.Context(), sample.Path, snapshot.History{}, smallFile)
			wantRefusal(t, err, InconsistentDatabase)
		})
	}
}
