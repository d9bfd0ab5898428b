package audit

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/publication"
)

// A subject is what a fault is about, and so what a later commit can make good.
type subject struct {
	kind    kind
	preview string
	name    string // a file's path, or an entry's generation or stream
}

type kind int

const (
	lostFile    kind = iota // a body or a summary was removed or changed
	corruptBody             // a body does not hash to its name
	lostLedger
	lostEntry   // an entry was dropped, lowered or altered
	missingBody // an entry names a body that is not there
)

// An openFault is all that has been found wrong with one subject, and what that was before.
type openFault struct {
	findings []*Finding
	good     *gitlayout.Tip // the last commit in which it was right
	blob     plumbing.Hash  // of the file
	entry    index.Entry
}

// Losses returns what other tools have taken away, and no later commit has put back.
func Losses(ctx context.Context, tip *gitlayout.Tip) (gitlayout.Losses, error) {
	lost := gitlayout.Losses{
		Files:   map[string]plumbing.Hash{},
		Entries: map[string]map[string]*gitlayout.Tip{},
		Ledgers: map[string]*gitlayout.Tip{},
	}
	a, err := run(ctx, tip, Options{})
	if err != nil {
		return lost, err
	}
	for of, open := range a.open {
		switch of.kind {
		case lostFile:
			lost.Files[of.name] = open.blob
		case lostLedger:
			lost.Ledgers[of.preview] = open.good
		case lostEntry:
			if lost.Entries[of.preview] == nil {
				lost.Entries[of.preview] = map[string]*gitlayout.Tip{}
			}
			lost.Entries[of.preview][of.name] = open.good
		}
	}
	return lost, nil
}

// fault reports a fault, unless it is the zero one. If its subject has one already, that has the state to go back to.
func (s *step) fault(of subject, file string, f gitlayout.Fault, before openFault) {
	if f.Reason == "" {
		return
	}
	if s.open[of] == nil {
		s.open[of] = new(before)
	}
	s.open[of].findings = append(s.open[of].findings, s.report(s.at, file, f))
}

func (s *step) repair(of subject) {
	if open := s.open[of]; open != nil {
		for _, finding := range open.findings {
			finding.RepairedBy = s.at.Commit()
		}
		delete(s.open, of)
	}
}

// noteRepairs closes the faults in entries that the commit has made good, and all those of a preview that it removes.
func (s *step) noteRepairs(ctx context.Context) (err error) {
	// An entry that efgit set on the operator's word is a repair, however low it is.
	if s.own && !isRoutine(s.event) {
		for _, f := range s.event.Entries {
			s.repair(subject{lostEntry, s.event.Preview, f.Key()})
		}
	}
	if len(s.diff) == 0 {
		return nil
	}
	removesPreview := s.own && s.event.RemovesPreview()
	for of, open := range s.open {
		isRepaired := false
		switch {
		case removesPreview && of.preview == s.event.Preview:
			isRepaired = true
		case of.kind == lostEntry:
			var f gitlayout.Fault
			f, err = s.entryFault(ctx, of.preview, open.entry)
			isRepaired = f.Reason == ""
		case of.kind == missingBody:
			isRepaired, err = s.hasBodyAgain(ctx, of.preview, open.entry)
		}
		if err != nil {
			return err
		}
		if isRepaired {
			s.repair(of)
		}
	}
	return nil
}

// hasBodyAgain reports whether an entry's body is back, or one that has its body has replaced the entry.
func (s *step) hasBodyAgain(ctx context.Context, preview string, old index.Entry) (bool, error) {
	now, err := s.at.Entries(ctx, preview)
	if err != nil {
		return false, err
	}
	for _, e := range []index.Entry{now.ByKey[old.Key], old} {
		if body, err := s.at.BodyOf(ctx, preview, e.Body()); err != nil || !body.Blob.IsZero() {
			return true, err
		}
	}
	return false, nil
}

// productionAt returns production's state at a commit, even if another tool has damaged its ledger.
func (a *auditor) productionAt(ctx context.Context, at *gitlayout.Tip) (publication.State, error) {
	if open := a.open[subject{kind: lostLedger}]; open != nil {
		at = open.good
	}
	return at.State(ctx, "")
}

// excuseWithdrawn drops the open faults of withdrawn entries, and of withdrawn bodies that
// no index names and no pin keeps. Nobody needs those, and a restore will not bring them back.
func (a *auditor) excuseWithdrawn(ctx context.Context, tip *gitlayout.Tip) error {
	if len(a.open) == 0 {
		return nil
	}
	production, err := a.productionAt(ctx, tip)
	if err != nil {
		return err
	}
	unneeded, err := production.WithdrawnHashes()
	if err != nil {
		return err
	}
	a.excuse(unneeded, lostEntry)

	for contentHash := range production.Pins() {
		delete(unneeded, contentHash)
	}
	folders, err := tip.Folders(ctx)
	if err != nil {
		return err
	}
	for _, preview := range folders {
		in, err := tip.Entries(ctx, preview)
		if err != nil {
			return err
		}
		for _, e := range in.List {
			// A restore replaces an entry that is lost.
			if a.open[subject{lostEntry, preview, e.Key}] == nil && namesProductionsBody(preview, e) {
				delete(unneeded, e.ContentHash())
			}
		}
	}
	a.excuse(unneeded, missingBody, lostFile, corruptBody)
	return nil
}

// excuse drops the open faults of some kinds that are about some of production's bodies.
// Production withdraws only its own files: a preview may have the same bytes for itself.
func (a *auditor) excuse(contentHashes map[string]bool, kinds ...kind) {
	excused := map[*Finding]bool{}
	for of, open := range a.open {
		body := cmp.Or(open.entry.ContentHash(), index.HashOf(of.name))
		if contentHashes[body] && slices.Contains(kinds, of.kind) && namesProductionsBody(of.preview, open.entry) {
			for _, finding := range open.findings {
				excused[finding] = true
			}
			delete(a.open, of)
		}
	}
	a.Findings = slices.DeleteFunc(a.Findings, func(finding *Finding) bool { return excused[finding] })
}

func namesProductionsBody(preview string, e index.Entry) bool {
	return preview == "" || strings.HasPrefix(e.Body(), publication.ToProduction)
}
