package main

import (
	"compress/gzip"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/testkit/dbgen"
	"github.com/efgit/efgit/internal/testkit/needs"
)

// A liveIndexer commits blocks as etherfold does, and waits for no lock. Each block writes its number into some tokens.
type liveIndexer struct {
	*testing.T
	db         *sql.DB
	generation string
	start      int64   // the tip before its first block
	before     []int64 // each token's number then
	written    [][]int // the tokens of each block
}

func (i *liveIndexer) must(err error) {
	if err != nil {
		i.Helper()
		i.Fatal(err)
	}
}

func (i *liveIndexer) inGeneration(statement string) string {
	return strings.ReplaceAll(statement, "<ns>", i.generation)
}

func newLiveIndexer(t *testing.T, path, mode string, rows int) *liveIndexer {
	i := &liveIndexer{T: t}
	i.must(dbgen.Synthetic{Path: path, Rows: rows}.Create())
	i.db = i.open(path + "?_pragma=busy_timeout(0)&_pragma=synchronous(off)&_pragma=journal_mode(" + mode + ")")
	i.must(i.db.QueryRow(`SELECT substr(name, 1, 32) FROM sqlite_schema WHERE name GLOB '*_token'`).Scan(&i.generation))
	i.start, i.before = i.stateOf(i.db)
	return i
}

func (i *liveIndexer) open(name string) *sql.DB {
	db, err := sql.Open("sqlite", name)
	i.must(err)
	db.SetMaxOpenConns(1)
	i.Cleanup(func() { db.Close() })
	return db
}

func (i *liveIndexer) stateOf(db *sql.DB) (tip int64, numbers []int64) {
	const query = `SELECT (SELECT value ->> 'lastToBlock' FROM _<ns>_cursor),
		(SELECT json_group_array(transfers ORDER BY id + 0) FROM "<ns>_token" NOT INDEXED WHERE _upper IS NULL)`
	var list []byte
	i.must(db.QueryRow(i.inGeneration(query)).Scan(&tip, &list))
	i.must(json.Unmarshal(list, &numbers))
	return tip, numbers
}

func (i *liveIndexer) commit(dice *rand.Rand) error {
	const block = `BEGIN IMMEDIATE;
		INSERT INTO _<ns>_blocks VALUES (%[1]d, '0xb%[1]d', 1800000000 + %[1]d);
		UPDATE "<ns>_token" INDEXED BY "_<ns>_token_open" SET _upper = %[1]d WHERE id IN ('%[2]d', '%[3]d') AND _upper IS NULL;
		INSERT INTO "<ns>_token" (id, transfers, _lower) VALUES ('%[2]d', %[1]d, %[1]d), ('%[3]d', %[1]d, %[1]d);
		UPDATE _<ns>_cursor SET value = json_set(value, '$.lastToBlock', %[1]d, '$.latestBlock', %[1]d);
		COMMIT`
	half := len(i.before) / 2
	tokens := []int{dice.IntN(half), half + dice.IntN(half)}
	i.written = append(i.written, tokens)
	_, err := i.db.Exec(fmt.Sprintf(i.inGeneration(block), i.start+int64(len(i.written)), tokens[0], tokens[1]))
	return err
}

// run commits until ctx ends, with pauses of half to all of the longest. That grows slowly, in case the machine is crowded.
func (i *liveIndexer) run(ctx context.Context, longestPause time.Duration) error {
	dice := rand.New(rand.NewPCG(1, 0))
	for ; ctx.Err() == nil; longestPause += 20 * time.Microsecond {
		if err := i.commit(dice); err != nil {
			return err
		}
		time.Sleep(longestPause - time.Duration(dice.Int64N(int64(longestPause/2))))
	}
	return nil
}

// expect needs the indexer to have stopped.
func (i *liveIndexer) expect(what string, block int64, got []int64) {
	want := slices.Clone(i.before)
	for n, tokens := range i.written[:max(0, block-i.start)] {
		for _, token := range tokens {
			want[token] = i.start + int64(n) + 1
		}
	}
	if !slices.Equal(got, want) {
		i.Errorf("%s is not the state of block %d", what, block)
	}
}

func (i *liveIndexer) numbersIn(body string) []int64 {
	file, err := os.Open(body)
	i.must(err)
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	i.must(err)
	document, err := io.ReadAll(unzipped)
	i.must(err)
	numbers := slices.Repeat([]int64{-1}, len(i.before))
	for line := range strings.Lines(string(document)) {
		if line[0] != '[' {
			continue
		}
		var row []any // the token, its owner and its number come first
		i.must(json.Unmarshal([]byte(line), &row))
		token, err := strconv.Atoi(row[0].(string))
		i.must(err)
		numbers[token] = int64(row[2].(float64))
	}
	return numbers
}

func TestPromise7NoCommitFailsAndEachResultIsOfOneBlock(t *testing.T) {
	everyMode := []string{"delete", "wal", "truncate", "persist", "memory", "off"}
	for _, mode := range needs.Size(everyMode[:2], everyMode) {
		t.Run(mode, func(t *testing.T) { workBesideAnIndexer(t, mode, 2000, 4*time.Millisecond) })
	}
}

func TestHalfAMillionRowsArePublishedBesideAnIndexer(t *testing.T) {
	needs.LongRun(t)
	workBesideAnIndexer(t, "delete", 500_000, 2*time.Second)
}

func workBesideAnIndexer(t *testing.T, mode string, rows int, longestPause time.Duration) {
	dir := t.TempDir()
	indexer := newLiveIndexer(t, filepath.Join(dir, "game.db"), mode, rows)
	var failures []error
	efgit := func(args ...string) []byte {
		command := exec.Command("efgit", append(args, "--db", "game.db", "--json")...)
		command.Dir = dir
		out, err := command.Output()
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w: %s", args[0], err, out))
		}
		return out
	}

	ctx, stop := context.WithCancel(t.Context())
	var indexing errgroup.Group
	indexing.Go(func() error { return indexer.run(ctx, longestPause) })
	results := [][]byte{efgit("publish", "--out", "site"), efgit("publish", "--out", "site")}
	efgit("verify", "--dir", "site")
	efgit("rebuild", "--out", "rebuilt.db")
	stop()
	indexer.must(errors.Join(append(failures, indexing.Wait())...))

	for _, text := range results {
		var result struct{ Snapshot index.Snapshot }
		indexer.must(json.Unmarshal(text, &result))
		indexer.expect(
			"a snapshot",
			result.Snapshot.Cut,
			indexer.numbersIn(filepath.Join(dir, "site", result.Snapshot.Body)),
		)
	}
	tip, numbers := indexer.stateOf(indexer.open(filepath.Join(dir, "rebuilt.db")))
	indexer.expect("the rebuilt database", tip, numbers)
	if tip == indexer.start {
		t.Error("the indexer committed nothing")
	}
}
