package produce_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/produce"
	"github.com/efgit/efgit/testrepos"
)

func Example() {
	ctx := context.Background()
	dir, _ := os.MkdirTemp("", "example-")
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "game.db")
	if _, err := (testrepos.Sample{Path: path}).FoldTo(2); err != nil {
		panic(err)
	}

	db, err := produce.Open(ctx, path)
	if err != nil {
		panic(err)
	}
	defer db.Close()
	plan, err := db.Plan(ctx, produce.Options{})
	if err != nil {
		panic(err)
	}
	defer plan.Close()
	fmt.Println("tip", plan.Tip, "finality", plan.Finality, "cut", plan.Cut)

	for range 2 {
		site := filepath.Join(dir, "site")
		result, err := produce.Directory(ctx, site, plan.Offer(), index.Rules{Now: time.Now()}, false)
		if err != nil {
			panic(err)
		}
		fmt.Println(result.Outcome)
	}
	// Output:
	// tip 1003600 finality 12 cut 1003588
	// published
	// unchanged
}
