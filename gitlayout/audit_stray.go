package gitlayout

import (
	"context"
	"path"
	"slices"

	"github.com/efgit/efgit/internal/layout"
	"github.com/efgit/efgit/internal/ledger"
)

// strayFile finds a file that the commit had no business with.
func (a *auditor) strayFile(_ context.Context, s *step) (fault, error) {
	for _, d := range s.diff {
		if !a.mayChange(s, d) {
			return falseTrailer("the commit changes %s, which is no part of its %s", d.path, s.event.Action), nil
		}
	}
	return fault{}, nil
}

func (a *auditor) mayChange(s *step, d difference) bool {
	e := s.event
	role, preview := a.b.layout.RoleOf(d.path)
	isNew, startsBranch := d.old.IsZero(), s.parent.id.IsZero()
	switch {
	case isNew && hashOf(d.path) != "", isNew && startsBranch && path.Base(d.path) == ".nojekyll":
		return true
	case role == layout.RoleNone:
		return false
	case e.Action == ActionLabel:
		return role == layout.RoleLedger && preview == "" && !d.new.IsZero()
	case role == layout.RoleWithdrawn && preview == "":
		return e.Preview == "" && !s.purpose.isRoutine()
	case preview != e.Preview && (e.Action != ActionPrune || role == layout.RoleIndex):
		return false // only a prune reaches into every folder
	case d.new.IsZero():
		return role == layout.RoleBody || e.removesPreview()
	}
	return true
}

// isRoutine reports whether the event is of a kind that leaves pins, holds and withdrawals alone.
func (e event) isRoutine() bool {
	return !e.Corrected && slices.Contains([]string{ActionPublish, ActionPromote, ActionLabel, ActionPrune}, e.Action)
}

// strayDecision finds a pin, a hold or a withdrawal that a routine commit has changed.
func (a *auditor) strayDecision(ctx context.Context, s *step) (fault, error) {
	file := a.b.layout.Ledger("")
	at := slices.IndexFunc(s.diff, func(d difference) bool { return d.path == file })
	if at < 0 || !s.purpose.isRoutine() {
		return fault{}, nil
	}
	reader := func(t *Tip) func() (*ledger.Ledger, int, error) {
		return func() (*ledger.Ledger, int, error) {
			l, err := t.ledger(ctx, "")
			return l, cacheWeight / 16, err // only the last few are asked for again
		}
	}
	old, err := a.ledgers.get(s.diff[at].old, reader(s.parent))
	if err != nil {
		return fault{}, unlessUnreadable(err)
	}
	now, err := a.ledgers.get(s.diff[at].new, reader(s.at))
	if err != nil {
		return falseTrailer("the commit leaves %s unreadable", file), unlessUnreadable(err)
	}
	if what := changedDecisions(old, now); what != "" {
		const problem = "the commit changes the %s in %s, which is no part of its %s"
		return falseTrailer(problem, what, file, s.purpose.Action), nil
	}
	return fault{}, nil
}
