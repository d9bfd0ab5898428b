package mirrors

import (
	"cmp"
	"context"
	"slices"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/audit"
	"github.com/efgit/efgit/internal/publication"
	"github.com/efgit/efgit/internal/upkeep"
)

// A Copy is what a mirror takes from the first repository.
type Copy struct {
	Preview string // whose state it takes; "" for production
	// Bodies are those that the run added to the first, which then need not be fetched from there.
	Bodies []index.File
	Limits gitlayout.PublishOptions
}

// follow gives a mirror the first repository's state, after mending what another tool has done to the mirror.
func (c Copy) follow(
	ctx context.Context,
	mirror, first *gitlayout.Branch,
	decided gitlayout.Written,
) (gitlayout.Written, error) {
	plan := func(ctx context.Context, tip *gitlayout.Tip) ([]gitlayout.Commit, error) {
		return c.plan(ctx, tip, first, decided.Event)
	}
	w, err := mirror.Apply(ctx, plan)
	if format.Reason(err) != gitlayout.Damaged {
		// On a dry run the first has not written what the mirror would copy.
		w.Changed = w.Changed || mirror.Options.DryRun && decided.Changed
		return w, err
	}
	_, mended, err := upkeep.Restore(ctx, mirror, nil, audit.Losses)
	if err != nil || mirror.Options.DryRun {
		return mended, err
	}
	mirror.Warn("%s: another tool had wiped or forced the mirror %s, which is now restored", gitlayout.Damaged, mirror)
	w, err = mirror.Apply(ctx, plan)
	if !w.Changed {
		w = mended
	}
	return w, err
}

func (c Copy) plan(
	ctx context.Context, tip *gitlayout.Tip, first *gitlayout.Branch, decided gitlayout.Event,
) ([]gitlayout.Commit, error) {
	if c.Preview == "" {
		if err := tip.CheckUndamaged(ctx); err != nil {
			return nil, err
		}
	}
	// The first is read after the mirror, so the mirror never goes back to a state that a racing writer has replaced.
	theirs, err := first.Tip(ctx)
	if err != nil {
		return nil, err
	}
	source, err := theirs.DraftFrom(ctx, c.Preview, theirs, theirs)
	if err != nil {
		return nil, err
	}
	withIndex := tip
	if has, err := tip.Git.Has(ctx, tip.Branch.Layout.Index(c.Preview)); err == nil && !has {
		withIndex = theirs
	}
	d, err := tip.DraftFrom(ctx, c.Preview, tip, withIndex)
	if err != nil {
		return nil, err
	}
	before := d.State
	d.State, err = d.State.Follow(source.State)
	if err != nil {
		return nil, err
	}
	d.Sources, d.Follows = []*gitlayout.Tip{theirs}, theirs
	if facts := source.Ledger.Preview; facts != nil {
		d.Ledger.Preview = facts
		if facts.Baseline != nil {
			facts.Baseline.Commit = "" // only the first repository has that commit
		}
	}
	if err := c.copyBodies(ctx, d, source); err != nil {
		return nil, err
	}
	if _, err := d.CheckRoom(ctx, c.Limits); err != nil {
		return nil, err
	}
	if err := copyPage(ctx, d, theirs); err != nil {
		return nil, err
	}
	return d.Commits(ctx, eventOf(d, before, decided))
}

// eventOf names the mirror's commit as the first's is named, unless the mirror also catches up on other entries.
func eventOf(d *gitlayout.Draft, before publication.State, decided gitlayout.Event) gitlayout.Event {
	e := gitlayout.Event{
		Action: decided.Action, Target: decided.Target, Labels: decided.Labels, Note: decided.Note,
		SourceCommit: decided.SourceCommit, Corrected: decided.Corrected, Withdrawn: d.NewlyWithdrawn(), Copied: true,
	}
	ofThisRun := map[string]bool{}
	for _, f := range decided.Entries {
		ofThisRun[f.Key()] = true
	}
	missed := slices.DeleteFunc(d.Changes(), func(f gitlayout.Fact) bool { return ofThisRun[f.Key()] })
	isRolledBack := func(f gitlayout.Fact) bool {
		line := d.State.Line(f.Key())
		return line.Hold != nil && line.Epoch > before.Line(f.Key()).Epoch
	}
	isPublished := func(f gitlayout.Fact) bool { return !f.IsSeed() && !isRolledBack(f) }
	switch at := slices.IndexFunc(missed, isRolledBack); {
	case d.Preview != "":
		e.Action = gitlayout.ActionPreview
	case len(missed) == 0:
		e.Action = cmp.Or(e.Action, gitlayout.ActionRestore)
	case at >= 0 && !slices.ContainsFunc(d.Changes(), isPublished):
		e.Action, e.Target = gitlayout.ActionRollback, missed[at].Generation
	case e.Action != gitlayout.ActionPublish && e.Action != gitlayout.ActionRollback:
		e.Action, e.Target, e.Labels = gitlayout.ActionPublish, "", nil
	}
	return e
}
