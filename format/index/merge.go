package index

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/efgit/efgit/format"
)

// The reasons for which a merge is refused before it makes a body.
const (
	OlderCut = "older-cut"
	Held     = "held"
)

// Merge sets the offer's entries in ix, and returns the files that site lacks. It writes nothing.
// No other entry changes. Unless the rules allow it, no entry moves to a lower
// cut, and none is replaced by a database that contradicts it.
func (ix *Index) Merge(ctx context.Context, offer Offer, site Site, rules Rules) (*Result, error) {
	m := newMerger(ix, site, rules)
	for _, o := range offer.Snapshots {
		if objection := m.objection(o); objection != nil && !o.Optional {
			return nil, objection
		}
	}
	idle, err := m.idle(ctx, offer)
	if err != nil {
		return nil, err
	}
	if idle {
		return m.skip(offer), nil
	}
	if err := m.mergeAll(ctx, offer); err != nil {
		return nil, err
	}
	if offer.Page != nil {
		m.result.Page, err = offer.Page.Files(ctx, site, m.result)
		if err != nil {
			return nil, err
		}
	}
	if m.result.IndexChanged || len(m.result.Bodies)+len(m.result.Page) > 0 {
		m.result.Outcome = Published
	}
	return m.result, nil
}

type merger struct {
	ix     *Index
	site   Site
	rules  Rules
	ledger Ledger
	result *Result
	added  map[string]bool // the paths of result.Bodies
}

func newMerger(ix *Index, site Site, rules Rules) *merger {
	m := &merger{ix: ix, site: site, rules: rules, ledger: rules.Ledger, added: map[string]bool{}}
	m.result = &Result{Outcome: Unchanged, Merged: ix}
	if m.ledger == nil {
		m.ledger = noLedger{}
	}
	if rules.Correct {
		m.rules.SkipIdle, m.rules.SeedEvery = 0, 0
	}
	return m
}

func (m *merger) mergeAll(ctx context.Context, offer Offer) error {
	for _, file := range offer.Kept {
		if err := m.keep(ctx, file); err != nil {
			return err
		}
	}
	for _, o := range offer.Snapshots {
		merged, err := m.mergeSnapshot(ctx, o)
		if err != nil {
			return err
		}
		m.result.Snapshots = append(m.result.Snapshots, merged)
	}
	for _, o := range offer.Seeds {
		merged, err := m.mergeSeed(ctx, o)
		if err != nil {
			return err
		}
		m.result.Seeds = append(m.result.Seeds, merged)
	}
	for _, bundle := range offer.Bundles {
		placed, err := m.place(ctx, bundle)
		if err != nil {
			return err
		}
		m.result.Bundles = append(m.result.Bundles, placed)
	}
	return nil
}

// keep adds a superseded body at the path that it has, unless it is withdrawn.
func (m *merger) keep(ctx context.Context, file File) error {
	present, err := m.site.Has(ctx, file.Path)
	if err != nil || present {
		return err
	}
	_, contentHash, _ := ParseName(file.Path)
	withdrawn, err := m.ledger.IsWithdrawn(ctx, "", 0, contentHash)
	if err != nil {
		return err
	}
	if withdrawn {
		m.warn(Withdrawn, "%s is left out, since it was withdrawn", file.Path)
	} else {
		m.add(file)
	}
	return nil
}

// compare asks a witness about the entry that an offer would replace, and reports whether they agree.
// An entry that cannot be compared gives a warning. So does a contradiction, if the rules say to correct it.
func compare[E any](ctx context.Context, m *merger, what string, witness Witness[E], claim Claim[E]) (bool, error) {
	if witness == nil {
		m.warn(NotCompared, "%s was not compared: this run has no database", what)
		return false, nil
	}
	err := witness.Compare(ctx, m.site, claim)
	reason := format.Reason(err)
	if reason == NotCompared || reason == Contradicts && m.rules.Correct {
		m.warn(reason, "%s", strings.ReplaceAll(format.Explain(err).Problem, "\n  ", " "))
		return false, nil
	}
	return err == nil, err
}

func (m *merger) warn(reason, message string, args ...any) {
	warning := format.Warning{Reason: reason, Message: fmt.Sprintf(message, args...)}
	m.result.Warnings = append(m.result.Warnings, warning)
}

// place finds where a body is or goes, and adds it if the site lacks it.
func (m *merger) place(ctx context.Context, body File) (Placed, error) {
	if m.added[body.Path] { // it is kept beside the index, and need not be stored twice
		return Placed{Path: body.Path, Size: body.Size}, nil
	}
	path, present, err := m.site.Locate(ctx, body.Path)
	if err == nil && !present {
		body.Path = path
		m.add(body)
	}
	return Placed{Path: path, Size: body.Size, Existed: present}, err
}

func (m *merger) add(file File) {
	if !m.added[file.Path] {
		m.added[file.Path] = true
		m.result.Bodies = append(m.result.Bodies, file)
	}
}

// younger is false for a time in the future, so that one run with a wrong clock cannot stop the later ones.
func (m *merger) younger(saved time.Time, age time.Duration) bool {
	return !saved.After(m.rules.Now) && m.rules.Now.Sub(saved) < age
}

func (m Merged[E]) leftOut(why string) Merged[E] {
	m.Outcome, m.Why = LeftOut, why
	return m
}
