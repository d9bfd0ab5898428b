// Package merge puts an offer before the rules of package publication, for a directory and a branch alike.
// It makes the bodies that the rules ask for, and finds which files the site lacks. It writes nothing.
package merge

import (
	"context"
	"fmt"
	"slices"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/ledger"
	"github.com/efgit/efgit/internal/publication"
	"github.com/efgit/efgit/verify"
)

// EmptyState means that a generation's first snapshot has no rows.
const EmptyState = "empty-state"

// A Merge is one offer on its way into one site.
type Merge struct {
	Offer index.Offer
	Rules index.Rules
	Site  index.Site
	// Act has the clocks, the mirrors and the past. Its AllowOlder is that of Rules.
	Act publication.Act
	// Mirrors have the bodies of entries that the site lacks, for comparing.
	Mirrors []index.Source
	Limits  format.Limits
	// IsPreview lets every push act as a correction, which may still be skipped as idle.
	IsPreview bool
	// Copied says that the entries come from a directory or a site, even if Offer.From is nil.
	Copied bool
}

type merger struct {
	Merge
	ctx    context.Context // for the functions that the rules call
	before publication.State
	source publication.State // of Offer.From
	made   map[string]made   // by generation or stream
	added  map[string]bool   // the paths of result.Bodies
	kept   map[string]bool   // the paths of Offer.Kept
	result *index.Result
}

// Into returns the state with the offer in it, and the files that must be written before the index is.
func (m Merge) Into(ctx context.Context, before publication.State) (publication.State, *index.Result, error) {
	m.Act.AllowOlder, m.Copied = m.Rules.AllowOlder, m.Copied || m.Offer.From != nil
	if m.Rules.Correct {
		m.Rules.SkipIdle, m.Rules.SeedEvery = 0, 0
	}
	r := &merger{Merge: m, ctx: ctx, before: before, made: map[string]made{}, added: map[string]bool{}}
	r.result = &index.Result{Outcome: index.Unchanged}
	after, err := r.run()
	return after, r.result, err
}

func (m *merger) run() (publication.State, error) {
	state, err := m.adoptMissing()
	if err != nil {
		return state, err
	}
	snapshots, err := m.snapshotCandidates()
	if err != nil {
		return state, err
	}
	state, decisions, err := m.decide(state, snapshots)
	if err != nil {
		return state, err
	}
	m.reportSnapshots(state, decisions)

	wasMerged := func(d publication.Decision) bool { return d.Outcome != index.Skipped }
	if len(decisions) > 0 && !slices.ContainsFunc(decisions, wasMerged) {
		m.result.Outcome = index.Skipped
		m.reportSeeds(state, slices.Repeat(decisions[:1], len(m.Offer.Seeds)))
		return state, nil
	}

	seeds, err := m.seedCandidates()
	if err != nil {
		return state, err
	}
	state, decisions, err = m.decide(state, seeds)
	if err != nil {
		return state, err
	}
	m.reportSeeds(state, decisions)
	return state, m.addFiles(state)
}

// adoptMissing lets a site that is copied to a new place keep its holds, withdrawals and epochs.
func (m *merger) adoptMissing() (publication.State, error) {
	if m.Offer.From == nil {
		return m.before, nil
	}
	ix, err := verify.ReadIndex(m.ctx, m.Offer.From, m.Limits)
	if err != nil {
		return m.before, err
	}
	l, err := ledger.Load(m.ctx, m.Offer.From, m.Limits)
	if err != nil || l.Layout == 0 {
		return m.before, err
	}
	m.source = l.State(m.ctx, ix.Entries())
	return m.before.AdoptMissing(m.source)
}

func (m *merger) decide(
	state publication.State, candidates []publication.Candidate,
) (publication.State, []publication.Decision, error) {
	if !m.Rules.Correct && !m.IsPreview {
		return state.Admit(m.Act, candidates...)
	}
	state, decisions, done, err := state.Correct(m.Act, candidates...)
	if err != nil {
		return state, nil, err
	}
	if earlier := m.result.Correction; earlier != nil {
		done.Released = earlier.Released
		done.Withdrawn = append(earlier.Withdrawn, done.Withdrawn...)
		done.NotCompared = append(earlier.NotCompared, done.NotCompared...)
	}
	m.result.Correction = done
	return state, decisions, nil
}

// addFiles adds the bodies of the entries that were taken, and the rest of the offer.
func (m *merger) addFiles(state publication.State) error {
	for _, file := range m.Offer.Kept {
		if err := m.keep(state, file); err != nil {
			return err
		}
	}
	for _, key := range m.Offer.Keys() {
		body, entry := m.made[key], state.Line(key).Entry
		if entry.Exists() && body.entry.Body() == entry.Body() && body.entry.ContentHash() == entry.ContentHash() {
			m.add(body.file, body.placed)
			m.result.Made = append(m.result.Made, body.entry)
		}
	}
	for _, bundle := range m.Offer.Bundles {
		placed, err := m.place(bundle)
		if err != nil {
			return err
		}
		m.add(bundle, placed)
		m.result.Bundles = append(m.result.Bundles, placed)
	}
	if m.Offer.Page != nil {
		page, err := m.Offer.Page.Files(m.ctx, m.Site, m.result)
		if err != nil {
			return err
		}
		m.result.Page = page
	}
	if m.result.IndexChanged || len(m.result.Bodies)+len(m.result.Page) > 0 {
		m.result.Outcome = index.Published
	}
	return nil
}

// keep adds a superseded body at the path that it has, unless it is withdrawn.
func (m *merger) keep(state publication.State, file index.File) error {
	present, err := m.Site.Has(m.ctx, file.Path)
	if err != nil || present {
		return err
	}
	withdrawn, err := state.IsWithdrawn(index.Revision{ContentHash: index.HashOf(file.Path)})
	if withdrawn {
		m.warn(index.Withdrawn, "%s is left out, since it was withdrawn", file.Path)
	} else {
		m.add(file, index.Placed{Path: file.Path})
	}
	return err
}

// place finds where a body is, or goes.
func (m *merger) place(body index.File) (index.Placed, error) {
	path, present, err := m.Site.Locate(m.ctx, body.Path)
	// A body that is kept beside the index need not be stored twice.
	if !present && m.isKept(body.Path) {
		path = body.Path
	}
	return index.Placed{Path: path, Size: body.Size, Existed: present}, err
}

func (m *merger) isKept(path string) bool {
	if m.kept == nil {
		m.kept = map[string]bool{}
		for _, file := range m.Offer.Kept {
			m.kept[file.Path] = true
		}
	}
	return m.kept[path]
}

func (m *merger) add(file index.File, at index.Placed) {
	if !at.Existed && !m.added[at.Path] {
		m.added[at.Path] = true
		file.Path = at.Path
		m.result.Bodies = append(m.result.Bodies, file)
	}
}

func (m *merger) warn(reason, message string, args ...any) {
	warning := format.Warning{Reason: reason, Message: fmt.Sprintf(message, args...)}
	m.result.Warnings = append(m.result.Warnings, warning)
}
