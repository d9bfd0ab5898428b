package audit

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/layout"
	"github.com/efgit/efgit/internal/tool/gittree"
	"github.com/efgit/efgit/verify"
)

// A step is one commit against one of its parents.
type step struct {
	at, parent *gitlayout.Tip
	isMerge    bool
	event      gitlayout.Event
	purpose    gitlayout.Event // the same, or for a commit of bodies that of the commit that it prepares
	declared   map[string]bool // the bodies that the trailers say were added
	own        bool            // efgit made it for this publication, and its trailers are true
	diff       []gittree.Difference
}

func (a *auditor) check(ctx context.Context, c *object.Commit, e, purpose gitlayout.Event) (err error) {
	var parents []*gitlayout.Tip
	for _, id := range c.ParentHashes {
		parent, err := a.Git.Commit(ctx, id)
		if err != nil {
			return err
		}
		a.checkDate(c, parent, purpose)
		parents = append(parents, a.TipOf(parent))
	}
	if len(parents) == 0 {
		parents = []*gitlayout.Tip{{Branch: a.Branch, Git: a.Git.Empty()}}
	}
	claimsOwn := !e.Foreign && e.Prefix == a.Layout.Home && e.Action != gitlayout.ActionCompact
	for _, parent := range parents {
		s := &step{at: a.TipOf(c), parent: parent, isMerge: len(parents) > 1, event: e, purpose: purpose}
		if claimsOwn {
			err = a.checkTrailers(ctx, s)
		} else {
			err = s.diffBelow(ctx, a.Layout.Home)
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

func (a *auditor) checkDate(c, parent *object.Commit, purpose gitlayout.Event) {
	own, theirs := c.Committer.When.UTC(), parent.Committer.When.UTC()
	if theirs.Sub(own) <= verify.ClockSkew {
		return
	}
	subject := "the commit"
	if purpose.Commit != c.Hash.String() { // the log shows that one
		subject = "the push of commit " + format.Short(purpose.Commit)
	}
	const problem = "%s is dated %s, before its parent %s of %s, so one of the two clocks was wrong"
	f := gitlayout.Faultf(Backdated, problem,
		subject, own.Format(time.RFC3339), format.Short(parent.Hash.String()), theirs.Format(time.RFC3339))
	a.report(a.TipOf(c), a.Layout.Index(""), f)
}

func (s *step) diffBelow(ctx context.Context, dir string) (err error) {
	s.diff, err = s.at.Git.Diff(ctx, s.parent.Git, dir)
	return err
}

func (a *auditor) checkStep(ctx context.Context, s *step) error {
	ledgers, indexes := map[string]bool{}, map[string]bool{} // that changed, by preview
	var files []gittree.Difference
	for _, d := range s.diff {
		switch role, preview := a.Layout.RoleOf(d.Path); role {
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
	if slices.ContainsFunc(files, func(d gittree.Difference) bool { return d.New.IsZero() }) {
		all, err := s.at.Folders(ctx)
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

func (s *step) indexes(ctx context.Context, preview string) (before, now gitlayout.Entries, err error) {
	before, err = s.parent.Entries(ctx, preview)
	if err != nil {
		return before, now, err
	}
	now, err = s.at.Entries(ctx, preview)
	return before, now, err
}
