package audit

import (
	"context"
	"fmt"
	"path"
	"slices"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/layout"
	"github.com/efgit/efgit/internal/ledger"
	"github.com/efgit/efgit/internal/tool/gittree"
)

// checkTrailers compares a commit that says it is efgit's with what it did. One that
// does not match is reported, and then has no more rights than a foreign one.
func (s *step) checkTrailers(ctx context.Context) (err error) {
	s.diff, err = s.at.Git.Diff(ctx, s.parent.Git, "")
	if err != nil {
		return err
	}
	// Each returns what is false, or "".
	checks := []func(context.Context) (string, error){s.falseIndex, s.falseBodies, s.strayChange}
	if s.readBodies {
		checks = append(checks, s.falseContent)
	}
	for _, check := range checks {
		problem, err := check(ctx)
		if err != nil {
			return err
		}
		if problem != "" {
			f := gitlayout.Fault{Reason: FaultFalseTrailer, Problem: problem}
			s.report(s.at, s.Layout.Index(s.event.Preview), f)
			return nil
		}
	}
	s.own = true
	return nil
}

func (s *step) falseIndex(ctx context.Context) (string, error) {
	e := s.event
	blob, err := s.at.Git.Blob(ctx, s.Layout.Index(e.Preview))
	if err != nil {
		return "", err
	}
	if actual := gittree.Text(blob); actual != e.Index {
		return fmt.Sprintf("the trailers give the index as blob %q, and it is %q", e.Index, actual), nil
	}
	before, now, err := s.indexes(ctx, e.Preview)
	if err != nil || e.RemovesPreview() {
		return "", err
	}
	changed := now.ChangesSince(before)
	// The trailers of an older release have no block hash or first block.
	hasBlocks := func(f gitlayout.Fact) bool { return f.BlockHash != "" || f.FromBlock != 0 }
	withBlocks := slices.ContainsFunc(e.Entries, hasBlocks)
	said, did := textsOf(e.Entries, withBlocks), textsOf(changed, withBlocks)
	switch {
	case !slices.Equal(said, did):
		return fmt.Sprintf("the trailers give the entries %s, and the index changed by %s", said, did), nil
	case len(changed) > 0 && len(s.diff) > 1:
		return "the commit changes the index and other files too", nil
	}
	return "", nil
}

// textsOf returns, in order, all that an index can say of each fact. It has no size and no digest.
func textsOf(facts []gitlayout.Fact, withBlocks bool) (texts []string) {
	for _, f := range facts {
		text := fmt.Sprintf("%s, stream %q, processor %q, cut %d, %q", f.Revision, f.Stream, f.Processor, f.Cut, f.Body)
		if withBlocks {
			text += fmt.Sprintf(", block hash %q, from block %d", f.BlockHash, f.FromBlock)
		}
		if f.Lost {
			text += ", dropped"
		}
		if f.Lowered {
			text += ", lowered"
		}
		texts = append(texts, "("+text+")")
	}
	slices.Sort(texts)
	return texts
}

// changedBodies returns in order the bodies that the commit wrote, wherever that was, and those of ours that it removed.
func (s *step) changedBodies() (added, removed []string) {
	for _, d := range s.diff {
		switch role, _ := s.Layout.RoleOf(d.Path); {
		case d.New.IsZero() && role == layout.RoleBody:
			removed = append(removed, d.Path)
		case !d.New.IsZero() && index.HashOf(d.Path) != "":
			added = append(added, d.Path)
		}
	}
	slices.Sort(added)
	slices.Sort(removed)
	return added, removed
}

func pathsOf(bodies []gitlayout.Body) (sorted []string) {
	for _, body := range bodies {
		sorted = append(sorted, body.Path)
	}
	slices.Sort(sorted)
	return sorted
}

func (s *step) falseBodies(ctx context.Context) (string, error) {
	e := s.event
	const miscount = "the trailers list %d %s bodies, and not the %d that the commit %s"
	added, removed := s.changedBodies()
	switch {
	case !slices.Equal(added, pathsOf(e.Added)):
		return fmt.Sprintf(miscount, len(e.Added), "added", len(added), "adds"), nil
	case !slices.Equal(removed, pathsOf(e.Removed)) && !e.RemovesPreview():
		return fmt.Sprintf(miscount, len(e.Removed), "removed", len(removed), "removes"), nil
	case len(e.Removed) == 0:
		return "", nil
	}
	inUse, err := s.parent.InUse(ctx)
	if format.Reason(err) != "" || e.Action != gitlayout.ActionPrune {
		return "the commit removes bodies, which only a prune of a sound branch does", nil
	}
	for _, file := range removed {
		if inUse[index.HashOf(file)] {
			return fmt.Sprintf("the commit prunes %s, which was named or pinned", file), nil
		}
	}
	return "", err
}

// strayChange finds a file that the commit had no business with, or a decision that a routine commit has changed.
func (s *step) strayChange(ctx context.Context) (string, error) {
	for _, d := range s.diff {
		if !s.mayChange(d) {
			return fmt.Sprintf("the commit changes %s, which is no part of its %s", d.Path, s.event.Action), nil
		}
	}
	file := s.Layout.Ledger("")
	at := slices.IndexFunc(s.diff, func(d gittree.Difference) bool { return d.Path == file })
	if at < 0 || !isRoutine(s.purpose) {
		return "", nil
	}
	reader := func(t *gitlayout.Tip) func() (*ledger.Ledger, int, error) {
		return func() (*ledger.Ledger, int, error) {
			l, err := t.Ledger(ctx, "")
			return l, gittree.CacheWeight / 16, err // only the last few are asked for again
		}
	}
	old, err := s.ledgers.Get(s.diff[at].Old, reader(s.parent))
	if err != nil {
		return "", gitlayout.UnlessUnreadable(err)
	}
	now, err := s.ledgers.Get(s.diff[at].New, reader(s.at))
	if err != nil {
		return fmt.Sprintf("the commit leaves %s unreadable", file), gitlayout.UnlessUnreadable(err)
	}
	if what := now.OtherDecisions(old); what != "" {
		const problem = "the commit changes the %s in %s, which is no part of its %s"
		return fmt.Sprintf(problem, what, file, s.purpose.Action), nil
	}
	return "", nil
}

func (s *step) mayChange(d gittree.Difference) bool {
	e := s.event
	role, preview := s.Layout.RoleOf(d.Path)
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

// falseContent downloads the bodies whose digests or sizes the trailers give.
func (s *step) falseContent(ctx context.Context) (string, error) {
	sized := slices.Clone(s.event.Added)
	for _, said := range s.event.Entries {
		if file, ok := s.Layout.Resolve(s.event.Preview, said.Body); ok && said.Size != 0 {
			sized = append(sized, gitlayout.Body{Path: file, Size: said.Size})
		}
		if said.Digest == "" || said.Lost {
			continue
		}
		read, err := s.at.WithDigest(ctx, s.event.Preview, said.Revision)
		if err != nil || read.Digest != "" && read.Digest != said.Digest {
			const problem = "the trailers give %s the digest %s, and it has %s"
			return fmt.Sprintf(problem, said.Body, said.Digest, read.Digest), err
		}
	}
	for _, body := range sized {
		blob, err := s.at.Git.Blob(ctx, body.Path)
		if err != nil || blob.IsZero() {
			return "", err
		}
		file, err := s.Content(ctx, gittree.File{Path: body.Path, Blob: blob})
		if err != nil || file.Size != body.Size {
			return fmt.Sprintf("the trailers give %s %d bytes, and it has %d", body.Path, body.Size, file.Size), err
		}
	}
	return "", nil
}
