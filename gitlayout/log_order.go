package gitlayout

import (
	"context"
	"iter"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
)

// commits yields the history in the log's order: the newest first, but none before a commit that was built on it.
// Clocks alone cannot tell that, so to go past a merge it reads all the rest.
func (t *Tip) commits(ctx context.Context, expected int) iter.Seq2[*object.Commit, error] {
	return func(yield func(*object.Commit, error) bool) {
		var fromMerge []*object.Commit
		for c, err := range t.Git.History(ctx, expected) {
			if err == nil && (fromMerge != nil || len(c.ParentHashes) > 1) {
				fromMerge = append(fromMerge, c)
			} else if !yield(c, err) || err != nil {
				return
			}
		}
		for _, c := range childrenFirst(fromMerge) {
			if !yield(c, nil) {
				return
			}
		}
	}
}

// childrenFirst orders a commit and all its ancestors, given with that commit first.
func childrenFirst(commits []*object.Commit) (ordered []*object.Commit) {
	byID := map[plumbing.Hash]*object.Commit{}
	childrenLeft := map[plumbing.Hash]int{}
	for _, c := range commits {
		byID[c.Hash] = c
		for _, parent := range c.ParentHashes {
			childrenLeft[parent]++
		}
	}
	byTime := func(a, b *object.Commit) int { return a.Committer.When.Compare(b.Committer.When) }
	ready := slices.Clone(commits[:min(1, len(commits))])
	for len(ready) > 0 {
		newest := slices.MaxFunc(ready, byTime)
		ordered = append(ordered, newest)
		ready = slices.DeleteFunc(ready, func(c *object.Commit) bool { return c == newest })
		for _, parent := range newest.ParentHashes {
			childrenLeft[parent]--
			if childrenLeft[parent] == 0 {
				ready = append(ready, byID[parent])
			}
		}
	}
	return ordered
}
