package gitlayout

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/efgit/efgit/internal/layout"
)

// An auditor follows a history from its start. What it still has open at the tip is what a restore puts back.
type auditor struct {
	b          *Branch
	readBodies bool
	commits    int
	findings   []*Finding

	files   map[string]*loss // bodies and summaries that were removed or changed, by path
	ledgers map[string]*loss // by preview
	entries map[previewSlot]*loss
	missing map[previewSlot]*loss // entries whose body is not there
	corrupt map[string]*loss      // by path
	retired map[string]bool       // bodies that efgit removed on purpose, which a merge may drop too
}

// A loss is damage that no commit has made good yet.
type loss struct {
	findings []*Finding
	good     *Tip          // the last commit that had the thing
	blob     plumbing.Hash // of a file
	entry    entry
}

func newAuditor(b *Branch, readBodies bool) *auditor {
	return &auditor{
		b:          b,
		readBodies: readBodies,
		files:      map[string]*loss{},
		ledgers:    map[string]*loss{},
		entries:    map[previewSlot]*loss{},
		missing:    map[previewSlot]*loss{},
		corrupt:    map[string]*loss{},
		retired:    map[string]bool{},
	}
}

// A step is one commit against one of its parents.
type step struct {
	at, parent *Tip
	event      event
	own        bool // efgit made it for this publication, and its trailers are true
	diff       []difference
}

// report records a finding, and opens a loss unless one is open under that key.
func report[K comparable](a *auditor, open map[K]*loss, key K, s *step, h harm, file string, l loss) {
	f := &Finding{Reason: h.reason, Path: file, Commit: s.at.Commit(), Problem: h.problem}
	a.findings = append(a.findings, f)
	if open[key] == nil {
		open[key] = &l
	}
	open[key].findings = append(open[key].findings, f)
}

func repaired[K comparable](open map[K]*loss, key K, by *Tip) {
	if l := open[key]; l != nil {
		for _, f := range l.findings {
			f.RepairedBy = by.Commit()
		}
		delete(open, key)
	}
}

func (a *auditor) check(ctx context.Context, c *object.Commit) error {
	parents, err := a.b.parentsOf(ctx, c)
	if err != nil {
		return err
	}
	if len(parents) == 0 {
		parents = []*Tip{{b: a.b}}
	}
	e, ours := eventOf(c)
	for _, parent := range parents {
		s := &step{at: a.b.tipOf(c), parent: parent, event: e}
		if ours && e.Prefix == a.b.layout.Home && e.Action != ActionCompact {
			err = a.checkOwn(ctx, s)
		} else {
			err = s.diffBelow(ctx, a.b.layout.Home)
		}
		if err == nil {
			err = a.checkStep(ctx, s)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *step) diffBelow(ctx context.Context, dir string) error {
	var trees [2]plumbing.Hash
	for i, tip := range []*Tip{s.parent, s.at} {
		if found, err := tip.lookup(ctx, dir); err != nil {
			return err
		} else if !found.Mode.IsFile() {
			trees[i] = found.Hash
		}
	}
	var err error
	s.diff, err = s.at.b.diff(ctx, nil, dir, trees[0], trees[1])
	return err
}

func (a *auditor) checkStep(ctx context.Context, s *step) error {
	indexes := map[string]bool{}
	touched, shrunk := false, false
	for _, d := range s.diff {
		var err error
		switch r, preview := a.b.layout.RoleOf(d.path); r {
		case layout.RoleBody, layout.RoleSummary:
			shrunk = shrunk || d.new.IsZero()
			err = a.checkFile(ctx, s, d, r)
		case layout.RoleLedger:
			err = a.checkLedger(ctx, s, preview)
		case layout.RoleIndex:
			indexes[preview] = true
			err = a.checkEntries(ctx, s, preview)
		default:
			continue
		}
		if touched = true; err != nil {
			return err
		}
	}
	if shrunk {
		scopes, err := s.at.productionAndPreviews(ctx)
		if err != nil {
			return err
		}
		for _, scope := range scopes {
			indexes[scope] = true
		}
	}
	for _, preview := range slices.Sorted(maps.Keys(indexes)) {
		if err := a.checkNamed(ctx, s, preview); err != nil {
			return err
		}
	}
	if !touched {
		return nil
	}
	return a.noteRepairs(ctx, s)
}

// checkFile checks the second promise for a body or a summary.
func (a *auditor) checkFile(ctx context.Context, s *step, d difference, r layout.Role) error {
	restored := s.own && slices.ContainsFunc(s.event.Added, func(body Body) bool { return body.Path == d.path })
	switch lost := a.files[d.path]; {
	case lost != nil && (d.new == lost.blob || restored):
		repaired(a.files, d.path, s.at)
	case d.old.IsZero(), restored && (s.event.Action != ActionPublish || s.event.Corrected):
	case d.new.IsZero() && s.own, d.new.IsZero() && a.retired[d.path]:
		a.retired[d.path] = true
	case r == layout.RoleSummary:
		report(
			a,
			a.files,
			d.path,
			s,
			harm{FaultFileChanged, d.path + " was changed or removed"},
			d.path,
			loss{blob: d.old},
		)
	case d.new.IsZero():
		report(
			a,
			a.files,
			d.path,
			s,
			harm{FaultBodyRemoved, d.path + " was removed, and not by `efgit prune`"},
			d.path,
			loss{blob: d.old},
		)
	default:
		report(
			a,
			a.files,
			d.path,
			s,
			harm{FaultBodyChanged, d.path + " was given other bytes"},
			d.path,
			loss{blob: d.old},
		)
	}
	repaired(a.corrupt, d.path, s.at)
	if d.new.IsZero() {
		return nil
	}
	if delete(a.retired, d.path); !a.readBodies || r != layout.RoleBody {
		return nil
	}
	sound, err := a.b.hashesToName(ctx, stored{d.path, d.new})
	if err == nil && !sound {
		report(a, a.corrupt, d.path, s, harm{FaultBodyCorrupt, d.path + " does not hash to its name"}, d.path, loss{})
	}
	return err
}

func (a *auditor) checkLedger(ctx context.Context, s *step, preview string) error {
	if s.own {
		repaired(a.ledgers, preview, s.at)
		return nil
	}
	good := s.parent
	if lost := a.ledgers[preview]; lost != nil {
		good = lost.good
	}
	problem, err := s.at.ledgerHarm(ctx, good, preview)
	if problem == "" {
		repaired(a.ledgers, preview, s.at)
	} else {
		report(a, a.ledgers, preview, s, harm{FaultFileChanged, problem}, a.b.layout.Ledger(preview), loss{good: good})
	}
	return err
}

// checkEntries checks the second promise for an index. Of efgit's own commits the trailers have told all.
func (a *auditor) checkEntries(ctx context.Context, s *step, preview string) error {
	if s.own {
		return nil
	}
	before, now, err := s.indexes(ctx, preview)
	if err != nil {
		return err
	}
	for _, old := range before.list {
		p := previewSlot{preview, old.slot}
		h, err := s.at.harmTo(ctx, preview, old, now)
		if err != nil {
			return err
		}
		// Going back from an altered entry to the good one is the repair.
		if lost := a.entries[p]; h.reason != "" &&
			(lost == nil || now.bySlot[old.slot].undated() != lost.entry.undated()) {
			report(a, a.entries, p, s, h, a.b.layout.Index(preview), loss{good: s.parent, entry: old})
		}
	}
	return nil
}

func (s *step) indexes(ctx context.Context, preview string) (before, now entries, err error) {
	if before, err = s.parent.entries(ctx, preview); err == nil {
		now, err = s.at.entries(ctx, preview)
	}
	return before, now, err
}

// checkNamed checks the first promise.
func (a *auditor) checkNamed(ctx context.Context, s *step, preview string) error {
	now, err := s.at.entries(ctx, preview)
	if err != nil {
		return err
	}
	for _, e := range now.list {
		body, err := s.at.bodyOf(ctx, preview, e)
		if err != nil {
			return err
		}
		if p := (previewSlot{preview, e.slot}); body.path != "" && body.blob.IsZero() && a.missing[p] == nil {
			report(
				a,
				a.missing,
				p,
				s,
				harm{
					FaultBodyMissing,
					fmt.Sprintf("the entry of %s names %s, which the commit lacks", e.slot, body.path),
				},
				body.path,
				loss{},
			)
		}
	}
	return nil
}

func (a *auditor) noteRepairs(ctx context.Context, s *step) error {
	if s.own && s.event.removesPreview() {
		a.forget(s.event.Preview, s.at)
	}
	for p := range a.missing {
		now, err := s.at.entries(ctx, p.preview)
		if err != nil {
			return err
		}
		if body, err := s.at.bodyOf(ctx, p.preview, now.bySlot[p.slot]); err != nil {
			return err
		} else if !body.blob.IsZero() {
			repaired(a.missing, p, s.at)
		}
	}
	for p, lost := range a.entries {
		now, err := s.at.entries(ctx, p.preview)
		if err != nil {
			return err
		}
		chosen := s.own && s.event.Preview == p.preview &&
			(s.event.Action == ActionRollback || s.event.Action == ActionRestore || s.event.Corrected) &&
			slices.ContainsFunc(s.event.Entries, func(f entryFact) bool { return f.slot() == p.slot })
		if h, err := s.at.harmTo(ctx, p.preview, lost.entry, now); err != nil {
			return err
		} else if h.reason == "" || chosen {
			repaired(a.entries, p, s.at)
		}
	}
	return nil
}

// forget closes what was open in a preview that has been removed on purpose.
func (a *auditor) forget(preview string, by *Tip) {
	repaired(a.ledgers, preview, by)
	for _, open := range []map[previewSlot]*loss{a.entries, a.missing} {
		for p := range open {
			if p.preview == preview {
				repaired(open, p, by)
			}
		}
	}
	for file := range a.files {
		if _, owner := a.b.layout.RoleOf(file); owner == preview {
			repaired(a.files, file, by)
		}
	}
}
