package gitlayout

import (
	"context"
	"fmt"
	"slices"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/internal/layout"
)

// checkTrailers compares a commit that says it is efgit's with what it did. One that
// does not match is reported, and then has no more rights than a foreign one.
func (a *auditor) checkTrailers(ctx context.Context, s *step) error {
	if err := s.diffBelow(ctx, ""); err != nil {
		return err
	}
	checks := []func(context.Context, *step) (fault, error){a.falseIndex, a.falseBodies, a.strayFile, a.strayDecision}
	if a.readBodies {
		checks = append(checks, a.falseSizes, a.falseDigests)
	}
	for _, check := range checks {
		f, err := check(ctx, s)
		if err != nil {
			return err
		}
		if f.reason != "" {
			a.report(s.at, a.b.layout.Index(s.event.Preview), f)
			return nil
		}
	}
	s.own = true
	return nil
}

func falseTrailer(problem string, args ...any) fault {
	return faultf(FaultFalseTrailer, problem, args...)
}

func (a *auditor) falseIndex(ctx context.Context, s *step) (fault, error) {
	e := s.event
	blob, err := s.at.blob(ctx, a.b.layout.Index(e.Preview))
	if err != nil {
		return fault{}, err
	}
	if idText(blob) != e.Index {
		return falseTrailer("the trailers give the index as blob %q, and it is %q", e.Index, idText(blob)), nil
	}
	before, now, err := s.indexes(ctx, e.Preview)
	if err != nil || e.removesPreview() {
		return fault{}, err
	}
	changed := slices.Collect(now.changesSince(before))
	if !slices.EqualFunc(e.Entries, changed, entryFact.isTrueOf) {
		said, did := mapped(e.Entries, factText), mapped(changed, factText)
		return falseTrailer("the trailers give the entries %s, and the index changed by %s", said, did), nil
	}
	if len(changed) > 0 && len(s.diff) > 1 {
		return falseTrailer("the commit changes the index and other files too"), nil
	}
	return fault{}, nil
}

// isTrueOf compares a trailer with what the index says of the same entry. An index has no size
// or digest, and the trailers of an older release have no block hash or first block.
func (f entryFact) isTrueOf(actual entryFact) bool {
	return f.slot() == actual.slot() && f.Stream == actual.Stream && f.Processor == actual.Processor &&
		f.Cut == actual.Cut && f.Body == actual.Body && f.Lowered == actual.Lowered && f.Lost == actual.Lost &&
		(f.BlockHash == "" || f.BlockHash == actual.BlockHash) &&
		(f.FromBlock == 0 || f.FromBlock == actual.FromBlock)
}

func factText(f entryFact) string {
	text := fmt.Sprintf("%s, stream %s, processor %s, cut %d, %s",
		f.slot(), format.Short(f.Stream), format.Short(f.Processor), f.Cut, f.Body)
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

func (a *auditor) falseBodies(ctx context.Context, s *step) (fault, error) {
	e := s.event
	var added, removed []string
	for _, d := range s.diff {
		role, _ := a.b.layout.RoleOf(d.path)
		switch {
		case d.new.IsZero() && role == layout.RoleBody:
			removed = append(removed, d.path)
		case !d.new.IsZero() && hashOf(d.path) != "":
			added = append(added, d.path)
		}
	}
	const miscount = "the trailers list %d %s bodies, and not the %d that the commit %s"
	switch {
	case !samePaths(added, e.Added):
		return falseTrailer(miscount, len(e.Added), "added", len(added), "adds"), nil
	case !samePaths(removed, e.Removed) && !e.removesPreview():
		return falseTrailer(miscount, len(e.Removed), "removed", len(removed), "removes"), nil
	case len(e.Removed) == 0:
		return fault{}, nil
	}
	inUse, err := s.parent.inUse(ctx)
	if format.Reason(err) != "" || e.Action != ActionPrune {
		return falseTrailer("the commit removes bodies, which only a prune of a sound branch does"), nil
	}
	for _, file := range removed {
		if inUse[hashOf(file)] {
			return falseTrailer("the commit prunes %s, which was named or pinned", file), nil
		}
	}
	return fault{}, err
}

func samePaths(paths []string, bodies []Body) bool {
	listed := mapped(bodies, func(body Body) string { return body.Path })
	slices.Sort(listed)
	return slices.Equal(slices.Sorted(slices.Values(paths)), listed)
}
