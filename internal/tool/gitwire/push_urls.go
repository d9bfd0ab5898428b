package gitwire

import (
	"context"
	"errors"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/efgit/efgit/internal/tool/failure"
)

// A remote may push to other repositories than the one that it fetches from. The first
// of them decides each race, and the rest follow it. As with git, one that is behind is
// sent the history that it lacks.

// ChooseSource makes later reads come from the first push URL if its branch has commits that the
// fetch URL's lacks, as when that is a replica. A push that was planned without them could never land.
func (r *Repo) ChooseSource(ctx context.Context, ref string) error {
	if sameStore(r.source(), r.writes[0]) {
		return nil
	}
	pushed, err := readRef(ctx, r.writes[0], ref)
	if err != nil {
		return err
	}
	fetched, err := holds(ctx, r.reads, ref, pushed)
	r.readsPushURL.Store(err == nil && !fetched)
	return err
}

// holds reports whether a ref is at a commit, or has gone on from it. Every ref holds zero.
func holds(ctx context.Context, s store, ref string, commit plumbing.Hash) (bool, error) {
	if commit.IsZero() {
		return true, nil
	}
	tip, err := readRef(ctx, s, ref)
	if err != nil {
		return false, err
	}
	line, err := lineTo(ctx, s, tip, commit)
	return slices.Contains(line, commit), err
}

// CatchUp gives tip to each push URL that an earlier push failed to reach.
func (r *Repo) CatchUp(ctx context.Context, ref string, tip plumbing.Hash) error {
	var errs []error
	for _, target := range r.writes {
		errs = append(errs, r.bring(ctx, target, ref, tip))
	}
	return errors.Join(errs...)
}

func (r *Repo) pushFirst(ctx context.Context, u Update, objects []Object) error {
	err := r.bring(ctx, r.writes[0], u.Ref, u.Old)
	switch {
	case failure.Reason(err) == reasonPushURL:
		return ErrLostRace // ChooseSource will read from there
	case err != nil:
		return err
	}
	return r.writes[0].push(ctx, u, objects)
}

// pushOther never returns ErrLostRace, since the race has been won.
func (r *Repo) pushOther(ctx context.Context, other store, u Update, objects []Object) error {
	// Only writers that are bringing it the same history can get in the way.
	const mostTries = 10
	for range mostTries {
		if err := other.push(ctx, u, objects); !errors.Is(err, ErrLostRace) {
			return err
		}
		if done, _ := landed(ctx, other, u); done {
			return nil
		}
		if err := r.bring(ctx, other, u.Ref, u.Old); err != nil && !errors.Is(err, ErrLostRace) {
			return err
		}
	}
	return pushURLDiverged(other, u.Ref)
}

// bring moves the target's ref forward to tip, unless it is there or further already.
func (r *Repo) bring(ctx context.Context, target store, ref string, tip plumbing.Hash) error {
	if sameStore(r.source(), target) {
		return nil
	}
	if there, err := holds(ctx, target, ref, tip); err != nil || there {
		return err
	}
	err := copyHistory(ctx, r.source(), target, tip, ref)
	if failure.Reason(err) == reasonDiverged {
		return pushURLDiverged(target, ref)
	}
	return err
}

func pushURLDiverged(target store, ref string) error {
	return failure.New(reasonPushURL, "%s of %s has commits that the remote's first URL lacks", ref, target).
		Suggest("Make the two branches equal with git, or take that URL out of the remote.")
}
