package audit

import (
	"context"
	"path"
	"slices"

	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/layout"
	"github.com/efgit/efgit/internal/ledger"
	"github.com/efgit/efgit/internal/tool/gittree"
)

// strayFile finds a file that the commit had no business with.
func (a *auditor) strayFile(_ context.Context, s *step) (gitlayout.Fault, error) {
	for _, d := range s.diff {
		if !a.mayChange(s, d) {
			return falseTrailer("the commit changes %s, which is no part of its %s", d.Path, s.event.Action), nil
		}
	}
	return gitlayout.Fault{}, nil
}

func (a *auditor) mayChange(s *step, d gittree.Difference) bool {
	e := s.event
	role, preview := a.Layout.RoleOf(d.Path)
	isNew, startsBranch := d.Old.IsZero(), s.parent.Git.ID.IsZero()
	switch {
	case isNew && index.HashOf(d.Path) != "", isNew && startsBranch && path.Base(d.Path) == ".nojekyll":
		return true
	case role == layout.RoleNone:
		return false
	case role == layout.RoleWithdrawn && preview == "":
		return e.Preview == "" && !isRoutine(s.purpose)
	case preview != e.Preview && (e.Action != gitlayout.ActionPrune || role == layout.RoleIndex):
		return false // only a prune reaches into every folder
	case d.New.IsZero():
		return role == layout.RoleBody || role == layout.RoleComparison || e.RemovesPreview()
	}
	return true
}

// isRoutine reports whether an event is of a kind that leaves pins, holds, withdrawals and epochs alone.
func isRoutine(e gitlayout.Event) bool {
	routine := []string{gitlayout.ActionPublish, gitlayout.ActionPromote, gitlayout.ActionLabel, gitlayout.ActionPrune}
	return slices.Contains(routine, e.Action) && !e.Corrected && !e.Copied && len(e.Epochs) == 0
}

// strayDecision finds a pin, a hold or a withdrawal that a routine commit has changed.
func (a *auditor) strayDecision(ctx context.Context, s *step) (gitlayout.Fault, error) {
	file := a.Layout.Ledger("")
	at := slices.IndexFunc(s.diff, func(d gittree.Difference) bool { return d.Path == file })
	if at < 0 || !isRoutine(s.purpose) {
		return gitlayout.Fault{}, nil
	}
	reader := func(t *gitlayout.Tip) func() (*ledger.Ledger, int, error) {
		return func() (*ledger.Ledger, int, error) {
			l, err := t.Ledger(ctx, "")
			return l, gittree.CacheWeight / 16, err // only the last few are asked for again
		}
	}
	old, err := a.ledgers.Get(s.diff[at].Old, reader(s.parent))
	if err != nil {
		return gitlayout.Fault{}, gitlayout.UnlessUnreadable(err)
	}
	now, err := a.ledgers.Get(s.diff[at].New, reader(s.at))
	if err != nil {
		return falseTrailer("the commit leaves %s unreadable", file), gitlayout.UnlessUnreadable(err)
	}
	if what := now.OtherDecisions(old); what != "" {
		const problem = "the commit changes the %s in %s, which is no part of its %s"
		return falseTrailer(problem, what, file, s.purpose.Action), nil
	}
	return gitlayout.Fault{}, nil
}
