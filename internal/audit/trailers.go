package audit

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/layout"
	"github.com/efgit/efgit/internal/tool/gittree"
)

// checkTrailers compares a commit that says it is efgit's with what it did. One that
// does not match is reported, and then has no more rights than a foreign one.
func (a *auditor) checkTrailers(ctx context.Context, s *step) error {
	if err := s.diffBelow(ctx, ""); err != nil {
		return err
	}
	checks := []func(context.Context, *step) (gitlayout.Fault, error){
		a.falseIndex,
		a.falseBodies,
		a.strayFile,
		a.strayDecision,
	}
	if a.readBodies {
		checks = append(checks, a.falseSizes, a.falseDigests)
	}
	for _, check := range checks {
		f, err := check(ctx, s)
		if err != nil {
			return err
		}
		if f.Reason != "" {
			a.report(s.at, a.Layout.Index(s.event.Preview), f)
			return nil
		}
	}
	s.own, s.declared = true, map[string]bool{}
	for _, body := range s.event.Added {
		s.declared[body.Path] = true
	}
	return nil
}

func falseTrailer(problem string, args ...any) gitlayout.Fault {
	return gitlayout.Faultf(FaultFalseTrailer, problem, args...)
}

func (a *auditor) falseIndex(ctx context.Context, s *step) (gitlayout.Fault, error) {
	e := s.event
	blob, err := s.at.Git.Blob(ctx, a.Layout.Index(e.Preview))
	if err != nil {
		return gitlayout.Fault{}, err
	}
	if gittree.Text(blob) != e.Index {
		return falseTrailer("the trailers give the index as blob %q, and it is %q", e.Index, gittree.Text(blob)), nil
	}
	before, now, err := s.indexes(ctx, e.Preview)
	if err != nil || e.RemovesPreview() {
		return gitlayout.Fault{}, err
	}
	changed := now.ChangesSince(before)
	if !slices.EqualFunc(sortedByKey(e.Entries), sortedByKey(changed), isTrueOf) {
		said, did := textsOf(e.Entries), textsOf(changed)
		return falseTrailer("the trailers give the entries %s, and the index changed by %s", said, did), nil
	}
	if len(changed) > 0 && len(s.diff) > 1 {
		return falseTrailer("the commit changes the index and other files too"), nil
	}
	return gitlayout.Fault{}, nil
}

func sortedByKey(facts []gitlayout.Fact) []gitlayout.Fact {
	byKey := func(a, b gitlayout.Fact) int { return strings.Compare(a.Key(), b.Key()) }
	return slices.SortedFunc(slices.Values(facts), byKey)
}

// isTrueOf compares a trailer with what the index says of the same entry. An index has no size
// or digest, and the trailers of an older release have no block hash or first block.
func isTrueOf(f, actual gitlayout.Fact) bool {
	return f.Generation == actual.Generation && f.Stream == actual.Stream && f.Processor == actual.Processor &&
		f.Cut == actual.Cut && f.Body == actual.Body && f.Lowered == actual.Lowered && f.Lost == actual.Lost &&
		(f.BlockHash == "" || f.BlockHash == actual.BlockHash) &&
		(f.FromBlock == 0 || f.FromBlock == actual.FromBlock)
}

func textsOf(facts []gitlayout.Fact) (texts []string) {
	for _, f := range facts {
		texts = append(texts, factText(f))
	}
	return texts
}

func factText(f gitlayout.Fact) string {
	text := fmt.Sprintf("%s, stream %s, processor %s, cut %d, %s",
		f.Revision, format.Short(f.Stream), format.Short(f.Processor), f.Cut, f.Body)
	if f.BlockHash != "" {
		text += ", block hash " + f.BlockHash
	}
	if f.FromBlock != 0 {
		text += fmt.Sprint(", from block ", f.FromBlock)
	}
	switch {
	case f.Lost:
		text += ", dropped"
	case f.Lowered:
		text += ", lowered"
	}
	return "(" + text + ")"
}

func (a *auditor) falseBodies(ctx context.Context, s *step) (gitlayout.Fault, error) {
	e := s.event
	var added, removed []string
	for _, d := range s.diff {
		role, _ := a.Layout.RoleOf(d.Path)
		switch {
		case d.New.IsZero() && role == layout.RoleBody:
			removed = append(removed, d.Path)
		case !d.New.IsZero() && index.HashOf(d.Path) != "":
			added = append(added, d.Path)
		}
	}
	const miscount = "the trailers list %d %s bodies, and not the %d that the commit %s"
	switch {
	case !samePaths(added, e.Added):
		return falseTrailer(miscount, len(e.Added), "added", len(added), "adds"), nil
	case !samePaths(removed, e.Removed) && !e.RemovesPreview():
		return falseTrailer(miscount, len(e.Removed), "removed", len(removed), "removes"), nil
	case len(e.Removed) == 0:
		return gitlayout.Fault{}, nil
	}
	inUse, err := s.parent.InUse(ctx)
	if format.Reason(err) != "" || e.Action != gitlayout.ActionPrune {
		return falseTrailer("the commit removes bodies, which only a prune of a sound branch does"), nil
	}
	for _, file := range removed {
		if inUse[index.HashOf(file)] {
			return falseTrailer("the commit prunes %s, which was named or pinned", file), nil
		}
	}
	return gitlayout.Fault{}, err
}

func samePaths(paths []string, bodies []gitlayout.Body) bool {
	return slices.Equal(slices.Sorted(slices.Values(paths)), slices.Sorted(slices.Values(pathsOf(bodies))))
}

func pathsOf(bodies []gitlayout.Body) (paths []string) {
	for _, body := range bodies {
		paths = append(paths, body.Path)
	}
	return paths
}
