package gitlayout

import (
	"context"
	"iter"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
)

// wholeHistory, as the number of commits that a caller expects to read, fetches them all at once.
const wholeHistory = 0

// commits yields the tip's commit and its ancestors, newest first. It fetches no trees.
func (t *Tip) commits(ctx context.Context, expected int) iter.Seq2[*object.Commit, error] {
	return func(yield func(*object.Commit, error) bool) {
		if t.id.IsZero() {
			return
		}
		w := &commitWalk{b: t.b, seen: map[plumbing.Hash]bool{}, batch: expected, ahead: 1}
		next := []plumbing.Hash{t.id}
		for {
			if err := w.add(ctx, next); err != nil {
				yield(nil, err)
				return
			}
			if len(w.waiting) == 0 {
				return
			}
			c := w.takeNewest()
			if !yield(c, nil) {
				return
			}
			next = c.ParentHashes
		}
	}
}

// A commitWalk fetches commits in growing batches, so that `log -n 20` stays small.
type commitWalk struct {
	b       *Branch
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
		if err := w.b.repo.FetchCommits(ctx, id, w.batch); err != nil {
			return nil, err
		}
		w.fetchedAll = w.batch == wholeHistory
		w.ahead = w.batch
		w.batch *= 4
	}
	w.ahead--
	return w.b.repo.Commit(ctx, id)
}

func (w *commitWalk) takeNewest() *object.Commit {
	byTime := func(a, b *object.Commit) int { return a.Committer.When.Compare(b.Committer.When) }
	newest := slices.MaxFunc(w.waiting, byTime)
	w.waiting = slices.DeleteFunc(w.waiting, func(c *object.Commit) bool { return c == newest })
	return newest
}

func (b *Branch) parentsOf(ctx context.Context, c *object.Commit) ([]*Tip, error) {
	parents := make([]*Tip, len(c.ParentHashes))
	for i, id := range c.ParentHashes {
		parent, err := b.tipAt(ctx, id)
		if err != nil {
			return nil, err
		}
		parents[i] = parent
	}
	return parents, nil
}
