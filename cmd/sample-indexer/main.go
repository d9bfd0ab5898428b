// Sample-indexer stands in for etherfold in docs/tutorial.md. It needs no chain: it folds
// a small farming game, which is played in the same way every time, into a database.
package main

import (
	"flag"
	"fmt"
	"os"

	"github.com/efgit/efgit/testrepos"
)

func main() {
	path := flag.String("db", "game.db", "the database, which is made if need be")
	hour := flag.Int("hour", 1, "fold up to the end of this hour of the game")
	faulty := flag.Bool("faulty", false, "lose the gold of everyone who plays in that hour")
	flag.Parse()
	if *hour < 1 || flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}
	tip, err := fold(testrepos.Sample{Path: *path, Stream: true}, *hour, *faulty)
	if err != nil {
		fmt.Fprintln(os.Stderr, "sample-indexer:", err)
		os.Exit(1)
	}
	fmt.Printf("%s is folded through block %d\n", *path, tip)
}

func fold(sample testrepos.Sample, hour int, faulty bool) (tip int64, err error) {
	before, err := sample.FoldTo(hour - 1)
	if err != nil {
		return 0, err
	}
	after, err := sample.FoldTo(hour)
	if err != nil || !faulty {
		return after.Tip, err
	}
	database, err := sample.Open()
	if err != nil {
		return 0, err
	}
	database.Exec(fmt.Sprintf(`UPDATE "<ns>_player" SET gold = zeroblob(32) WHERE _lower > %d`, before.Tip))
	return after.Tip, database.Close()
}
