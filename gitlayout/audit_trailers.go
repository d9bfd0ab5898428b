package gitlayout

import (
	"context"
	"fmt"
	"path"
	"slices"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/layout"
)

// checkOwn compares a commit that says it is efgit's with what it did. One that
// does not match is reported, and then has no more rights than a foreign one.
func (a *auditor) checkOwn(ctx context.Context, s *step) error {
	if err := s.diffBelow(ctx, ""); err != nil {
		return err
	}
	for _, check := range []func(context.Context, *step) (harm, error){a.falseIndex, a.falseBodies, a.trespass} {
		h, err := check(ctx, s)
		if err != nil {
			return err
		}
		if h.reason != "" {
			a.findings = append(
				a.findings,
				&Finding{
					Reason:  h.reason,
					Path:    a.b.layout.Index(s.event.Preview),
					Commit:  s.at.Commit(),
					Problem: h.problem,
				},
			)
			return nil
		}
	}
	s.own = true
	return nil
}

func falsehood(problem string, args ...any) harm {
	return harm{FaultFalseTrailer, fmt.Sprintf(problem, args...)}
}

func (a *auditor) falseIndex(ctx context.Context, s *step) (harm, error) {
	e := s.event
	blob, err := s.at.blob(ctx, a.b.layout.Index(e.Preview))
	if err != nil {
		return harm{}, err
	}
	if idText(blob) != e.Index {
		return falsehood("the trailers give the index as blob %q, and it is %q", e.Index, idText(blob)), nil
	}
	before, now, err := s.indexes(ctx, e.Preview)
	if err != nil || e.removesPreview() {
		return harm{}, err
	}
	did := slices.Collect(now.changesSince(before))
	said := e.Entries
	if !slices.EqualFunc(said, did, entryFact.isTrueOf) {
		return falsehood(
			"the trailers give the entries %s, and the index changed by %s",
			factsText(said),
			factsText(did),
		), nil
	}
	if len(did) > 0 && len(s.diff) > 1 {
		return falsehood("the commit changes the index and other files too"), nil
	}
	return harm{}, nil
}

// isTrueOf compares a trailer with what the index says of the same entry. An index has no size
// or digest, and the trailers of an older release have no block hash or first block.
func (f entryFact) isTrueOf(actual entryFact) bool {
	return f.slot() == actual.slot() && f.Stream == actual.Stream && f.Processor == actual.Processor &&
		f.Cut == actual.Cut && f.Body == actual.Body && f.Lowered == actual.Lowered && f.Lost == actual.Lost &&
		(f.BlockHash == "" || f.BlockHash == actual.BlockHash) &&
		(f.FromBlock == 0 || f.FromBlock == actual.FromBlock)
}

func factsText(facts []entryFact) string {
	return fmt.Sprint(mapped(facts, func(f entryFact) string {
		text := fmt.Sprintf(
			"(%s, stream %s, processor %s, cut %d, %s",
			f.slot(),
			format.Short(f.Stream),
			format.Short(f.Processor),
			f.Cut,
			f.Body,
		)
		switch {
		case f.Lost:
			text += ", dropped"
		case f.Lowered:
			text += ", lowered"
		}
		return text + ")"
	}))
}

func (a *auditor) falseBodies(ctx context.Context, s *step) (harm, error) {
	var added, removed []string
	for _, d := range s.diff {
		if r, _ := a.b.layout.RoleOf(d.path); r == layout.RoleBody && d.new.IsZero() {
			removed = append(removed, d.path)
		} else if _, _, isBody := index.ParseName(d.path); isBody && !d.new.IsZero() {
			added = append(added, d.path)
		}
	}
	if !samePaths(added, s.event.Added) {
		return falsehood(
			"the trailers list %d added bodies, and not the %d that the commit adds",
			len(s.event.Added),
			len(added),
		), nil
	}
	if !s.event.removesPreview() && !samePaths(removed, s.event.Removed) {
		return falsehood(
			"the trailers list %d removed bodies, and not the %d that the commit removes",
			len(s.event.Removed),
			len(removed),
		), nil
	}
	if h, err := a.falseSizes(ctx, s); err != nil || h.reason != "" || len(s.event.Removed) == 0 {
		return h, err
	}
	inUse, err := s.parent.inUse(ctx)
	if format.Reason(err) != "" || s.event.Action != ActionPrune {
		return falsehood("the commit removes bodies, which only a prune of a sound branch does"), nil
	}
	if at := slices.IndexFunc(removed, func(file string) bool { return inUse[hashOf(file)] }); at >= 0 {
		return falsehood("the commit prunes %s, which was named or pinned", removed[at]), nil
	}
	return harm{}, err
}

func samePaths(paths []string, bodies []Body) bool {
	listed := mapped(bodies, func(body Body) string { return body.Path })
	slices.Sort(listed)
	return slices.Equal(slices.Sorted(slices.Values(paths)), listed)
}

func (a *auditor) falseSizes(ctx context.Context, s *step) (harm, error) {
	if !a.readBodies {
		return harm{}, nil
	}
	sized := slices.Clone(s.event.Added)
	for _, f := range s.event.Entries {
		if file, ok := a.b.layout.Resolve(s.event.Preview, f.Body); ok && f.Size != 0 {
			sized = append(sized, Body{file, f.Size})
		}
	}
	for _, body := range sized {
		blob, err := s.at.blob(ctx, body.Path)
		if err != nil || blob.IsZero() {
			return harm{}, err
		}
		if file, err := a.b.fileOf(ctx, stored{body.Path, blob}); err != nil {
			return harm{}, err
		} else if file.Size != body.Size {
			return falsehood("the trailers give %s %d bytes, and it has %d", body.Path, body.Size, file.Size), nil
		}
	}
	return harm{}, nil
}

// trespass finds a file that the commit had no business with.
func (a *auditor) trespass(_ context.Context, s *step) (harm, error) {
	e := s.event
	for _, d := range s.diff {
		r, preview := a.b.layout.RoleOf(d.path)
		_, _, isBody := index.ParseName(d.path)
		switch {
		case d.old.IsZero() && (isBody || s.parent.id.IsZero() && path.Base(d.path) == ".nojekyll"):
		case r == layout.RoleNone,
			preview != e.Preview && (e.Action != ActionPrune || r == layout.RoleIndex),
			d.new.IsZero() && r != layout.RoleBody && r != layout.RoleWithdrawn && !e.removesPreview(),
			e.Action == ActionLabel && r != layout.RoleLedger:
			return falsehood("the commit changes %s, which is no part of its %s", d.path, e.Action), nil
		}
	}
	return harm{}, nil
}
