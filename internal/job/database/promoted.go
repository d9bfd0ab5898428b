package database

import (
	"context"
	"fmt"
	"slices"

	"github.com/efgit/efgit/produce"
)

// checkPromoted fails if the fold of a new stream has not caught up, although etherfold exited 0.
// publish cannot tell, since it is given only the bundle, and the old stream's generation has that bundle too.
func (j Job) checkPromoted(ctx context.Context, stream string) error {
	db, err := produce.Open(ctx, j.Path)
	if err != nil {
		return err
	}
	defer db.Close()
	generations, err := db.Generations(ctx)
	if err != nil {
		return err
	}
	isIn := func(slot produce.Slot) bool {
		return slices.ContainsFunc(generations, func(g produce.Generation) bool {
			return g.Slot == slot && g.Stream == stream
		})
	}
	if isIn(produce.Canonical) || !isIn(produce.Successor) {
		return nil
	}
	return failure{
		reason:  FoldStalled,
		problem: fmt.Sprintf("the fold of the new stream %s has stalled, so only the old stream is published", stream),
		fix:     "Look for a handler's error in the log of the fold. The next run goes on from here.",
	}
}
