package gitwire

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
)

// An Update moves a ref, if it still has the value Old. A zero Old creates it, and a zero New deletes it.
type Update struct {
	Ref      string
	Old, New plumbing.Hash
	// Keeper is a second ref to move to New, or nil. A host that refuses it still gets the first.
	Keeper *Keeper
}

// rewrites reports whether the update drops history: no commit among its objects builds on Old.
func (u Update) rewrites(objects []Object) bool {
	buildsOnOld := func(o Object) bool { return slices.Contains(o.parents(), u.Old) }
	return !u.Old.IsZero() && !slices.ContainsFunc(objects, buildsOnOld)
}

// CheckWritable refuses a ref that must not be pushed whatever its value, such as a branch that is checked out.
// It must succeed before ChooseSource, CatchUp or Queue is called.
func (r *Repo) CheckWritable(ctx context.Context, ref string) error {
	if err := cmp.Or(checkRefName(ref), r.unwritable); err != nil {
		return err
	}
	for _, s := range r.writes {
		if err := s.checkWritable(ctx, ref); err != nil {
			return err
		}
	}
	return nil
}

// Push stores the objects and applies the update, at every URL that git would push to. The objects
// are all that New reaches and the repository lacks. Nothing checks that New descends from Old.
//
// A nil error means that the update landed, even if the server's reply was lost.
// If the ref had moved the error is ErrLostRace. Passing faults are retried.
func (r *Repo) Push(ctx context.Context, u Update, objects []Object) error {
	if err := cmp.Or(checkRefName(u.Ref), r.unwritable); err != nil {
		return err
	}
	objects = distinct(objects)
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

// Queue waits until no other writer that has called it is at work on a local repository, so that
// writers who keep losing races take turns. On a server, or if waiting fails, they race as before.
func (r *Repo) Queue(ctx context.Context) (leave func(), queued bool) {
	l, isLocal := r.writes[0].(*local)
	if !isLocal {
		return nil, false
	}
	leave, err := l.takeTurn(ctx, "queue")
	return leave, err == nil
}

// SameAs reports whether two Repos share a repository, as far as their addresses show. It contacts no server.
func (r *Repo) SameAs(other *Repo) bool {
	for _, ours := range r.stores {
		if slices.ContainsFunc(other.stores, func(theirs store) bool { return sameStore(ours, theirs) }) {
			return true
		}
	}
	return false
}

func sameStore(a, b store) bool {
	_, isLocal := a.(*local)
	return a.key() == b.key() || isLocal && sameFile(a.key(), b.key())
}
