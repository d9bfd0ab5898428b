package main

import (
	"context"
	"strings"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/snapshot"
	"github.com/efgit/efgit/produce"
)

type fromFlags struct {
	From      string `xor:"input" placeholder:"DIR" help:"Instead of a database, verify and publish a directory that etherfold wrote."`
	AllBodies bool   `help:"With --from, also keep every body at its old path, superseded ones too."`
}

// withSupply calls use with what the flags offer; more than once if the indexer changes what is being read.
func (f *offerFlags) withSupply(ctx context.Context, c *console, limits format.Limits, use func(supply) error) error {
	fromDirectory := strings.TrimSpace(f.From) != ""
	switch {
	case !fromDirectory && f.AllBodies:
		return usagef("--all-bodies needs --from")
	case !fromDirectory:
		return f.withPlan(ctx, c, func(plan *produce.Plan) error { return use(supply{plan.Offer(), plan}) })
	// Finality is not among these, as etherfold's STREAM_FINALITY is often in the environment.
	case f.History != snapshot.History{} || f.Indexer != "" || f.StreamConfig != "" || f.Seed:
		return usagef(
			"--history, --indexer, --stream-config and --seed are for a database; --from takes the snapshots and seeds that the directory has",
		)
	}
	code, err := readBundle(f.Processor)
	if err != nil {
		return err
	} else if f.WithBundle && code == nil {
		return usagef("with --from, --with-bundle needs the bundle: give -p")
	}
	offer, err := produce.From(
		ctx,
		f.From,
		produce.FromOptions{Bundle: code, WithBundle: f.WithBundle, AllBodies: f.AllBodies, Limits: limits},
	)
	if err != nil {
		return err
	}
	return use(supply{offer: offer})
}
