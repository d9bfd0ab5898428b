package gitlayout

import (
	"context"
	"time"

	"github.com/kballard/go-shellquote"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/internal/tool/retry"
)

// HasKeeper reports whether the host has a keeper for the branch. Some hosts refuse such a ref.
func (t *Tip) HasKeeper() bool { return !t.keeper.IsZero() }

// LostKeeper returns the keeper's commit if the branch no longer holds it, and otherwise nil.
func (t *Tip) LostKeeper(ctx context.Context) (*Tip, error) {
	// Git moves the refs of one push in turn, so a racing writer can be caught between the two.
	pauses := []time.Duration{0, 50 * time.Millisecond, 200 * time.Millisecond, 750 * time.Millisecond}
	seen := t
	for _, pause := range pauses {
		holds, err := seen.holdsKeeper(ctx)
		if err != nil || holds {
			return nil, err
		}
		if err := retry.Sleep(ctx, pause); err != nil {
			return nil, err
		}
		seen, err = t.Branch.Tip(ctx)
		// A push that is planned on a tip that has moved since cannot land.
		if err != nil || seen.Git.ID != t.Git.ID {
			return nil, err
		}
	}
	return t.Branch.TipAt(ctx, seen.keeper)
}

func (t *Tip) holdsKeeper(ctx context.Context) (_ bool, err error) {
	if !t.keeperHolds && t.HasKeeper() {
		t.keeperHolds, err = t.Git.Holds(ctx, t.keeper)
	}
	return t.keeperHolds || !t.HasKeeper(), err
}

// CheckKeeper refuses as [Damaged] a branch that was deleted or forced.
func (t *Tip) CheckKeeper(ctx context.Context) error {
	lost, err := t.LostKeeper(ctx)
	if err != nil || lost == nil {
		return err
	}
	b := t.Branch
	const problem = "%s was deleted or forced, and no longer holds efgit's commit %s"
	const fix = "`%s` puts everything back. To start afresh instead, or to purge a secret, delete the keeper too: `git push %s`."
	return format.Refuse(Damaged, problem, b, format.Short(lost.Commit())).
		Suggest(fix, b.Command("restore"), shellquote.Join(b.Repo(), ":"+b.Keeper())).
		With("lastGoodCommit", lost.Commit()).
		With("tip", t.Commit()).
		With("forced", true)
}
