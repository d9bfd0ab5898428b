package verify

import (
	"context"
	"iter"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/snapshot"
)

// CountVersions returns how many rows a snapshot has at one of its blocks, plus how many its later blocks write.
func CountVersions(ctx context.Context, body Body, from int64, limits format.Limits) (count int64, err error) {
	var floor int64
	err = body.readSnapshot(ctx, limits, func(r *snapshot.Reader) error {
		floor = r.Head.Floor
		return r.Replay(func(block format.Block, changes iter.Seq[snapshot.Change]) error {
			isCounted := block.Number > from || from == floor
			for change := range changes {
				if isCounted && !change.Delete {
					count++
				}
			}
			return nil
		})
	})
	if err != nil || from == floor {
		return count, err
	}
	state, err := Open(ctx, body, from, limits)
	if err != nil {
		return 0, err
	}
	for _, entity := range state.Entities {
		count += int64(state.Count(entity.Name))
	}
	return count, state.Close()
}
