package gitlayout

import (
	"context"
	"iter"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
)

// wholeHistory asks a walk to fetch every commit at once.
const wholeHistory = 0

// commits yields the tip's commit and its ancestors, newest first, fetching
// commits alone: about as many as the caller expects to need, then ever more.
func (t *Tip) commits(ctx context.Context, expected int) iter.Seq2[*object.Commit, error] {
	return func(yield func(*object.Commit, error) bool) {
		var waiting []*object.Commit
		seen := map[plumbing.Hash]bool{{}: true}
		fetched := 1 // the tip
		for next := []plumbing.Hash{t.id}; ; {
			for _, id := range next {
				if seen[id] {
					continue
				}
				seen[id] = true
				if fetched == 0 {
					if err := t.b.repo.FetchCommits(ctx, id, expected); err != nil {
						yield(nil, err)
						return
					}
					// After wholeHistory the count only falls, and never meets zero again.
					fetched, expected = expected, 4*expected
				}
				fetched--
				c, err := t.b.repo.Commit(ctx, id)
				if err != nil {
					yield(nil, err)
					return
				}
				waiting = append(waiting, c)
			}
			if len(waiting) == 0 {
				return
			}
			newest := slices.MaxFunc(
				waiting,
				func(a, b *object.Commit) int { return a.Committer.When.Compare(b.Committer.When) },
			)
			waiting = slices.DeleteFunc(waiting, func(c *object.Commit) bool { return c == newest })
			if !yield(newest, nil) {
				return
			}
			next = newest.ParentHashes
		}
	}
}

func (b *Branch) parentsOf(ctx context.Context, c *object.Commit) ([]*Tip, error) {
	parents := make([]*Tip, len(c.ParentHashes))
	for i, id := range c.ParentHashes {
		var err error
		if parents[i], err = b.tipAt(ctx, id); err != nil {
			return nil, err
		}
	}
	return parents, nil
}
