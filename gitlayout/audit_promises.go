package gitlayout

import (
	"context"
	"slices"
)

// checkFile checks that a body or a summary was not removed or changed, unless efgit did that on purpose.
func (a *auditor) checkFile(ctx context.Context, s *step, d difference) error {
	isBody, removed := hashOf(d.path) != "", d.new.IsZero()
	declared := s.own && slices.ContainsFunc(s.event.Added, func(body Body) bool { return body.Path == d.path })
	open := a.open.files[d.path]
	var f fault
	switch {
	case open != nil && (d.new == open.blob || declared):
		a.open.files.repair(d.path, s.at)
	case d.old.IsZero():
		// It is new.
	case declared && (s.event.Action != ActionPublish || s.event.Corrected):
		// It replaces a copy that was not sound.
	case removed && (s.own || a.retired[d.path]):
		a.retired[d.path] = true
	case !isBody:
		f = fault{FaultFileChanged, d.path + " was changed or removed"}
	case removed:
		f = fault{FaultBodyRemoved, d.path + " was removed, and not by `efgit prune`"}
	default:
		f = fault{FaultBodyChanged, d.path + " was given other bytes"}
	}
	if f.reason != "" {
		a.open.files.add(d.path, a.report(s.at, d.path, f), openFault{blob: d.old})
	}
	a.open.corrupt.repair(d.path, s.at)
	if removed {
		return nil
	}
	delete(a.retired, d.path)
	if !isBody || !a.readBodies {
		return nil
	}
	sound, err := a.b.hashesToName(ctx, stored{d.path, d.new})
	if err == nil && !sound {
		f := fault{FaultBodyCorrupt, d.path + " does not hash to its name"}
		a.open.corrupt.add(d.path, a.report(s.at, d.path, f), openFault{})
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
	f, err := s.at.ledgerFault(ctx, good, preview)
	if err != nil {
		return err
	}
	if f.reason == "" {
		a.open.ledgers.repair(preview, s.at)
	} else {
		a.open.ledgers.add(preview, a.report(s.at, a.b.layout.Ledger(preview), f), openFault{good: good})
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
	withdrawn := a.withdrawnAt(s.at)
	for _, old := range before.list {
		at := previewSlot{preview, old.slot}
		// Going back from an altered entry to the good one is the repair.
		if open := a.open.entries[at]; open != nil && now.bySlot[old.slot].undated() == open.entry.undated() {
			continue
		}
		f, err := s.at.entryFault(ctx, preview, old, withdrawn)
		if err != nil {
			return err
		}
		if f.reason != "" {
			a.open.entries.add(at, a.report(s.at, a.b.layout.Index(preview), f), openFault{good: s.parent, entry: old})
		}
	}
	return nil
}

// checkNamed checks that an index names only bodies that the commit has.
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
		at := previewSlot{preview, e.slot}
		if body.path != "" && body.blob.IsZero() && a.open.missing[at] == nil {
			f := faultf(FaultBodyMissing, "the entry of %s names %s, which the commit lacks", e.slot, body.path)
			a.open.missing.add(at, a.report(s.at, body.path, f), openFault{entry: e})
		}
	}
	return nil
}
