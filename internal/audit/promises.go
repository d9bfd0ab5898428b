package audit

import (
	"context"

	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/layout"
	"github.com/efgit/efgit/internal/tool/gittree"
)

// checkFile checks that a body or a summary was not removed or changed, unless efgit did that on purpose.
func (s *step) checkFile(ctx context.Context, d gittree.Difference) error {
	role, preview := s.Layout.RoleOf(d.Path)
	if role != layout.RoleBody && role != layout.RoleSummary {
		return nil
	}
	file, content := subject{lostFile, preview, d.Path}, subject{corruptBody, preview, d.Path}
	isBody, removed := role == layout.RoleBody, d.New.IsZero()
	declared := s.own && isBody && !removed // true trailers list each body that the commit writes
	var f gitlayout.Fault
	switch open := s.open[file]; {
	case open != nil && (d.New == open.blob || declared):
		s.repair(file)
	case d.Old.IsZero():
		// It is new.
	case declared && !isRoutine(s.purpose):
		// It replaces a copy that was not sound.
	case removed && (s.own || s.retired[d.Path]):
		s.retired[d.Path] = true
	case !isBody:
		f = gitlayout.Faultf(gitlayout.FaultFileChanged, "%s was changed or removed", d.Path)
	case removed:
		f = gitlayout.Faultf(gitlayout.FaultBodyRemoved, "%s was removed, and not by `efgit prune`", d.Path)
	default:
		f = gitlayout.Faultf(FaultBodyChanged, "%s was given other bytes", d.Path)
	}
	s.fault(file, d.Path, f, openFault{blob: d.Old})
	s.repair(content)
	if removed {
		return nil
	}
	delete(s.retired, d.Path)
	if !isBody || !s.readBodies {
		return nil
	}
	return s.checkContent(ctx, content, gittree.File{Path: d.Path, Blob: d.New})
}

func (s *step) checkContent(ctx context.Context, content subject, body gittree.File) error {
	sound, err := s.HashesToName(ctx, body)
	if err != nil || sound {
		return err
	}
	f := gitlayout.Faultf(gitlayout.FaultBodyCorrupt, "%s does not hash to its name", body.Path)
	s.fault(content, body.Path, f, openFault{})
	return nil
}

// checkLedger checks that another tool's commit left the operator's decisions as they were.
func (s *step) checkLedger(ctx context.Context, preview string) error {
	ledger := subject{kind: lostLedger, preview: preview}
	if s.own {
		s.repair(ledger)
		s.ledgerWriter[preview] = s.at
		return nil
	}
	good := s.parent
	if open := s.open[ledger]; open != nil {
		good = open.good
	} else if s.isMerge && s.ledgerWriter[preview] != nil {
		good = s.ledgerWriter[preview] // one of the parents may simply be behind
	}
	f, err := s.at.LedgerFault(ctx, good, preview)
	if err != nil {
		return err
	}
	if f.Reason == "" {
		s.repair(ledger)
	}
	s.fault(ledger, s.Layout.Ledger(preview), f, openFault{good: good})
	return nil
}

func (s *step) checkIndexes(ctx context.Context) (err error) {
	folders := s.foldersOf(layout.RoleIndex)
	for _, preview := range folders {
		if err := s.checkEntries(ctx, preview); err != nil {
			return err
		}
	}
	// Any index may have named a body that is gone.
	if _, removed := s.changedBodies(); len(removed) > 0 {
		folders, err = s.at.Folders(ctx)
		if err != nil {
			return err
		}
	}
	for _, preview := range folders {
		if err := s.checkNamed(ctx, preview); err != nil {
			return err
		}
	}
	return nil
}

// checkEntries checks that another tool's commit took no entry away. The trailers of efgit's own have been checked.
func (s *step) checkEntries(ctx context.Context, preview string) error {
	if s.own {
		return nil
	}
	before, now, err := s.indexes(ctx, preview)
	if err != nil {
		return err
	}
	for _, old := range before.List {
		entry := subject{lostEntry, preview, old.Key}
		// Going back from an altered entry to the good one is the repair.
		open := s.open[entry]
		if open != nil && gitlayout.Undated(now.ByKey[old.Key]) == gitlayout.Undated(open.entry) {
			continue
		}
		f, err := s.entryFault(ctx, preview, old)
		if err != nil {
			return err
		}
		s.fault(entry, s.Layout.Index(preview), f, openFault{good: s.parent, entry: old})
	}
	return nil
}

func (s *step) indexes(ctx context.Context, preview string) (before, now gitlayout.Entries, err error) {
	before, err = s.parent.Entries(ctx, preview)
	if err != nil {
		return before, now, err
	}
	now, err = s.at.Entries(ctx, preview)
	return before, now, err
}

func (s *step) entryFault(ctx context.Context, preview string, old index.Entry) (gitlayout.Fault, error) {
	production, err := s.production()
	if err != nil {
		return gitlayout.Fault{}, err
	}
	return s.at.EntryFault(ctx, preview, old, production)
}

// checkNamed checks that an index names only bodies that the commit has.
func (s *step) checkNamed(ctx context.Context, preview string) error {
	now, err := s.at.Entries(ctx, preview)
	if err != nil {
		return err
	}
	for _, e := range now.List {
		body, err := s.at.BodyOf(ctx, preview, e.Body())
		if err != nil {
			return err
		}
		entry := subject{missingBody, preview, e.Key}
		if body.Path != "" && body.Blob.IsZero() && s.open[entry] == nil {
			f := gitlayout.Faultf(FaultBodyMissing, "the entry of %s names %s, which the commit lacks", e, body.Path)
			s.fault(entry, body.Path, f, openFault{entry: e})
		}
	}
	return nil
}
