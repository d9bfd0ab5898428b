package main

import (
	"context"

	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/verify"
)

// historyFlags are verify's flags for auditing a branch's commits.
type historyFlags struct {
	History    bool   `var:"-" group:"History" help:"Also check every commit of the branch, trusting no trailer."`
	Since      string `var:"-" group:"History" placeholder:"COMMIT" help:"Check only the history after this commit, which must still be an ancestor."`
	ReadBodies bool   `var:"-" group:"History" help:"Also download every body of the history, and check its hash."`
}

func (f *historyFlags) checkHistory(ctx context.Context, s *source, v *verdict) error {
	if f.History = f.History || f.Since != "" || f.ReadBodies; !f.History {
		return nil
	}
	if s.tip == nil {
		return usagef("--history needs --repo: only a branch has commits")
	}
	audit, err := s.tip.Audit(ctx, gitlayout.AuditOptions{Since: f.Since, ReadBodies: f.ReadBodies})
	if err != nil {
		return err
	}
	v.Commits = audit.Commits
	for _, found := range audit.Findings {
		next := finding{
			verify.Fault{Reason: found.Reason, Path: found.Path, Message: found.Problem},
			found.Commit,
			found.RepairedBy,
		}
		if next.RepairedBy == "" {
			v.Faults = append(v.Faults, next)
		} else {
			v.Warnings = append(v.Warnings, next)
		}
	}
	return nil
}
