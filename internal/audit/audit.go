// Package audit checks a branch's history: that every commit kept the promises,
// and that a good database agrees with all that was published.
package audit

import (
	"context"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/ledger"
	"github.com/efgit/efgit/internal/tool/gittree"
)

// The reasons of the faults that only an audit finds.
const (
	// FaultRewritten means that the commit given as --since is no longer in the branch's history.
	FaultRewritten = "history-rewritten"
	// FaultBodyMissing means that an index or a manifest names a body that is not there.
	FaultBodyMissing = "body-missing"
	// FaultBodyChanged means that a commit gave a body other bytes, and was no restore.
	FaultBodyChanged = "body-changed"
	// FaultFalseTrailer means that a commit claims to be efgit's, and did something other than what its trailers say.
	FaultFalseTrailer = "false-trailer"
)

// Backdated is the reason of a warning that a commit is dated more than an hour before its parent, so one of the
// two clocks was wrong. The order of the commits still says what followed what, and nothing needs repair.
const Backdated = "backdated"

// A Finding is a fault in history: a promise that a commit broke.
type Finding struct {
	Reason     string
	Path       string
	Commit     string
	Problem    string
	RepairedBy string // the later commit that made it good, if there is one
}

// IsFault reports whether something is still wrong. Any other finding is a warning.
func (f Finding) IsFault() bool { return f.RepairedBy == "" && f.Reason != Backdated }

// Options limit or deepen an audit.
type Options struct {
	Since      string // check only what follows this commit, which must still be an ancestor
	ReadBodies bool   // download each body, to check its hash, its size and its digest
}

// A Report is the result of checking a history.
type Report struct {
	Commits  int
	Findings []*Finding // oldest first
}

// Run checks at every commit that each index names only bodies that are there,
// that nothing was taken away but by an explicit act, and that the trailers agree with the tree.
func Run(ctx context.Context, tip *gitlayout.Tip, o Options) (*Report, error) {
	a, err := run(ctx, tip, o)
	if err != nil {
		return nil, err
	}
	lost, err := tip.LostKeeper(ctx)
	if lost != nil {
		const problem = "the branch was deleted or forced, and no longer holds efgit's commit %s. Run `%s`"
		f := gitlayout.Faultf(FaultRewritten, problem, format.Short(lost.Commit()), a.Command("restore"))
		a.report(tip, a.Layout.Index(""), f)
	}
	return &a.Report, err
}

// An auditor follows a history from its start.
type auditor struct {
	*gitlayout.Branch
	Report
	readBodies bool

	open         map[subject]*openFault    // that no commit has made good so far
	retired      map[string]bool           // bodies that efgit removed on purpose, which a merge may drop too
	ledgerWriter map[string]*gitlayout.Tip // by preview, the last commit in which efgit wrote the ledger
	ledgers      gittree.Cache[*ledger.Ledger]
}

func run(ctx context.Context, tip *gitlayout.Tip, o Options) (*auditor, error) {
	if o.Since != "" {
		if err := gitlayout.CheckCommitID(o.Since); err != nil {
			return nil, err
		}
	}
	commits, connected, err := tip.Git.Since(ctx, o.Since)
	if err != nil {
		return nil, err
	}
	a := &auditor{
		Branch: tip.Branch, Report: Report{Commits: len(commits)}, readBodies: o.ReadBodies,
		open: map[subject]*openFault{}, retired: map[string]bool{}, ledgerWriter: map[string]*gitlayout.Tip{},
	}
	if !connected {
		const problem = "commit %s is no longer an ancestor of the tip: " +
			"the history was rewritten, by a forced push or `efgit compact`"
		a.report(tip, a.Layout.Index(""), gitlayout.Faultf(FaultRewritten, problem, o.Since))
	}
	if len(commits) == 0 {
		return a, nil
	}
	depth := gittree.Whole
	if o.Since != "" {
		depth = len(commits) + 1
	}
	if err := a.Git.FetchTrees(ctx, tip.Git.ID, depth); err != nil {
		return nil, err
	}
	const batch = 1024
	commits = gittree.ParentsFirst(commits)
	for i, c := range commits {
		if i%batch == 0 {
			if err := a.prefetch(ctx, commits[i:min(i+batch, len(commits))]); err != nil {
				return nil, err
			}
		}
		if err := a.check(ctx, c, commits[min(i+1, len(commits)-1)]); err != nil {
			return nil, err
		}
	}
	return a, a.excuseWithdrawn(ctx, tip)
}

// prefetch brings in one request what a batch of commits will need. The
// trailers are only a hint here: whatever they leave out is fetched on demand.
func (a *auditor) prefetch(ctx context.Context, batch []*object.Commit) error {
	var ids []plumbing.Hash
	for _, c := range batch {
		e := gitlayout.EventOf(c)
		files := []string{a.Layout.Index(e.Preview), a.Layout.Ledger("")}
		if a.readBodies {
			files = append(files, pathsOf(e.Added)...)
		}
		for _, file := range files {
			blob, err := a.Git.Of(c).Blob(ctx, file)
			if err != nil {
				return err
			}
			ids = append(ids, blob)
		}
	}
	return a.Git.FetchObjects(ctx, ids)
}

func (a *auditor) report(at *gitlayout.Tip, file string, f gitlayout.Fault) *Finding {
	finding := &Finding{Reason: f.Reason, Path: file, Commit: at.Commit(), Problem: f.Problem}
	a.Findings = append(a.Findings, finding)
	return finding
}
