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
	Entries   []RestoredEntry  `json:"entries"`
	Bodies    []gitlayout.Body `json:"bodies"`
	Withdrawn int              `json:"withdrawn,omitempty"` // snapshots and seeds that only the other copy had withdrawn
	Joined    bool             `json:"-"`                   // the branch had been deleted or forced
}

// A RestoredEntry is a snapshot's, or with no generation a seed's.
type RestoredEntry struct {
	Preview    string `json:"preview,omitempty"`
	Generation string `json:"generation,omitempty"`
	Stream     string `json:"stream"`
	Cut        int64  `json:"cut"`
	Body       string `json:"body"`
}

// Restore puts back what other tools removed, rolled back or corrupted: each generation's entry, the
// bodies, the ledger and the previews. It takes them from the keeper and the branch's history, and then
// adopts the state of another copy unless that is nil. It leaves the other tools' files alone.
//
// What is withdrawn stays away, unless it is pinned.
func Restore(
	ctx context.Context, b, other *gitlayout.Branch, audit Auditor,
) (done Restored, w gitlayout.Written, err error) {
	var r restorer
	if other != nil {
		if err := r.readOther(ctx, other); err != nil {
			return done, w, err
		}
	}
	var joining, mending []gitlayout.Commit
	joined, err := b.Apply(ctx, func(ctx context.Context, tip *gitlayout.Tip) (_ []gitlayout.Commit, err error) {
		joining, err = planJoin(ctx, tip)
		return joining, err
	})
	// A dry run cannot see what would be left after joining.
	if err != nil || joined.Changed && b.Options.DryRun {
		return restoredBy(joining), joined, err
	}
	w, err = b.Apply(ctx, func(ctx context.Context, tip *gitlayout.Tip) (_ []gitlayout.Commit, err error) {
		r.tip = tip
		mending, err = r.planRepairs(ctx, audit)
		if err != nil || len(mending) > 0 {
			return mending, err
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
	return restoredBy(append(joining, mending...)), w, err
}

func restoredBy(commits []gitlayout.Commit) Restored {
	r := Restored{Entries: []RestoredEntry{}, Bodies: []gitlayout.Body{}}
	for _, c := range commits {
		r.Joined = r.Joined || c.Joins != nil
		r.Withdrawn += c.Event.Withdrawn
		r.Bodies = append(r.Bodies, c.Event.Added...)
		for _, f := range c.Event.Entries {
			if !f.Lost {
				r.Entries = append(r.Entries, RestoredEntry{c.Event.Preview, f.Generation, f.Stream, f.Cut, f.Body})
			}
		}
	}
	return r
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
