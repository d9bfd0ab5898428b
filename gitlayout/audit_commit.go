package gitlayout

import (
	"context"
	"maps"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/efgit/efgit/internal/layout"
)

// A step is one commit against one of its parents.
type step struct {
	at, parent *Tip
	isMerge    bool
	event      event
	purpose    event // the same, or for a commit of bodies that of the commit that it prepares
	own        bool  // efgit made it for this publication, and its trailers are true
	diff       []difference
}

func (a *auditor) check(ctx context.Context, c *object.Commit, e, purpose event) error {
	parents, err := a.b.parentsOf(ctx, c)
	if err != nil {
		return err
	}
	if len(parents) == 0 {
		parents = []*Tip{{b: a.b}}
	}
	claimsOwn := !e.Foreign && e.Prefix == a.b.layout.Home && e.Action != ActionCompact
	for _, parent := range parents {
		s := &step{at: a.b.tipOf(c), parent: parent, isMerge: len(parents) > 1, event: e, purpose: purpose}
		if claimsOwn {
			err = a.checkTrailers(ctx, s)
		} else {
			err = s.diffBelow(ctx, a.b.layout.Home)
		}
		if err != nil {
			return err
		}
		if err := a.checkStep(ctx, s); err != nil {
			return err
		}
	}
	return nil
}

func (s *step) diffBelow(ctx context.Context, dir string) (err error) {
	var trees [2]plumbing.Hash
	for i, tip := range []*Tip{s.parent, s.at} {
		found, err := tip.lookup(ctx, dir)
		if err != nil {
			return err
		}
		if !found.Mode.IsFile() {
			trees[i] = found.Hash
		}
	}
	s.diff, err = s.at.b.diff(ctx, nil, dir, trees[0], trees[1])
	return err
}

func (a *auditor) checkStep(ctx context.Context, s *step) error {
	ledgers, indexes := map[string]bool{}, map[string]bool{} // that changed, by preview
	var files []difference
	for _, d := range s.diff {
		switch role, preview := a.b.layout.RoleOf(d.path); role {
		case layout.RoleBody, layout.RoleSummary:
			files = append(files, d)
		case layout.RoleLedger, layout.RoleWithdrawn:
			ledgers[preview] = true
		case layout.RoleIndex:
			indexes[preview] = true
		default:
		}
	}
	if len(files)+len(ledgers)+len(indexes) == 0 {
		return nil
	}
	for _, d := range files {
		if err := a.checkFile(ctx, s, d); err != nil {
			return err
		}
	}
	if err := forPreviews(ctx, s, ledgers, a.checkLedger); err != nil {
		return err
	}
	if err := forPreviews(ctx, s, indexes, a.checkEntries); err != nil {
		return err
	}
	// Any index may have named a file that is gone.
	if slices.ContainsFunc(files, func(d difference) bool { return d.new.IsZero() }) {
		all, err := s.at.productionAndPreviews(ctx)
		if err != nil {
			return err
		}
		for _, preview := range all {
			indexes[preview] = true
		}
	}
	if err := forPreviews(ctx, s, indexes, a.checkNamed); err != nil {
		return err
	}
	return a.noteRepairs(ctx, s)
}

func forPreviews(
	ctx context.Context,
	s *step,
	previews map[string]bool,
	check func(context.Context, *step, string) error,
) error {
	for _, preview := range slices.Sorted(maps.Keys(previews)) {
		if err := check(ctx, s, preview); err != nil {
			return err
		}
	}
	return nil
}

func (s *step) indexes(ctx context.Context, preview string) (before, now entries, err error) {
	before, err = s.parent.entries(ctx, preview)
	if err != nil {
		return before, now, err
	}
	now, err = s.at.entries(ctx, preview)
	return before, now, err
}
