package gitlayout

import (
	"cmp"
	"context"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/efgit/efgit/internal/layout"
	"github.com/efgit/efgit/internal/ledger"
	"github.com/efgit/efgit/internal/tool/gittree"
	"github.com/efgit/efgit/internal/tool/gitwire"
)

// A Change plans commits on top of a tip. After a lost race it runs again, on the new tip.
type Change func(ctx context.Context, tip *Tip) ([]Commit, error)

// A Commit is a planned commit.
type Commit struct {
	Subject string
	Event   Event
	Edits   []gittree.Edit
	// Joins is the keeper's commit, if this one gives it back to a branch that was forced or deleted. It goes first.
	Joins *Tip

	raisesLayout bool // older releases could read the folder until now
}

// Written says how a write ended.
type Written struct {
	// Changed is false if there was nothing to do.
	Changed bool
	// Commit is the one that did what was asked; "" if nothing changed, and on a dry run.
	Commit string
	Event  Event // of that commit
}

// layoutRaised means that this run gave the branch a newer layout, which older releases of efgit refuse.
const layoutRaised = "layout-raised"

// Apply is the only way that the branch moves.
func (b *Branch) Apply(ctx context.Context, plan Change) (written Written, err error) {
	if err := b.Git.CheckWritable(ctx, b.ref()); err != nil {
		return written, err
	}
	err = b.Git.Race(ctx, b.String(), b.Options.RetryFor, func() (err error) {
		written, err = b.attempt(ctx, plan)
		return err
	})
	return written, err
}

// Revise is Apply for a change to the draft of a preview, or of production for "".
func (b *Branch) Revise(ctx context.Context, preview string, plan func(*Draft) ([]Commit, error)) (Written, error) {
	return b.Apply(ctx, func(ctx context.Context, tip *Tip) ([]Commit, error) {
		d, err := tip.Draft(ctx, preview)
		if err != nil {
			return nil, err
		}
		return plan(d)
	})
}

func (b *Branch) attempt(ctx context.Context, plan Change) (Written, error) {
	if err := b.Git.ChooseSource(ctx, b.ref()); err != nil {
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
	// Any other push would move the keeper, and lose what it holds.
	if len(commits) == 0 || commits[0].Joins == nil {
		if err := tip.CheckKeeper(ctx); err != nil {
			return Written{}, err
		}
	}
	if len(commits) == 0 {
		if b.Options.DryRun {
			return Written{}, nil
		}
		return Written{}, b.Git.CatchUp(ctx, b.ref(), tip.Git.ID)
	}
	written, err := b.push(ctx, tip, commits)
	if err == nil && slices.ContainsFunc(commits, func(c Commit) bool { return c.raisesLayout }) {
		const text = "%s: with this run %s has layout %d, which older releases of efgit refuse. Upgrade every job that uses it."
		b.Warn(text, layoutRaised, b, ledger.Layout)
	}
	return written, err
}

func (b *Branch) push(ctx context.Context, tip *Tip, commits []Commit) (Written, error) {
	base := tip
	if tip.Git.ID.IsZero() && commits[0].Joins != nil {
		base = commits[0].Joins // a branch that was deleted goes on from the keeper
	}
	pack := base.Git.NewPack()
	if !b.Options.DryRun {
		if err := b.stamp(ctx, pack, commits); err != nil {
			return Written{}, err
		}
		commits = base.withTimelines(ctx, commits)
	}
	written := Written{Changed: true}
	for _, c := range commits {
		if err := b.commit(ctx, pack, c); err != nil {
			return Written{}, err
		}
		// What follows a withdrawal in previews is no part of what was asked.
		follows := c.Event.Action == ActionFollow && written.Event.Action != ""
		if c.Event.Action != ActionBodies && !follows {
			written.Commit, written.Event = pack.Head.String(), c.Event
		}
	}
	if b.Options.DryRun {
		written.Commit = ""
		return written, nil
	}
	keeper := &gitwire.Keeper{Ref: b.Keeper(), Old: tip.keeper}
	update := gitwire.Update{Ref: b.ref(), Old: tip.Git.ID, New: pack.Head, Keeper: keeper}
	if err := b.Git.Push(ctx, update, pack.Objects); err != nil {
		return Written{}, err
	}
	return written, nil
}

// stamp tells the events who makes them, when and from what, as the log will.
func (b *Branch) stamp(ctx context.Context, pack *gittree.Pack, commits []Commit) error {
	committer, err := pack.Committer(ctx)
	if err != nil {
		return err
	}
	now := b.Now()
	for i := range commits {
		e := &commits[i].Event
		e.Time, e.Author, e.Signed = now, committer.Author(), committer.Signs()
		e.SourceCommit, e.Run = cmp.Or(e.SourceCommit, b.Options.SourceCommit), b.Options.Run
	}
	return nil
}

func (b *Branch) commit(ctx context.Context, pack *gittree.Pack, c Commit) error {
	if err := pack.Edit(ctx, c.Edits); err != nil || b.Options.DryRun {
		return err
	}
	var parents []plumbing.Hash
	if !pack.Head.IsZero() && c.Event.Action != ActionCompact {
		parents = append(parents, pack.Head)
	}
	if c.Joins != nil && c.Joins.Git.ID != pack.Head {
		return pack.Commit(ctx, append(parents, c.Joins.Git.ID), c.Subject+"\n", c.Event.Time)
	}
	e := c.Event
	indexBlob, err := pack.Find(ctx, layout.Layout{Home: e.Prefix}.Index(e.Preview))
	if err != nil {
		return err
	}
	e.Index = gittree.Text(indexBlob)
	return pack.Commit(ctx, parents, e.message(cmp.Or(c.Subject, subjectOf(e))), e.Time)
}
