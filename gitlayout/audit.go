package gitlayout

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/efgit/efgit/format"
)

// The reasons of an audit's findings.
const (
	FaultRewritten    = "history-rewritten"
	FaultBodyMissing  = "body-missing"  // an index names a body that the commit lacks
	FaultBodyRemoved  = "body-removed"  // other than by a prune
	FaultBodyChanged  = "body-changed"  // other than by a restore
	FaultBodyCorrupt  = "body-corrupt"  // it does not hash to its name
	FaultEntryLost    = "entry-lost"    // an index dropped an entry
	FaultEntryLowered = "entry-lowered" // other than by a rollback or --allow-older
	FaultEntryAltered = "entry-altered" // it was edited, or replaced by one with no body
	FaultFileChanged  = "file-changed"  // another tool changed the ledger or the summary
	FaultFalseTrailer = "false-trailer" // a commit's trailers do not say what it did
)

// A Finding is a promise that a commit broke.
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
	ReadBodies bool   // download each body, to check its hash and its size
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

func (t *Tip) audit(ctx context.Context, o AuditOptions) (*auditor, error) {
	a := newAuditor(t.b, o.ReadBodies)
	commits, connected, err := t.commitsSince(ctx, o.Since)
	if err != nil {
		return nil, err
	}
	if !connected {
		a.findings = append(a.findings, &Finding{
			Reason: FaultRewritten,
			Path:   t.b.layout.Index(""),
			Commit: t.Commit(),
			Problem: fmt.Sprintf(
				"commit %s is no longer an ancestor of the tip: the history was rewritten, by a forced push or `efgit compact`",
				o.Since,
			),
		})
	}
	if a.commits = len(commits); a.commits == 0 {
		return a, nil
	}
	depth := wholeHistory
	if o.Since != "" {
		depth = len(commits) + 1
	}
	if err := t.b.repo.FetchTrees(ctx, t.id, depth); err != nil {
		return nil, err
	}
	for batch := range slices.Chunk(parentsFirst(commits), 1024) {
		if err := a.prefetch(ctx, batch); err != nil {
			return nil, err
		}
		for _, c := range batch {
			if err := a.check(ctx, c); err != nil {
				return nil, err
			}
		}
	}
	return a, nil
}

// commitsSince returns the commits that since does not have, newest first, and
// whether since is in the history. If it is "" or is not there, that is all of them.
func (t *Tip) commitsSince(ctx context.Context, since string) (commits []*object.Commit, connected bool, err error) {
	expected := wholeHistory
	if since = strings.ToLower(since); since != "" {
		if expected = 64; !isHex(since) {
			return nil, false, notACommit(since)
		}
	}
	old := map[plumbing.Hash]bool{}
	awaited := map[plumbing.Hash]bool{} // parents of new commits, not yet seen
	for c, err := range t.commits(ctx, expected) {
		if err != nil {
			return nil, false, err
		}
		delete(awaited, c.Hash)
		if since != "" && strings.HasPrefix(c.Hash.String(), since) {
			old[c.Hash], connected = true, true
		}
		if !old[c.Hash] {
			commits = append(commits, c)
		}
		for _, parent := range c.ParentHashes {
			if old[parent] = old[parent] || old[c.Hash]; old[parent] {
				delete(awaited, parent)
			} else {
				awaited[parent] = true
			}
		}
		if connected && len(awaited) == 0 {
			break
		}
	}
	return commits, connected || since == "", nil
}

func notACommit(given string) error {
	return format.Refuse(format.Usage, "%q is not a commit's id, or at least four digits of one", given)
}

// parentsFirst orders commits, given with the tip first, so that each follows its parents whatever their clocks said.
func parentsFirst(commits []*object.Commit) []*object.Commit {
	unvisited := make(map[plumbing.Hash]*object.Commit, len(commits))
	for _, c := range commits {
		unvisited[c.Hash] = c
	}
	ordered := make([]*object.Commit, 0, len(commits))
	for stack := commits[:1:1]; len(stack) > 0; {
		top := stack[len(stack)-1]
		delete(unvisited, top.Hash)
		if at := slices.IndexFunc(
			top.ParentHashes,
			func(id plumbing.Hash) bool { return unvisited[id] != nil },
		); at >= 0 {
			stack = append(stack, unvisited[top.ParentHashes[at]])
		} else {
			ordered, stack = append(ordered, top), stack[:len(stack)-1]
		}
	}
	return ordered
}

// prefetch brings in a few requests what a batch of commits will need. The
// trailers are only a hint here: whatever they leave out is fetched on demand.
func (a *auditor) prefetch(ctx context.Context, batch []*object.Commit) error {
	var ids []plumbing.Hash
	for _, c := range batch {
		e, _ := eventOf(c)
		files := []string{a.b.layout.Index(e.Preview)}
		if e.Foreign || e.Action == ActionPrune {
			files = append(files, a.b.layout.Ledger(""))
		}
		if a.readBodies {
			files = append(files, mapped(e.Added, func(body Body) string { return body.Path })...)
		}
		for _, file := range files {
			if blob, err := a.b.tipOf(c).blob(ctx, file); err != nil {
				return err
			} else if !blob.IsZero() {
				ids = append(ids, blob)
			}
		}
	}
	return a.b.repo.FetchObjects(ctx, slices.Compact(ids))
}
