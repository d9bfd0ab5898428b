package publish

import (
	"context"

	"github.com/efgit/efgit/gitlayout"
)

// Rollback puts back, in every repository, the entry that a generation had at a commit of the first.
// Mirrors have other commit ids, so its error says that the first could not give that entry, and nothing was written.
func Rollback(
	ctx context.Context, repos []gitlayout.Options, generation, commit string, options gitlayout.RollbackOptions,
) ([]Outcome[*gitlayout.RolledBack], error) {
	first, err := gitlayout.Open(ctx, repos[0])
	if err != nil {
		return nil, err
	}
	defer first.Close()
	good, err := first.GoodState(ctx, generation, commit)
	if err != nil {
		return nil, err
	}
	rollBack := func(b *gitlayout.Branch) (*gitlayout.RolledBack, error) { return b.RollbackTo(ctx, good, options) }
	outcomes := []Outcome[*gitlayout.RolledBack]{outcomeOf(first, rollBack)}
	for _, mirror := range repos[1:] {
		outcomes = append(outcomes, On(ctx, mirror, rollBack))
	}
	return outcomes, nil
}

// Release ends a generation's hold in every repository. A mirror that lacks the generation's label is given its digest.
func Release(
	ctx context.Context, repos []gitlayout.Options, generation string, options gitlayout.RollbackOptions,
) []Outcome[*gitlayout.RolledBack] {
	var outcomes []Outcome[*gitlayout.RolledBack]
	for _, repo := range repos {
		outcome := On(ctx, repo, func(b *gitlayout.Branch) (*gitlayout.RolledBack, error) {
			return b.ReleaseWith(ctx, generation, options)
		})
		if outcome.Err == nil {
			generation = outcome.Value.Generation
		}
		outcomes = append(outcomes, outcome)
	}
	return outcomes
}
