package audit

import (
	"context"

	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/tool/gittree"
)

// checkFile checks that a body or a summary was not removed or changed, unless efgit did that on purpose.
func (a *auditor) checkFile(ctx context.Context, s *step, d gittree.Difference) error {
	isBody, removed := index.HashOf(d.Path) != "", d.New.IsZero()
	declared := s.own && s.declared[d.Path]
	open := a.open.files[d.Path]
	var f gitlayout.Fault
	switch {
	case open != nil && (d.New == open.blob || declared):
		a.open.files.repair(d.Path, s.at)
	case d.Old.IsZero():
		// It is new.
	case declared && (!isRoutine(s.purpose)):
		// It replaces a copy that was not sound.
	case removed && (s.own || a.retired[d.Path]):
		a.retired[d.Path] = true
	case !isBody:
		f = gitlayout.Fault{Reason: gitlayout.FaultFileChanged, Problem: d.Path + " was changed or removed"}
	case removed:
		f = gitlayout.Fault{
			Reason:  gitlayout.FaultBodyRemoved,
			Problem: d.Path + " was removed, and not by `efgit prune`",
		}
	default:
		f = gitlayout.Fault{Reason: FaultBodyChanged, Problem: d.Path + " was given other bytes"}
	}
	if f.Reason != "" {
		a.open.files.add(d.Path, a.report(s.at, d.Path, f), openFault{blob: d.Old})
	}
	a.open.corrupt.repair(d.Path, s.at)
	if removed {
		return nil
	}
	delete(a.retired, d.Path)
	if !isBody || !a.readBodies {
		return nil
	}
	sound, err := a.HashesToName(ctx, gittree.File{Path: d.Path, Blob: d.New})
	if err == nil && !sound {
		f := gitlayout.Fault{Reason: gitlayout.FaultBodyCorrupt, Problem: d.Path + " does not hash to its name"}
		a.open.corrupt.add(d.Path, a.report(s.at, d.Path, f), openFault{})
	}
	return err
}

// checkLedger checks that another tool's commit left the operator's decisions as they were.
func (a *auditor) checkLedger(ctx context.Context, s *step, preview string) error {
	if s.own {
		a.open.ledgers.repair(preview, s.at)
		a.ledgerWriter[preview] = s.at
		return nil
	}
	good := s.parent
	if open := a.open.ledgers[preview]; open != nil {
		good = open.good
	} else if s.isMerge && a.ledgerWriter[preview] != nil {
		good = a.ledgerWriter[preview] // one of the parents may simply be behind
	}
	f, err := s.at.LedgerFault(ctx, good, preview)
	if err != nil {
		return err
	}
	if f.Reason == "" {
		a.open.ledgers.repair(preview, s.at)
	} else {
		a.open.ledgers.add(preview, a.report(s.at, a.Layout.Ledger(preview), f), openFault{good: good})
	}
	return nil
}

// checkEntries checks that another tool's commit took no entry away. The trailers of efgit's own have been checked.
func (a *auditor) checkEntries(ctx context.Context, s *step, preview string) error {
	if s.own {
		return nil
	}
	before, now, err := s.indexes(ctx, preview)
	if err != nil {
		return err
	}
	production, err := a.productionAt(ctx, s.at)
	if err != nil {
		return err
	}
	for _, old := range before.List {
		at := gitlayout.Place{Preview: preview, Key: old.Key}
		// Going back from an altered entry to the good one is the repair.
		if open := a.open.entries[at]; open != nil &&
			gitlayout.Undated(now.ByKey[old.Key]) == gitlayout.Undated(open.entry) {
			continue
		}
		f, err := s.at.EntryFault(ctx, preview, old, production)
		if err != nil {
			return err
		}
		if f.Reason != "" {
			a.open.entries.add(at, a.report(s.at, a.Layout.Index(preview), f), openFault{good: s.parent, entry: old})
		}
	}
	return nil
}

// checkNamed checks that an index names only bodies that the commit has.
func (a *auditor) checkNamed(ctx context.Context, s *step, preview string) error {
	now, err := s.at.Entries(ctx, preview)
	if err != nil {
		return err
	}
	for _, e := range now.List {
		body, err := s.at.BodyOf(ctx, preview, e.Body())
		if err != nil {
			return err
		}
		at := gitlayout.Place{Preview: preview, Key: e.Key}
		if body.Path != "" && body.Blob.IsZero() && a.open.missing[at] == nil {
			f := gitlayout.Faultf(FaultBodyMissing, "the entry of %s names %s, which the commit lacks", e, body.Path)
			a.open.missing.add(at, a.report(s.at, body.Path, f), openFault{entry: e})
		}
	}
	return nil
}
