package gittree

import (
	"context"
	"iter"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
)

// Whole is the number of expected commits that fetches them all at once.
const Whole = 0

// History yields the commit and its ancestors, newest first. It fetches no trees.
func (c Commit) History(ctx context.Context, expected int) iter.Seq2[*object.Commit, error] {
	byTime := func(a, b *object.Commit) int { return a.Committer.When.Compare(b.Committer.When) }
	return func(yield func(*object.Commit, error) bool) {
		seen := map[plumbing.Hash]bool{plumbing.ZeroHash: true}
		var waiting []*object.Commit // read, and not yet yielded
		for next := []plumbing.Hash{c.ID}; ; {
			for _, id := range next {
				if seen[id] {
					continue
				}
				commit, err := c.repo.Ancestor(ctx, id, batch(expected, len(seen)))
				if err != nil {
					yield(nil, err)
					return
				}
				seen[id] = true
				waiting = append(waiting, commit)
			}
			if len(waiting) == 0 {
				return
			}
			newest := slices.MaxFunc(waiting, byTime)
			if !yield(newest, nil) {
				return
			}
			waiting = slices.DeleteFunc(waiting, func(c *object.Commit) bool { return c == newest })
			next = newest.ParentHashes
		}
	}
}

// batch returns the depth of a walk's next fetch. It grows, so that `log -n 20` stays small.
func batch(expected, read int) int {
	if expected == Whole {
		return Whole
	}
	return max(expected, 3*read)
}

// Holds reports whether a commit is this one or one of its ancestors.
func (c Commit) Holds(ctx context.Context, id plumbing.Hash) (bool, error) {
	const expected = 16
	for ancestor, err := range c.History(ctx, expected) {
		if err != nil || ancestor.Hash == id {
			return err == nil, err
		}
	}
	return false, nil
}

// Since returns the commits that since does not have, newest first, and
// whether since is in the history. If it is "" or is not there, that is all of them.
func (c Commit) Since(ctx context.Context, since string) (commits []*object.Commit, connected bool, err error) {
	since = strings.ToLower(since)
	expected := Whole
	if since != "" {
		expected = 64 // a day or so of hourly runs
	}
	old := map[plumbing.Hash]bool{}     // since and its ancestors
	awaited := map[plumbing.Hash]bool{} // parents of new commits, not yet seen
	for next, err := range c.History(ctx, expected) {
		if err != nil {
			return nil, false, err
		}
		delete(awaited, next.Hash)
		if since != "" && strings.HasPrefix(next.Hash.String(), since) {
			old[next.Hash] = true
			connected = true
		}
		if !old[next.Hash] {
			commits = append(commits, next)
		}
		for _, parent := range next.ParentHashes {
			if old[next.Hash] || old[parent] {
				old[parent] = true
				delete(awaited, parent)
			} else {
				awaited[parent] = true
			}
		}
		if connected && len(awaited) == 0 {
			break
		}
	}
	return commits, connected || since == "", nil
}

// ParentsFirst orders commits, given with the tip first, so that each follows its parents whatever their clocks said.
func ParentsFirst(commits []*object.Commit) []*object.Commit {
	unvisited := make(map[plumbing.Hash]*object.Commit, len(commits))
	for _, c := range commits {
		unvisited[c.Hash] = c
	}
	isUnvisited := func(id plumbing.Hash) bool { return unvisited[id] != nil }
	ordered := make([]*object.Commit, 0, len(commits))
	stack := []*object.Commit{commits[0]}
	for len(stack) > 0 {
		top := stack[len(stack)-1]
		delete(unvisited, top.Hash)
		if at := slices.IndexFunc(top.ParentHashes, isUnvisited); at >= 0 {
			stack = append(stack, unvisited[top.ParentHashes[at]])
			continue
		}
		ordered = append(ordered, top)
		stack = stack[:len(stack)-1]
	}
	return ordered
}
