package gitwire

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/efgit/efgit/internal/tool/failure"
)

// An Update moves a ref, if it still has the value Old. A zero Old creates it, and a zero New deletes it.
type Update struct {
	Ref      string
	Old, New plumbing.Hash
	// Keeper is a second ref to move to New, or nil. A host that refuses it still gets the first.
	Keeper *Keeper
}

// A Keeper is a ref beside a branch that follows our pushes, and so outlives one that another tool forces.
type Keeper struct {
	Ref string
	Old plumbing.Hash // as it was read along with the branch; zero if there was none
}

// errNotTogether says that a store cannot move a branch and its keeper as one, and has moved neither.
var errNotTogether = errors.New("the two refs cannot be moved together")

// rewrites reports whether the update drops history: no commit among its objects builds on Old.
func (u Update) rewrites(objects []Object) bool {
	buildsOnOld := func(o Object) bool {
		var data bytes.Buffer
		if o.Type != plumbing.CommitObject || o.CopyTo(&data) != nil {
			return false
		}
		commit, err := parseCommit(o.ID, data.Bytes())
		return err == nil && slices.Contains(commit.ParentHashes, u.Old)
	}
	return !u.Old.IsZero() && !slices.ContainsFunc(objects, buildsOnOld)
}

// CheckWritable refuses a ref that must not be pushed whatever its value, such as a branch that is checked out.
// It must succeed before ChooseSource, CatchUp or Race is called.
func (r *Repo) CheckWritable(ctx context.Context, ref string) error {
	err := cmp.Or(checkRefName(ref), r.unwritable)
	for _, s := range r.writes {
		if l, isLocal := s.(*local); isLocal && err == nil {
			err = l.checkWritable(ctx, ref)
		}
	}
	return err
}

// Push stores the objects and applies the update, at every URL that git would push to. The objects
// are all that New reaches and the repository lacks, each once. Nothing checks that New descends from Old.
//
// A nil error means that the update landed, even if the server's reply was lost.
// If the ref had moved the error is ErrLostRace. Passing faults are retried.
func (r *Repo) Push(ctx context.Context, u Update, objects []Object) error {
	if err := cmp.Or(checkRefName(u.Ref), r.unwritable); err != nil {
		return err
	}
	if err := r.pushKept(ctx, u, objects); err != nil {
		return err
	}
	u.Keeper = nil
	var errs []error
	for _, other := range r.writes[1:] {
		if err := r.pushOther(ctx, other, u, objects); err != nil {
			const problem = "the push landed on %s, but not on the remote's other URL: %w"
			errs = append(errs, fmt.Errorf(problem, r.writes[0], err))
		}
	}
	return errors.Join(errs...)
}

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
		keeper.Old, err = readRef(ctx, first, keeper.Ref)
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
		if err := keeper.remove(ctx, first); err != nil {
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

// remove deletes the keeper, which would otherwise hold on to a history that is being rewritten.
func (k Keeper) remove(ctx context.Context, s store) error {
	err := s.push(ctx, Update{Ref: k.Ref, Old: k.Old}, nil)
	if failure.Reason(err) != reasonPolicy {
		return err
	}
	return failure.New(reasonPolicy, "%s holds the old history, and can be neither moved nor deleted: %w", k.Ref, err).
		Suggest("Have the host allow a push to that ref, or have its administrator run `git update-ref -d %s`. "+
			"Then run this again.", k.Ref)
}

// follow moves the keeper after an update that has landed. If that fails, the next push tries again.
// An earlier writer may have moved it meanwhile, so the writer of the branch's tip goes on until it has.
func (k Keeper) follow(ctx context.Context, s store, landed Update) {
	for errors.Is(s.push(ctx, Update{Ref: k.Ref, Old: k.Old, New: landed.New}, nil), ErrLostRace) {
		// In this order, a keeper that a later writer has moved is never moved back.
		moved, err := readRef(ctx, s, k.Ref)
		if err != nil || moved == k.Old {
			return
		}
		if tip, err := readRef(ctx, s, landed.Ref); err != nil || tip != landed.New {
			return
		}
		k.Old = moved
	}
}
