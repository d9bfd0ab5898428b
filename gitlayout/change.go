package gitlayout

import (
	"context"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/tool/gitwire"
)

// A change plans commits on top of tip. After a lost race it runs again, on the new tip.
type change func(ctx context.Context, tip *Tip) ([]commit, error)

// A commit is a planned commit.
type commit struct {
	subject string
	event   event
	edits   []edit
}

// An edit sets a path from the branch's root to new content, or to a blob that
// the repository has. With neither it removes the file or folder.
type edit struct {
	path    string
	content *index.File
	blob    plumbing.Hash
	// object is content as it is pushed, if the plan has worked that out already.
	object *gitwire.Object
	// raisesLayout says that content is a ledger which older releases could read until now.
	raisesLayout bool
}

func write(path string, data []byte) edit {
	return edit{path: path, content: new(index.FileOf(path, data))}
}

// Written says how a write ended.
type Written struct {
	// Changed is false if there was nothing to do.
	Changed bool
	// Commit is the branch's new tip; "" if nothing changed, and on a dry run.
	Commit string
}

// apply is the only way that the branch moves.
func (b *Branch) apply(ctx context.Context, plan change) (Written, error) {
	if err := b.repo.CheckWritable(ctx, b.ref); err != nil {
		return Written{}, err
	}
	return b.race(ctx, func() (Written, error) { return b.attempt(ctx, plan) })
}

func (b *Branch) attempt(ctx context.Context, plan change) (Written, error) {
	if err := b.repo.ChooseSource(ctx, b.ref); err != nil {
		return Written{}, err
	}
	tip, err := b.Tip(ctx)
	if err != nil {
		return Written{}, err
	}
	commits, err := plan(ctx, tip)
	if err != nil {
		return Written{}, err
	}
	if len(commits) == 0 {
		if b.options.DryRun {
			return Written{}, nil
		}
		return Written{}, b.repo.CatchUp(ctx, b.ref, tip.id)
	}
	p := &pack{b: b, tree: tip.tree, head: tip.id}
	for _, c := range commits {
		if err := p.commit(ctx, c); err != nil {
			return Written{}, err
		}
	}
	if b.options.DryRun {
		b.warnOfLayout(commits)
		return Written{Changed: true}, nil
	}
	if err := b.repo.Push(ctx, gitwire.Update{Ref: b.ref, Old: tip.id, New: p.head}, p.objects); err != nil {
		return Written{}, err
	}
	b.warnOfLayout(commits)
	return Written{true, p.head.String()}, nil
}
