package gitwire

import (
	"context"
	"errors"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
)

// A Keeper is a ref beside a branch that follows our pushes, and so outlives one that another tool forces.
type Keeper struct {
	Ref string
	Old plumbing.Hash // as it was read along with the branch; zero if there was none
}

// errNotTogether says that a store cannot move a branch and its keeper as one, and has moved neither.
var errNotTogether = errors.New("the two refs cannot be moved together")

// pushKept moves the branch and its keeper atomically where the host can. Elsewhere the branch goes
// first, since a keeper that is behind is sound, and one that is ahead looks like a forced push.
//
// Only a keeper that exists shows that the host takes one. So a new one is pushed
// apart, and a host that refuses it is not sent the objects twice.
func (r *Repo) pushKept(ctx context.Context, u Update, objects []Object) (err error) {
	if u.Keeper == nil {
		return r.pushFirst(ctx, u, objects)
	}
	first, keeper := r.writes[0], *u.Keeper
	if !sameStore(r.source(), first) {
		keeper.Old, err = first.ref(ctx, keeper.Ref)
		if err != nil {
			return err
		}
	}
	if !keeper.Old.IsZero() {
		u.Keeper = &keeper
		if err := r.pushFirst(ctx, u, objects); !errors.Is(err, errNotTogether) {
			return err
		}
	}
	if !keeper.Old.IsZero() && u.rewrites(objects) {
		if err := first.push(ctx, Update{Ref: keeper.Ref, Old: keeper.Old}, nil); err != nil {
			return err
		}
		keeper.Old = plumbing.ZeroHash
	}
	u.Keeper = nil
	if err := r.pushFirst(ctx, u, objects); err != nil {
		return err
	}
	keeper.follow(ctx, first, u)
	return nil
}

// follow moves the keeper after an update that has landed. If that fails, the next push tries again.
// An earlier writer may have moved it meanwhile, so the writer of the branch's tip goes on until it has.
func (k Keeper) follow(ctx context.Context, s store, landed Update) {
	for errors.Is(s.push(ctx, Update{Ref: k.Ref, Old: k.Old, New: landed.New}, nil), ErrLostRace) {
		// In this order, a keeper that a later writer has moved is never moved back.
		moved, err := s.ref(ctx, k.Ref)
		if err != nil || moved == k.Old {
			return
		}
		if tip, err := s.ref(ctx, landed.Ref); err != nil || tip != landed.New {
			return
		}
		k.Old = moved
	}
}

// checkKeeper learns from an advertisement whether an update's keeper can go along with it.
func (a *advertisement) checkKeeper(k *Keeper) error {
	switch {
	case k == nil:
		return nil
	case !a.offers("atomic") || a.refs[k.Ref].IsZero():
		return errNotTogether
	case a.refs[k.Ref] != k.Old:
		return ErrLostRace
	}
	return nil
}

// blamesKeeper reports whether a host's policy may have refused an atomic push for its keeper's sake.
// Git gives the status "atomic …" to a ref that only shared another's fate.
func blamesKeeper(refusal error, keepersStatus string) bool {
	return reasonOf(refusal) == reasonPolicy && keepersStatus != "" && !strings.HasPrefix(keepersStatus, "atomic")
}
