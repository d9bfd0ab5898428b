package produce

import (
	"context"
	"database/sql"
	"encoding/binary"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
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

// A reader's SQLite skips CHECK constraints. etherfold has one, in the table of its writer, which only a rebuild reads.
func quickCheckRejects(t *testing.T, path string) bool {
	db := must(sql.Open("sqlite", path+"?_pragma=ignore_check_constraints(on)"))(t)
	defer db.Close()
	var verdict string
	return db.QueryRow("PRAGMA quick_check").Scan(&verdict) != nil || verdict != "ok"
}

// bodyNames publishes a file's snapshot and seed, which are named by their content.
func bodyNames(ctx context.Context, path string, history snapshot.History) (string, error) {
	db, err := Open(ctx, path)
	if err != nil {
		return "", err
	}
	defer db.Close()
	return bodyNamesIn(ctx, db, history)
}

func bodyNamesIn(ctx context.Context, db *Database, history snapshot.History) (string, error) {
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

func TestADamagedFileIsRefused(t *testing.T) {
	for _, c := range []struct {
		name, setUp string
		isWritten   bool
		rounds      int
	}{
		{"small", "", false, needs.Size(2, 100)},
		{"above 16 MiB", "CREATE TABLE ballast AS SELECT zeroblob(17 << 20)", false, needs.Size(1, 10)},
		{"beside a writer", "", true, needs.Size(1, 25)},
		{"beside a writer in WAL mode", "PRAGMA journal_mode = WAL", true, needs.Size(1, 25)},
	} {
		t.Run(c.name, func(t *testing.T) {
			if !c.isWritten {
				skipIfShort(t)
			}
			path := filepath.Join(t.TempDir(), "tokens.db")
			check(t, dbgen.Synthetic{Path: path, Rows: 400, Events: 100}.Create())
			execSQL(t, path, "VACUUM")
			pages := len(must(os.ReadFile(path))(t)) / pageSize
			execSQL(t, path, "CREATE TABLE ticks (n); INSERT INTO ticks VALUES (0);"+c.setUp)
			intact := must(os.ReadFile(path))(t)
			found := 0
			for i, name := range slices.Sorted(maps.Keys(damages)) {
				for round := range c.rounds {
					dice := rand.New(rand.NewPCG(uint64(round), uint64(i)))
					file, page := slices.Clone(intact), 1+dice.IntN(pages-1)
					path := filepath.Join(t.TempDir(), "damaged.db")
					check(t, os.WriteFile(path, damages[name](dice, file, file[page*pageSize:][:pageSize]), 0o600))
					// A writer can give a file that is cut short its length again.
					isDamaged := name == "cut short" && !c.isWritten || quickCheckRejects(t, path)
					err := publishDamaged(t, path, c.isWritten)
					if format.Reason(err) == InconsistentDatabase {
						found++
					} else if isDamaged {
						t.Errorf("%s, round %d, page %d: got %v, want a refusal", name, round, page+1, err)
					}
					check(t, os.Remove(path))
				}
			}
			if found < len(damages)*c.rounds/2 {
				t.Errorf("only %d files were refused, so the damage tests little", found)
			}
		})
	}
}

// publishDamaged makes a file's bodies, perhaps while a writer commits to a table of its own.
func publishDamaged(t *testing.T, path string, isWritten bool) error {
	writer := must(sql.Open("sqlite", path+"?_pragma=synchronous(off)"))(t)
	defer writer.Close()
	tick := func() {
		if isWritten {
			_, _ = writer.Exec("UPDATE ticks SET n = n + 1") // the damage may stop the writer too
		}
	}
	tick()
	db, err := Open(t.Context(), path)
	if err != nil {
		return err
	}
	defer db.Close()
	tick()
	var ticking sync.WaitGroup
	defer ticking.Wait()
	ticking.Go(func() {
		for range 5 {
			time.Sleep(2 * time.Millisecond)
			tick()
		}
	})
	_, err = bodyNamesIn(t.Context(), db, snapshot.History{Depth: 20})
	return err
}

// A plain copy of a live database has its start from before some commits, and its end from after them.
func TestATornCopyGivesAWholeStateOrIsRefused(t *testing.T) {
	skipIfShort(t)
	db := dbgen.Synthetic{Path: filepath.Join(t.TempDir(), "tokens.db"), Rows: 400, Events: 100}
	check(t, db.Create())
	torn := filepath.Join(t.TempDir(), "copy.db")
	dice := rand.New(rand.NewPCG(1, 0))
	for hour := range needs.Size(2, 10) {
		history := snapshot.History{All: hour%2 == 0}
		before, old := must(os.ReadFile(db.Path))(t), must(bodyNames(t.Context(), db.Path, history))(t)
		must(db.Advance(dbgen.Hour{Rows: dice.IntN(40), Events: dice.IntN(10)}))(t)
		after, current := must(os.ReadFile(db.Path))(t), must(bodyNames(t.Context(), db.Path, history))(t)
		for range needs.Size(5, 25) {
			at := pageSize * dice.IntN(len(before)/pageSize)
			check(t, os.WriteFile(torn, slices.Concat(before[:at], after[at:]), 0o600))
			got, err := bodyNames(t.Context(), torn, history)
			if format.Reason(err) != InconsistentDatabase && got != old && got != current &&
				quickCheckRejects(t, torn) {
				t.Errorf("hour %d, torn at %d: got other bytes, or %v", hour, at, err)
			}
		}
	}
}

// spoilLeaf makes the first leaf of a table or an index lose a cell.
func spoilLeaf(t *testing.T, path, like string) {
	db := must(sql.Open("sqlite", path))(t)
	var page int
	const query = `SELECT pageno FROM dbstat WHERE name LIKE ? AND pagetype = 'leaf' AND ncell > 1 ORDER BY path`
	check(t, db.QueryRow(query, like).Scan(&page))
	check(t, db.Close())
	file := must(os.ReadFile(path))(t)
	file[(page-1)*pageSize+4]--
	check(t, os.WriteFile(path, file, 0o600))
}

func TestATableThatNeedsAnExtensionIsNoDamageAndHidesNone(t *testing.T) {
	sample := editedSample(t, 1, `CREATE TABLE own (x TEXT); CREATE INDEX own_x ON own (x)`)
	damaged := filepath.Join(t.TempDir(), "damaged.db")
	check(t, os.WriteFile(damaged, must(os.ReadFile(sample.Path))(t), 0o600))
	spoilLeaf(t, damaged, "%_plot")
	for path, want := range map[string]string{sample.Path: "", damaged: InconsistentDatabase} {
		execSQL(t, path, `PRAGMA writable_schema = ON;
			UPDATE sqlite_schema SET sql = 'CREATE INDEX own_x ON own (x COLLATE unicode)' WHERE name = 'own_x'`)
		_, err := bodyNames(t.Context(), path, snapshot.History{})
		wantRefusal(t, err, want)
	}
}

func TestEveryReaderRefusesDamageAnywhere(t *testing.T) {
	sample := editedSample(t, 3, "CREATE TABLE unread (x); INSERT INTO unread VALUES (1), (2)")
	spoilLeaf(t, sample.Path, "unread")
	ctx := t.Context()
	_, err := bodyNames(ctx, sample.Path, snapshot.History{})
	wantRefusal(t, err, InconsistentDatabase, "is damaged", "VACUUM INTO")
	wantRefusal(t, openTest(t, sample.Path).Check(ctx), InconsistentDatabase)
	wantRefusal(t, openTest(t, sample.Path).WriteAsOf(ctx, io.Discard, AsOf{Block: 1000500}), InconsistentDatabase)
	_, err = openTest(t, sample.Path).Rebuild(ctx, newPath(t), RebuildOptions{})
	wantRefusal(t, err, InconsistentDatabase)
}

func TestARebuildRefusesARowThatBreaksAConstraint(t *testing.T) {
	sample := editedSample(t, 1, `PRAGMA ignore_check_constraints = ON; INSERT INTO _<ns>_writer VALUES (7, 'stray')`)
	_, err := openTest(t, sample.Path).Rebuild(t.Context(), newPath(t), RebuildOptions{})
	wantRefusal(t, err, InconsistentDatabase, "CHECK")
}

// A run that --skip-idle ends has only its plan.
func TestAPlanIsNotMadeFromDamagedBlocks(t *testing.T) {
	sample := editedSample(t, 3, "")
	spoilLeaf(t, sample.Path, "%_blocks")
	_, err := openTest(t, sample.Path).Plan(t.Context(), Options{})
	wantRefusal(t, err, InconsistentDatabase)
}

func TestAFileCutInsideItsHeaderIsDamaged(t *testing.T) {
	sample := editedSample(t, 1, "")
	for _, size := range []int64{5000, 4096, 99, 16, 7} {
		t.Run(fmt.Sprint(size), func(t *testing.T) {
			check(t, os.Truncate(sample.Path, size))
			_, err := bodyNames(t.Context(), sample.Path, snapshot.History{})
			wantRefusal(t, err, InconsistentDatabase)
		})
	}
}
