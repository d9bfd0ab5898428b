package gitlayout_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/produce"
	"github.com/efgit/efgit/testrepos"
)

func Example() {
	ctx := context.Background()
	check := func(err error) {
		if err != nil {
			log.Panic(err)
		}
	}

	// A sample database and an empty repository stand in for an indexer's and a host's.
	dir, err := os.MkdirTemp("", "example")
	check(err)
	defer os.RemoveAll(dir)
	database, repo := filepath.Join(dir, "game.db"), filepath.Join(dir, "site.git")
	_, err = testrepos.Sample{Path: database}.FoldTo(1)
	check(err)
	check(testrepos.NewBare(repo))

	db, err := produce.Open(ctx, database)
	check(err)
	defer db.Close()
	plan, err := db.Plan(ctx, produce.Options{})
	check(err)
	defer plan.Close()

	branch, err := gitlayout.Open(ctx, gitlayout.Options{Repo: repo})
	check(err)
	defer branch.Close()
	for range 2 {
		publication, err := branch.Publish(ctx, plan.Offer(), gitlayout.PublishOptions{})
		check(err)
		fmt.Println(publication.Outcome)
	}

	tip, err := branch.Tip(ctx)
	check(err)
	for record, err := range tip.Log(ctx, 0) {
		check(err)
		fmt.Println(record.Action, "at cut", record.Cut)
	}
	// Output:
	// published
	// unchanged
	// publish at cut 1001788
}
