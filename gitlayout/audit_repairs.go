package gitlayout

import (
	"context"
	"maps"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
)

// unrepaired are the faults that no commit has made good so far. At the tip, they are a restore's work.
type unrepaired struct {
	files   openFaults[string]      // bodies and summaries that were removed or changed, by path
	corrupt openFaults[string]      // bodies that do not hash to their names, by path
	ledgers openFaults[string]      // by preview
	entries openFaults[previewSlot] // that were dropped, lowered or altered
	missing openFaults[previewSlot] // entries whose body is not there
}

func newUnrepaired() unrepaired {
	return unrepaired{
		files: openFaults[string]{}, corrupt: openFaults[string]{}, ledgers: openFaults[string]{},
		entries: openFaults[previewSlot]{}, missing: openFaults[previewSlot]{},
	}
}

// An openFault is all that has been found wrong with one file or entry, and what that was before.
type openFault struct {
	findings []*Finding
	good     *Tip          // the last commit in which it was right
	blob     plumbing.Hash // of the file
	entry    entry
}

type openFaults[K comparable] map[K]*openFault

// add notes a finding. If there is one under that key already, its earlier state is the one to go back to.
func (open openFaults[K]) add(key K, finding *Finding, before openFault) {
	if open[key] == nil {
		open[key] = &before
	}
	open[key].findings = append(open[key].findings, finding)
}

func (open openFaults[K]) repair(key K, by *Tip) {
	if open[key] == nil {
		return
	}
	for _, finding := range open[key].findings {
		finding.RepairedBy = by.Commit()
	}
	delete(open, key)
}

// noteRepairs closes the faults in entries that a commit has made good.
func (a *auditor) noteRepairs(ctx context.Context, s *step) error {
	if s.own && s.event.removesPreview() {
		a.forgetPreview(s.event.Preview, s.at)
	}
	for at, open := range a.open.missing {
		now, err := s.at.entries(ctx, at.preview)
		if err != nil {
			return err
		}
		// Either the entry has been replaced, or its body is back.
		for _, e := range []entry{now.bySlot[at.slot], open.entry} {
			body, err := s.at.bodyOf(ctx, at.preview, e)
			if err != nil {
				return err
			}
			if !body.blob.IsZero() {
				a.open.missing.repair(at, s.at)
			}
		}
	}
	withdrawn := a.withdrawnAt(s.at)
	for at, open := range a.open.entries {
		f, err := s.at.entryFault(ctx, at.preview, open.entry, withdrawn)
		if err != nil {
			return err
		}
		if f.reason == "" || s.choosesEntry(at) {
			a.open.entries.repair(at, s.at)
		}
	}
	return nil
}

// choosesEntry reports whether the commit set an entry on the operator's word, however low that entry is.
func (s *step) choosesEntry(at previewSlot) bool {
	explicit := s.event.overrules() || s.event.Action == ActionRestore
	sets := slices.ContainsFunc(s.event.Entries, func(f entryFact) bool { return f.slot() == at.slot })
	return s.own && explicit && s.event.Preview == at.preview && sets
}

// forgetPreview closes what was open in a preview that has been removed on purpose.
func (a *auditor) forgetPreview(preview string, by *Tip) {
	a.open.ledgers.repair(preview, by)
	for _, open := range []openFaults[previewSlot]{a.open.entries, a.open.missing} {
		for at := range open {
			if at.preview == preview {
				open.repair(at, by)
			}
		}
	}
	for file := range a.open.files {
		if _, owner := a.b.layout.RoleOf(file); owner == preview {
			a.open.files.repair(file, by)
		}
	}
}

// withdrawnAt returns what is withdrawn at a commit, even if another tool has damaged its ledger.
func (a *auditor) withdrawnAt(at *Tip) *withdrawnSet {
	if open := a.open.ledgers[""]; open != nil {
		at = open.good
	}
	return at.withdrawnSet()
}

// excuseWithdrawn drops the open faults of withdrawn entries, and of withdrawn bodies that
// no index names. Nobody needs those, and a restore will not bring them back.
func (a *auditor) excuseWithdrawn(ctx context.Context, tip *Tip) error {
	if len(a.findings) == 0 {
		return nil
	}
	withdrawn, err := a.withdrawnAt(tip).all(ctx)
	if err != nil || len(withdrawn) == 0 {
		return err
	}
	excused := map[*Finding]bool{}
	excuse := func(open *openFault, when bool) bool {
		for _, finding := range open.findings {
			excused[finding] = when
		}
		return when
	}
	maps.DeleteFunc(a.open.entries, func(_ previewSlot, open *openFault) bool {
		return excuse(open, withdrawn[open.entry.contentHash()])
	})
	named, err := tip.namedBut(ctx, func(at previewSlot) bool { return a.open.entries[at] != nil })
	if err != nil {
		return err
	}
	unwanted := func(contentHash string) bool { return withdrawn[contentHash] && !named[contentHash] }
	maps.DeleteFunc(a.open.missing, func(_ previewSlot, open *openFault) bool {
		return excuse(open, unwanted(open.entry.contentHash()))
	})
	for _, files := range []openFaults[string]{a.open.files, a.open.corrupt} {
		maps.DeleteFunc(files, func(file string, open *openFault) bool { return excuse(open, unwanted(hashOf(file))) })
	}
	a.findings = slices.DeleteFunc(a.findings, func(finding *Finding) bool { return excused[finding] })
	return nil
}

// namedBut returns the content hash of every entry in every index, but for those that are to be replaced.
func (t *Tip) namedBut(ctx context.Context, replaced func(previewSlot) bool) (map[string]bool, error) {
	previews, err := t.productionAndPreviews(ctx)
	if err != nil {
		return nil, err
	}
	named := map[string]bool{}
	for _, preview := range previews {
		in, err := t.entries(ctx, preview)
		if err != nil {
			return nil, err
		}
		for _, e := range in.list {
			if !replaced(previewSlot{preview, e.slot}) {
				named[e.contentHash()] = true
			}
		}
	}
	return named, nil
}
