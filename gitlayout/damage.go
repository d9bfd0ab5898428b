package gitlayout

import (
	"context"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/internal/tool/gittree"
)

// Damaged means that another tool has removed or changed efgit's files, or has forced or deleted the branch. Run
// `efgit restore`.
const Damaged = "damaged"

// CheckUndamaged compares production with what efgit's last production commit left, and refuses as
// [Damaged] if something in use has gone. Every write but restore passes it first, so that commit is itself sound.
// On a branch that only efgit writes, it fetches nothing.
func (t *Tip) CheckUndamaged(ctx context.Context) error {
	if err := t.CheckKeeper(ctx); err != nil {
		return err
	}
	last, err := t.LastOwn(ctx)
	if err != nil || last == nil || last == t {
		return err
	}
	f, err := t.damageSince(ctx, last)
	if err != nil || f.Reason == "" {
		return err
	}
	return format.Refuse(Damaged,
		"another tool has changed the publication since efgit's commit %s: %s", format.Short(last.Commit()), f.Problem).
		Suggest("Run `%s`, which leaves the other tool's files alone.", t.Branch.Command("restore")).
		With("lastGoodCommit", last.Commit()).
		With("tip", t.Commit())
}

// LastOwn returns efgit's last production commit, or nil. If only commits of
// efgit's follow it, they have left production alone, and it returns the tip itself.
func (t *Tip) LastOwn(ctx context.Context) (*Tip, error) {
	const expected = 16 // it is usually the tip, or just behind a few previews
	foreignFollows := false
	for c, err := range t.Git.History(ctx, expected) {
		if err != nil {
			return nil, err
		}
		e, at := EventOf(c), t.Branch.TipOf(c)
		ours := !e.Foreign
		if ours && e.Action != ActionCompact {
			if e.Prefix != t.Branch.Layout.Home || e.Preview != "" {
				continue
			}
			// An amended commit keeps efgit's message, which then gives another index than the commit has.
			blob, err := at.Git.Blob(ctx, t.Branch.Layout.Index(""))
			if err != nil {
				return nil, err
			}
			ours = gittree.Text(blob) == e.Index
		}
		switch {
		case ours && foreignFollows:
			return at, nil
		case ours:
			return t, nil
		}
		foreignFollows = true
	}
	return nil, nil
}

// damageSince returns the first thing in use that last had and the tip has lost.
func (t *Tip) damageSince(ctx context.Context, last *Tip) (Fault, error) {
	before, err := last.State(ctx, "")
	if err != nil {
		return Fault{}, err
	}
	now, err := t.Entries(ctx, "")
	if err != nil {
		return Fault{}, err
	}
	for _, e := range now.List {
		withdrawn, err := before.IsWithdrawn(e.Revision())
		if err != nil || withdrawn && !before.Line(e.Key).Entry.Exists() {
			return Faultf(FaultEntryWithdrawn, "%s names %s again, which is withdrawn", e, e.Body()), err
		}
	}
	var needed []string
	for _, old := range before.Entries() {
		if f, err := t.EntryFault(ctx, "", old, before); err != nil || f.Reason != "" {
			return f, err
		}
		entry := now.ByKey[old.Key]
		if before.Line(old.Key).Hold != nil && !entry.Same(old) {
			return Faultf(FaultEntryAltered, "%s was moved although it is held", old), nil
		}
		file, _ := t.Branch.Layout.Resolve("", entry.Body())
		needed = append(needed, file)
	}
	if f, err := t.LedgerFault(ctx, last, ""); err != nil || f.Reason != "" {
		return f, err
	}
	kept, err := last.Kept(ctx, "", before, t)
	if err != nil {
		return Fault{}, err
	}
	for _, file := range kept {
		needed = append(needed, file.Path)
	}
	for _, file := range needed {
		if f, err := t.bodyFault(ctx, last, file); err != nil || f.Reason != "" {
			return f, err
		}
	}
	return Fault{}, nil
}

// bodyFault says what befell a body since an earlier commit.
func (t *Tip) bodyFault(ctx context.Context, earlier *Tip, file string) (Fault, error) {
	old, now, err := t.Git.ChangedBlobs(ctx, earlier.Git, file)
	switch {
	case err != nil || old.IsZero():
		return Fault{}, err
	case now.IsZero():
		return Faultf(FaultBodyRemoved, "%s is gone", file), nil
	}
	sound, err := t.Branch.HashesToName(ctx, gittree.File{Path: file, Blob: now})
	if err != nil || sound {
		return Fault{}, err
	}
	return Faultf(FaultBodyCorrupt, "%s no longer hashes to its name", file), nil
}

// Losses are what other tools have taken from one publication, and where its history still has each.
type Losses struct {
	Files   map[string]plumbing.Hash   // by path
	Entries map[string]map[string]*Tip // by preview, and then by generation or stream
	Ledgers map[string]*Tip            // by preview
}
