package gitlayout

import (
	"context"
	"maps"
	"path"
	"slices"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/internal/layout"
	"github.com/efgit/efgit/internal/ledger"
)

// Damaged is the reason of a refusal to build on a branch where another tool has removed or changed our files.
const Damaged = "damaged"

// CheckUndamaged compares production with what efgit's last production commit left, and refuses as
// [Damaged] if something in use has gone. Every write but restore passes it first, so that commit is itself sound.
// On a branch that only efgit writes, it fetches nothing.
func (t *Tip) CheckUndamaged(ctx context.Context) error {
	last, err := t.lastOwn(ctx)
	if err != nil || last == nil || last.id == t.id {
		return err
	}
	f, err := t.damageSince(ctx, last)
	if err != nil || f.reason == "" {
		return err
	}
	return format.Refuse(Damaged,
		"another tool has changed the publication since efgit's commit %s: %s", format.Short(last.Commit()), f.problem).
		Suggest("Run `%s`, which leaves the other tool's files alone.", t.b.Command("restore")).
		With("lastGoodCommit", last.Commit()).
		With("tip", t.Commit())
}

// lastOwn returns efgit's last production commit, or nil. If only commits of
// efgit's follow it, they have left production alone, and it returns the tip itself.
func (t *Tip) lastOwn(ctx context.Context) (*Tip, error) {
	const expected = 16 // it is usually the tip, or just behind a few previews
	foreignFollows := false
	for c, err := range t.commits(ctx, expected) {
		if err != nil {
			return nil, err
		}
		e, ours := eventOf(c)
		at := t.b.tipOf(c)
		if ours && e.Action != ActionCompact {
			if e.Prefix != t.b.layout.Home || e.Preview != "" {
				continue
			}
			// An amended commit keeps efgit's message, which then gives another index than the commit has.
			blob, err := at.blob(ctx, t.b.layout.Index(""))
			if err != nil {
				return nil, err
			}
			ours = idText(blob) == e.Index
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
func (t *Tip) damageSince(ctx context.Context, last *Tip) (fault, error) {
	before, err := last.entries(ctx, "")
	if err != nil {
		return fault{}, err
	}
	now, err := t.entries(ctx, "")
	if err != nil {
		return fault{}, err
	}
	withdrawn := last.withdrawnSet()
	var needed []string
	for _, old := range before.list {
		if f, err := t.entryFault(ctx, "", old, withdrawn); err != nil || f.reason != "" {
			return f, err
		}
		file, _ := t.b.layout.Resolve("", now.bySlot[old.slot].body())
		needed = append(needed, file)
	}
	oldLedger, err := last.ledger(ctx, "")
	if err != nil {
		return fault{}, err
	}
	for generation, hold := range oldLedger.Holds {
		if now.bySlot[slot{digest: generation}].snapshot != hold.Entry {
			return faultf(FaultEntryAltered, "generation %s was moved although it is held", generation), nil
		}
	}
	if f, err := t.ledgerFault(ctx, last, ""); err != nil || f.reason != "" {
		return f, err
	}
	kept, err := t.keptInChangedFolders(ctx, last, keptHashes(before, oldLedger))
	if err != nil {
		return fault{}, err
	}
	for _, file := range append(needed, kept...) {
		if f, err := t.bodyFault(ctx, last, file); err != nil || f.reason != "" {
			return f, err
		}
	}
	return fault{}, nil
}

// keptHashes returns the content hashes of the pins, and of the processors in an index.
func keptHashes(in entries, l *ledger.Ledger) map[string]bool {
	kept := map[string]bool{}
	for _, e := range in.list {
		kept[e.snapshot.Processor] = true
	}
	for contentHash := range l.Pins {
		kept[contentHash] = true
	}
	maps.DeleteFunc(kept, func(contentHash string, _ bool) bool {
		_, valid := format.HashDigits(contentHash)
		return !valid
	})
	return kept
}

// keptInChangedFolders returns the files of last that have one of the content hashes, and whose folder has changed
// since. A hash gives a body's folder and not its name, so the folders are listed.
func (t *Tip) keptInChangedFolders(ctx context.Context, last *Tip, kept map[string]bool) ([]string, error) {
	dirs := map[string]bool{t.b.layout.Home: true}
	for contentHash := range kept {
		dirs[path.Join(t.b.layout.Home, layout.Shard(contentHash))] = true
	}
	var found []string
	for _, dir := range slices.Sorted(maps.Keys(dirs)) {
		same, err := haveSame(ctx, last, t, dir)
		if err != nil {
			return nil, err
		}
		if same {
			continue
		}
		files, err := last.filesIn(ctx, dir)
		if err != nil {
			return nil, err
		}
		for _, f := range files {
			if kept[hashOf(f.path)] {
				found = append(found, f.path)
			}
		}
	}
	return found, nil
}
