package gittree

import (
	"context"
	"iter"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
)

// Whole is the number of expected commits that fetches them all at once.
const Whole = 0

// History yields the commit and its ancestors, newest first. It fetches no trees.
func (c Commit) History(ctx context.Context, expected int) iter.Seq2[*object.Commit, error] {
	return func(yield func(*object.Commit, error) bool) {
		if c.ID.IsZero() {
			return
		}
		w := &commitWalk{repo: c.repo, seen: map[plumbing.Hash]bool{}, batch: expected, ahead: 1}
		next := []plumbing.Hash{c.ID}
		for {
			if err := w.add(ctx, next); err != nil {
				yield(nil, err)
				return
			}
			if len(w.waiting) == 0 {
				return
			}
			newest := w.takeNewest()
			if !yield(newest, nil) {
				return
			}
			next = newest.ParentHashes
		}
	}
}

// A commitWalk fetches commits in growing batches, so that `log -n 20` stays small.
type commitWalk struct {
	repo    *Repo
	seen    map[plumbing.Hash]bool
	waiting []*object.Commit // read, and not yet taken

	batch      int // how many commits the next fetch asks for
	ahead      int // how many have been fetched and not yet read
	fetchedAll bool
}

// add reads those of the commits that the walk has not seen.
func (w *commitWalk) add(ctx context.Context, ids []plumbing.Hash) error {
	for _, id := range ids {
		if w.seen[id] {
			continue
		}
		w.seen[id] = true
		c, err := w.read(ctx, id)
		if err != nil {
			return err
		}
		w.waiting = append(w.waiting, c)
	}
	return nil
}

func (w *commitWalk) read(ctx context.Context, id plumbing.Hash) (*object.Commit, error) {
	if w.ahead == 0 && !w.fetchedAll {
		if err := w.repo.FetchCommits(ctx, id, w.batch); err != nil {
			return nil, err
		}
		w.fetchedAll = w.batch == Whole
		w.ahead = w.batch
		w.batch *= 4
	}
	w.ahead--
	return w.repo.Commit(ctx, id)
}

func (w *commitWalk) takeNewest() *object.Commit {
	byTime := func(a, b *object.Commit) int { return a.Committer.When.Compare(b.Committer.When) }
	newest := slices.MaxFunc(w.waiting, byTime)
	w.waiting = slices.DeleteFunc(w.waiting, func(c *object.Commit) bool { return c == newest })
	return newest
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
