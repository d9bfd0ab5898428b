package upkeep

import (
	"context"
	"errors"
	"io/fs"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
)

// NothingToRestore means that neither the branch's history nor its keeper has a publication. Give --from-repo.
const NothingToRestore = "nothing-to-restore"

// An Auditor finds what other tools have taken from a tip's publication.
type Auditor func(context.Context, *gitlayout.Tip) (gitlayout.Losses, error)

// Restored is what a restore put back.
type Restored struct {
	Entries   []gitlayout.Record // with no time or commit
	Bodies    []gitlayout.Body
	Withdrawn int  // snapshots and seeds that only the other copy had withdrawn
	Joined    bool // the branch had been deleted or forced
}

// Restore puts back what other tools removed, rolled back or corrupted: each generation's entry, the
// bodies, the ledger and the previews. It takes them from the keeper and the branch's history, and then
// adopts the state of another copy unless that is nil. It leaves the other tools' files alone.
//
// What is withdrawn stays away, unless it is pinned.
func Restore(
	ctx context.Context, b, other *gitlayout.Branch, audit Auditor,
) (done Restored, w gitlayout.Written, err error) {
	var theirs *gitlayout.Tip
	if other != nil {
		theirs, err = other.Tip(ctx)
		if err == nil {
			_, err = theirs.Index(ctx, "")
		}
		if err != nil {
			return done, w, err
		}
	}
	joined, err := done.apply(ctx, b, planJoin)
	// A dry run cannot see what would be left after joining.
	if err != nil || joined.Changed && b.Options.DryRun {
		return done, joined, err
	}
	w, err = done.apply(ctx, b, func(ctx context.Context, tip *gitlayout.Tip) ([]gitlayout.Commit, error) {
		commits, err := planRepairs(ctx, tip, theirs, audit)
		if err != nil || len(commits) > 0 {
			return commits, err
		}
		if err := tip.CheckUndamaged(ctx); format.Reason(err) != gitlayout.Damaged {
			return nil, errors.Join(err, checkHasPublication(ctx, tip, joined.Changed))
		}
		// Nothing can repair this damage, and without a commit of ours it would stop every later publication.
		accepted := gitlayout.Event{Action: gitlayout.ActionRestore, Prefix: b.Layout.Home}
		return []gitlayout.Commit{{Subject: "Accept a loss that cannot be restored", Event: accepted}}, nil
	})
	if !w.Changed {
		w = joined
	}
	return done, w, err
}

// apply adds to the result what one push restored.
func (r *Restored) apply(ctx context.Context, b *gitlayout.Branch, plan gitlayout.Change) (gitlayout.Written, error) {
	var pushed []gitlayout.Commit
	w, err := b.Apply(ctx, func(ctx context.Context, tip *gitlayout.Tip) (_ []gitlayout.Commit, err error) {
		pushed, err = plan(ctx, tip)
		return pushed, err
	})
	for _, c := range pushed {
		r.Joined = r.Joined || c.Joins != nil
		r.Withdrawn += c.Event.Withdrawn
		r.Bodies = append(r.Bodies, c.Event.Added...)
		for _, f := range c.Event.Entries {
			if !f.Lost {
				entry := gitlayout.Record{
					Preview:    c.Event.Preview,
					Generation: f.Generation,
					Stream:     f.Stream,
					Cut:        f.Cut,
					Body:       f.Body,
				}
				r.Entries = append(r.Entries, entry)
			}
		}
	}
	return w, err
}

func planRepairs(ctx context.Context, tip, other *gitlayout.Tip, audit Auditor) ([]gitlayout.Commit, error) {
	lost, err := audit(ctx, tip)
	if err != nil {
		return nil, err
	}
	events, err := tip.AllEvents(ctx)
	if err != nil {
		return nil, err
	}
	r := &restorer{tip: tip, lost: lost, other: other, sizes: events.Sizes()}
	return r.plan(ctx)
}

func checkHasPublication(ctx context.Context, tip *gitlayout.Tip, joined bool) error {
	previews, err := tip.Previews(ctx)
	if err != nil {
		return err
	}
	_, err = tip.Index(ctx, "")
	if errors.Is(err, fs.ErrNotExist) && (len(previews) > 0 || joined) {
		return nil // it has only previews, or only other prefixes
	}
	if errors.Is(err, fs.ErrNotExist) || format.Reason(err) == index.Unreadable {
		return format.Refuse(NothingToRestore, "no commit of %s has a valid %s", tip.Branch, tip.Branch.Layout.Index("")).
			Suggest("After a forced push to a host with no keeper, name a mirror or an old clone with --from-repo.")
	}
	return err
}
