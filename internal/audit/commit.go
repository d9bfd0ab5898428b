package audit

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/layout"
	"github.com/efgit/efgit/internal/publication"
	"github.com/efgit/efgit/internal/tool/gittree"
	"github.com/efgit/efgit/verify"
)

// A step is one commit against one of its parents.
type step struct {
	*auditor
	at, parent *gitlayout.Tip
	isMerge    bool
	event      gitlayout.Event
	purpose    gitlayout.Event // the same, or for a commit of bodies that of the commit that it prepares
	own        bool            // efgit made it for this publication, and its trailers are true
	diff       []gittree.Difference
	production func() (publication.State, error)
}

// check checks a commit, which next follows.
func (a *auditor) check(ctx context.Context, c, next *object.Commit) error {
	s := step{auditor: a, at: a.TipOf(c), isMerge: len(c.ParentHashes) > 1, event: gitlayout.EventOf(c)}
	s.purpose = s.event
	if s.event.Action == gitlayout.ActionBodies {
		s.purpose = gitlayout.EventOf(next)
	}
	if len(c.ParentHashes) == 0 {
		return s.checkAgainst(ctx, a.Git.Empty())
	}
	for _, id := range c.ParentHashes {
		parent, err := a.Git.Commit(ctx, id)
		if err != nil {
			return err
		}
		s.checkDate(parent)
		if err := s.checkAgainst(ctx, a.Git.Of(parent)); err != nil {
			return err
		}
	}
	return nil
}

func (s *step) checkDate(parent *object.Commit) {
	own, theirs := s.event.Time, parent.Committer.When.UTC()
	if theirs.Sub(own) <= verify.ClockSkew {
		return
	}
	subject := "the commit"
	if s.purpose.Commit != s.event.Commit { // the log shows that one
		subject = "the push of commit " + format.Short(s.purpose.Commit)
	}
	const problem = "%s is dated %s, before its parent %s of %s, so one of the two clocks was wrong"
	f := gitlayout.Faultf(Backdated, problem,
		subject, own.Format(time.RFC3339), format.Short(parent.Hash.String()), theirs.Format(time.RFC3339))
	s.report(s.at, s.Layout.Index(""), f)
}

func (s *step) checkAgainst(ctx context.Context, parent gittree.Commit) (err error) {
	s.parent = &gitlayout.Tip{Branch: s.Branch, Git: parent}
	s.production = sync.OnceValues(func() (publication.State, error) { return s.productionAt(ctx, s.at) })
	if e := s.event; !e.Foreign && e.Prefix == s.Layout.Home && e.Action != gitlayout.ActionCompact {
		err = s.checkTrailers(ctx)
	} else {
		s.diff, err = s.at.Git.Diff(ctx, parent, s.Layout.Home)
	}
	if err != nil {
		return err
	}
	for _, d := range s.diff {
		if err := s.checkFile(ctx, d); err != nil {
			return err
		}
	}
	for _, preview := range s.foldersOf(layout.RoleLedger, layout.RoleWithdrawn) {
		if err := s.checkLedger(ctx, preview); err != nil {
			return err
		}
	}
	if err := s.checkIndexes(ctx); err != nil {
		return err
	}
	return s.noteRepairs(ctx)
}

// foldersOf returns the previews in which the commit changed a file of these roles, and "" for production.
func (s *step) foldersOf(roles ...layout.Role) (previews []string) {
	for _, d := range s.diff {
		if role, preview := s.Layout.RoleOf(d.Path); slices.Contains(roles, role) {
			previews = append(previews, preview)
		}
	}
	slices.Sort(previews)
	return slices.Compact(previews)
}

// isRoutine reports whether an event is of a kind that leaves pins, holds, withdrawals and epochs alone.
func isRoutine(e gitlayout.Event) bool {
	routine := []string{gitlayout.ActionPublish, gitlayout.ActionPromote, gitlayout.ActionLabel, gitlayout.ActionPrune}
	return slices.Contains(routine, e.Action) && !e.Corrected && !e.Copied && len(e.Epochs) == 0
}
