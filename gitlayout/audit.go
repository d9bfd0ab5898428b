package gitlayout

import (
	"context"
	"fmt"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/efgit/efgit/internal/ledger"
)

// The reasons of the faults that an audit finds.
const (
	FaultRewritten      = "history-rewritten"
	FaultBodyMissing    = "body-missing"    // an index names a body that the commit lacks
	FaultBodyRemoved    = "body-removed"    // other than by a prune
	FaultBodyChanged    = "body-changed"    // other than by a restore
	FaultBodyCorrupt    = "body-corrupt"    // it does not hash to its name
	FaultEntryLost      = "entry-lost"      // an index dropped an entry
	FaultEntryLowered   = "entry-lowered"   // other than by a rollback or --allow-older
	FaultEntryAltered   = "entry-altered"   // it was edited, or replaced by one with no body
	FaultEntryWithdrawn = "entry-withdrawn" // another tool made production name a withdrawn body
	FaultFileChanged    = "file-changed"    // another tool changed the ledger, the list of withdrawn bodies or the summary
	FaultFalseTrailer   = "false-trailer"   // a commit's trailers do not say what it did
)

// A Finding is a fault in history: a promise that a commit broke.
type Finding struct {
	Reason     string
	Path       string
	Commit     string
	Problem    string
	RepairedBy string // the later commit that made it good, if there is one
}

// AuditOptions limit or deepen an audit.
type AuditOptions struct {
	Since      string // check only what follows this commit, which must still be an ancestor
	ReadBodies bool   // download each body, to check its hash, its size and its digest
}

// An Audit is the result of checking a history.
type Audit struct {
	Commits  int
	Findings []Finding // oldest first
}

// Audit checks at every commit that each index names only bodies that are there,
// that nothing was taken away but by an explicit act, and that the trailers agree with the tree.
func (t *Tip) Audit(ctx context.Context, o AuditOptions) (*Audit, error) {
	a, err := t.audit(ctx, o)
	if err != nil {
		return nil, err
	}
	return &Audit{a.commits, mapped(a.findings, func(f *Finding) Finding { return *f })}, nil
}

// An auditor follows a history from its start.
type auditor struct {
	b          *Branch
	readBodies bool
	commits    int
	findings   []*Finding
	open       unrepaired

	retired      map[string]bool // bodies that efgit removed on purpose, which a merge may drop too
	ledgerWriter map[string]*Tip // by preview, the last commit in which efgit wrote the ledger
	ledgers      cache[*ledger.Ledger]
}

func (t *Tip) audit(ctx context.Context, o AuditOptions) (*auditor, error) {
	commits, connected, err := t.commitsSince(ctx, o.Since)
	if err != nil {
		return nil, err
	}
	a := &auditor{
		b: t.b, readBodies: o.ReadBodies, commits: len(commits), open: newUnrepaired(),
		retired: map[string]bool{}, ledgerWriter: map[string]*Tip{},
	}
	if !connected {
		problem := fmt.Sprintf("commit %s is no longer an ancestor of the tip: "+
			"the history was rewritten, by a forced push or `efgit compact`", o.Since)
		a.report(t, t.b.layout.Index(""), fault{FaultRewritten, problem})
	}
	if len(commits) == 0 {
		return a, nil
	}
	depth := wholeHistory
	if o.Since != "" {
		depth = len(commits) + 1
	}
	if err := t.b.repo.FetchTrees(ctx, t.id, depth); err != nil {
		return nil, err
	}
	if err := a.checkAll(ctx, parentsFirst(commits)); err != nil {
		return nil, err
	}
	return a, a.excuseWithdrawn(ctx, t)
}

func (a *auditor) checkAll(ctx context.Context, commits []*object.Commit) error {
	const batch = 1024
	for i, c := range commits {
		if i%batch == 0 {
			if err := a.prefetch(ctx, commits[i:min(i+batch, len(commits))]); err != nil {
				return err
			}
		}
		e, _ := eventOf(c)
		purpose := e
		if e.Action == actionBodies && i+1 < len(commits) {
			purpose, _ = eventOf(commits[i+1])
		}
		if err := a.check(ctx, c, e, purpose); err != nil {
			return err
		}
	}
	return nil
}

// prefetch brings in a few requests what a batch of commits will need. The
// trailers are only a hint here: whatever they leave out is fetched on demand.
func (a *auditor) prefetch(ctx context.Context, batch []*object.Commit) error {
	var ids []plumbing.Hash
	listed := map[plumbing.Hash]bool{}
	for _, c := range batch {
		e, _ := eventOf(c)
		files := []string{a.b.layout.Index(e.Preview), a.b.layout.Ledger("")}
		if a.readBodies {
			files = append(files, mapped(e.Added, func(body Body) string { return body.Path })...)
		}
		for _, file := range files {
			blob, err := a.b.tipOf(c).blob(ctx, file)
			if err != nil {
				return err
			}
			if !blob.IsZero() && !listed[blob] {
				listed[blob] = true
				ids = append(ids, blob)
			}
		}
	}
	return a.b.repo.FetchObjects(ctx, ids)
}

func (a *auditor) report(at *Tip, file string, f fault) *Finding {
	finding := &Finding{Reason: f.reason, Path: file, Commit: at.Commit(), Problem: f.problem}
	a.findings = append(a.findings, finding)
	return finding
}
