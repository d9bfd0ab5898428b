package audit

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/publication"
)

// unrepaired are the faults that no commit has made good so far. At the tip, they are a restore's work.
type unrepaired struct {
	files   openFaults[string]          // bodies and summaries that were removed or changed, by path
	corrupt openFaults[string]          // bodies that do not hash to their names, by path
	ledgers openFaults[string]          // by preview
	entries openFaults[gitlayout.Place] // that were dropped, lowered or altered
	missing openFaults[gitlayout.Place] // entries whose body is not there
}

func newUnrepaired() unrepaired {
	return unrepaired{
		files: openFaults[string]{}, corrupt: openFaults[string]{}, ledgers: openFaults[string]{},
		entries: openFaults[gitlayout.Place]{}, missing: openFaults[gitlayout.Place]{},
	}
}

// An openFault is all that has been found wrong with one file or entry, and what that was before.
type openFault struct {
	findings []*Finding
	good     *gitlayout.Tip // the last commit in which it was right
	blob     plumbing.Hash  // of the file
	entry    index.Entry
}

type openFaults[K comparable] map[K]*openFault

// add notes a finding. If there is one under that key already, its earlier state is the one to go back to.
func (open openFaults[K]) add(key K, finding *Finding, before openFault) {
	if open[key] == nil {
		open[key] = &before
	}
	open[key].findings = append(open[key].findings, finding)
}

func (open openFaults[K]) repair(key K, by *gitlayout.Tip) {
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
	if s.own && s.event.RemovesPreview() {
		a.forgetPreview(s.event.Preview, s.at)
	}
	for at, open := range a.open.missing {
		now, err := s.at.Entries(ctx, at.Preview)
		if err != nil {
			return err
		}
		// Either the entry has been replaced, or its body is back.
		for _, e := range []index.Entry{now.ByKey[at.Key], open.entry} {
			body, err := s.at.BodyOf(ctx, at.Preview, e.Body())
			if err != nil {
				return err
			}
			if !body.Blob.IsZero() {
				a.open.missing.repair(at, s.at)
			}
		}
	}
	// An entry that efgit set on the operator's word is a repair, however low it is.
	if s.own && !isRoutine(s.event) {
		for _, f := range s.event.Entries {
			a.open.entries.repair(gitlayout.Place{Preview: s.event.Preview, Key: f.Key()}, s.at)
		}
	}
	if len(a.open.entries) == 0 {
		return nil
	}
	production, err := a.productionAt(ctx, s.at)
	if err != nil {
		return err
	}
	for at, open := range a.open.entries {
		f, err := s.at.EntryFault(ctx, at.Preview, open.entry, production)
		if err != nil {
			return err
		}
		if f.Reason == "" {
			a.open.entries.repair(at, s.at)
		}
	}
	return nil
}

// forgetPreview closes what was open in a preview that has been removed on purpose.
func (a *auditor) forgetPreview(preview string, by *gitlayout.Tip) {
	a.open.ledgers.repair(preview, by)
	for _, open := range []openFaults[gitlayout.Place]{a.open.entries, a.open.missing} {
		for at := range open {
			if at.Preview == preview {
				open.repair(at, by)
			}
		}
	}
	for file := range a.open.files {
		if _, owner := a.Layout.RoleOf(file); owner == preview {
			a.open.files.repair(file, by)
		}
	}
}

// productionAt returns production's state at a commit, even if another tool has damaged its ledger.
func (a *auditor) productionAt(ctx context.Context, at *gitlayout.Tip) (publication.State, error) {
	if open := a.open.ledgers[""]; open != nil {
		at = open.good
	}
	return at.State(ctx, "")
}

// excuseWithdrawn drops the open faults of withdrawn entries, and of withdrawn bodies that
// no index names and no pin keeps. Nobody needs those, and a restore will not bring them back.
// Production withdraws only its own files: a preview may have the same bytes for itself.
func (a *auditor) excuseWithdrawn(ctx context.Context, tip *gitlayout.Tip) error {
	if len(a.findings) == 0 {
		return nil
	}
	production, err := a.productionAt(ctx, tip)
	if err != nil {
		return err
	}
	excused := map[*Finding]bool{}
	var needed map[string]bool
	excuse := func(open *openFault, contentHash string) bool {
		withdrawn, readErr := production.IsWithdrawn(index.Revision{ContentHash: contentHash})
		err = cmp.Or(err, readErr)
		for _, finding := range open.findings {
			excused[finding] = withdrawn && !needed[contentHash]
		}
		return withdrawn && !needed[contentHash]
	}
	excuseEntry := func(at gitlayout.Place, open *openFault) bool {
		return namesProductionsBody(at.Preview, open.entry) && excuse(open, open.entry.ContentHash())
	}
	excuseFile := func(file string, open *openFault) bool {
		_, preview := a.Layout.RoleOf(file)
		return preview == "" && excuse(open, index.HashOf(file))
	}

	maps.DeleteFunc(a.open.entries, excuseEntry)
	if err != nil {
		return err
	}
	needed, err = a.needed(ctx, tip, production)
	maps.DeleteFunc(a.open.missing, excuseEntry)
	maps.DeleteFunc(a.open.files, excuseFile)
	maps.DeleteFunc(a.open.corrupt, excuseFile)
	a.findings = slices.DeleteFunc(a.findings, func(finding *Finding) bool { return excused[finding] })
	return err
}

func namesProductionsBody(preview string, e index.Entry) bool {
	return preview == "" || strings.HasPrefix(e.Body(), publication.ToProduction)
}

// needed returns the content hash of every pin, and of each body of production's that an entry names
// which is not to be replaced.
func (a *auditor) needed(
	ctx context.Context,
	tip *gitlayout.Tip,
	production publication.State,
) (map[string]bool, error) {
	folders, err := tip.Folders(ctx)
	if err != nil {
		return nil, err
	}
	needed := map[string]bool{}
	for contentHash := range production.Pins() {
		needed[contentHash] = true
	}
	for _, preview := range folders {
		in, err := tip.Entries(ctx, preview)
		if err != nil {
			return nil, err
		}
		for _, e := range in.List {
			isLost := a.open.entries[gitlayout.Place{Preview: preview, Key: e.Key}] != nil
			if !isLost && namesProductionsBody(preview, e) {
				needed[e.ContentHash()] = true
			}
		}
	}
	return needed, nil
}
