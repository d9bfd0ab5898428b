package gitlayout

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/ledger"
)

// Damaged is the reason of a refusal to build on a branch where another tool has removed or changed our files.
const Damaged = "damaged"

// CheckUndamaged compares production with what efgit's last production commit
// left, and refuses as [Damaged] if something in use has gone. Every write but restore passes it first, so that commit is itself sound.
// On a branch that only efgit writes, it fetches nothing.
func (t *Tip) CheckUndamaged(ctx context.Context) error {
	last, err := t.lastOwn(ctx)
	if err != nil || last == nil || last.id == t.id {
		return err
	}
	problem, err := t.damageSince(ctx, last)
	if err != nil || problem == "" {
		return err
	}
	return format.Refuse(Damaged, "another tool has changed the publication since efgit's commit %s: %s", format.Short(last.Commit()), problem).
		Suggest("Run `%s`, which leaves the other tool's files alone.", t.b.command("restore")).
		With("lastGoodCommit", last.Commit()).
		With("tip", t.Commit())
}

// lastOwn returns efgit's last production commit, or nil. If only commits of
// efgit's follow it, they have left production alone, and it returns the tip itself.
func (t *Tip) lastOwn(ctx context.Context) (*Tip, error) {
	foreign := false
	for c, err := range t.commits(ctx, 16) {
		if err != nil {
			return nil, err
		}
		e, ours := eventOf(c)
		if ours && e.Action != ActionCompact && (e.Prefix != t.b.layout.Home || e.Preview != "") {
			continue
		}
		at := t.b.tipOf(c)
		if ours && e.Action != ActionCompact {
			// An amended commit keeps efgit's message.
			blob, err := at.blob(ctx, t.b.layout.Index(""))
			if err != nil {
				return nil, err
			}
			ours = idText(blob) == e.Index
		}
		switch {
		case ours && foreign:
			return at, nil
		case ours:
			return t, nil
		}
		foreign = true
	}
	return nil, nil
}

// damageSince describes the first thing that last had and the tip has lost; "" if there is none.
func (t *Tip) damageSince(ctx context.Context, last *Tip) (string, error) {
	before, err := last.entries(ctx, "")
	if err != nil {
		return "", err
	}
	now, err := t.entries(ctx, "")
	if err != nil {
		return "", err
	}
	var kept []string
	for _, old := range before.list {
		if h, err := t.harmTo(ctx, "", old, now); err != nil || h.reason != "" {
			return h.problem, err
		}
		file, _ := t.b.layout.Resolve("", now.bySlot[old.slot].body())
		kept = append(kept, file)
	}
	oldLedger, err := last.ledger(ctx, "")
	if err != nil {
		return "", err
	}
	for generation, hold := range oldLedger.Holds {
		if now.bySlot[slot{digest: generation}].snapshot != hold.Entry {
			return fmt.Sprintf("generation %s was moved although it is held", generation), nil
		}
	}
	if problem, err := t.ledgerHarm(ctx, last, ""); err != nil || problem != "" {
		return problem, err
	}
	for _, name := range keptNames(before, oldLedger) {
		kept = append(kept, t.b.layout.BodyPaths(name)...)
	}
	for _, file := range kept {
		if problem, err := t.bodyHarm(ctx, last, file); err != nil || problem != "" {
			return problem, err
		}
	}
	return "", nil
}

// keptNames returns every name that a pinned body, or the bundle of a processor in the index, may have.
func keptNames(in entries, l *ledger.Ledger) []string {
	var names []string
	for _, e := range in.list {
		if _, ok := format.HashDigits(e.snapshot.Processor); ok {
			names = append(names, index.BundleBody.Name(e.snapshot.Processor))
		}
	}
	for _, contentHash := range slices.Sorted(maps.Keys(l.Pins)) {
		if _, ok := format.HashDigits(contentHash); ok {
			names = append(names, bodyNames(contentHash)...)
		}
	}
	return names
}

// A harm is a broken promise: one of the fault reasons, and a description.
type harm struct {
	reason, problem string
}

// harmTo says how the tip's index, now, falls short of an entry that an earlier commit had.
func (t *Tip) harmTo(ctx context.Context, preview string, old entry, now entries) (harm, error) {
	e, kept := now.bySlot[old.slot]
	switch {
	case !kept:
		return harm{FaultEntryLost, fmt.Sprintf("%s, at cut %d, has no entry any more", old.slot, old.cut())}, nil
	case e.undated() == old.undated():
		return harm{}, nil
	case e.cut() < old.cut():
		return harm{FaultEntryLowered, fmt.Sprintf("%s went from cut %d down to %d", old.slot, old.cut(), e.cut())}, nil
	case e.body() == old.body():
		return harm{
			FaultEntryAltered,
			fmt.Sprintf("the entry of %s says something else of the same body", old.slot),
		}, nil
	}
	body, err := t.bodyOf(ctx, preview, e)
	if err != nil || body.path == "" || !body.blob.IsZero() {
		return harm{}, err
	}
	return harm{
		FaultEntryAltered,
		fmt.Sprintf("the entry of %s now names %s, which is not there", old.slot, body.path),
	}, nil
}

// ledgerHarm describes how the tip's ledger falls short of an earlier commit's; "" if it does not.
func (t *Tip) ledgerHarm(ctx context.Context, earlier *Tip, preview string) (string, error) {
	file := t.b.layout.Ledger(preview)
	oldBlob, newBlob, err := blobsAt(ctx, earlier, t, file)
	if err != nil || oldBlob.IsZero() || oldBlob == newBlob {
		return "", err
	}
	old, err := earlier.ledger(ctx, preview)
	if format.Reason(err) == UnreadableLedger {
		return "", nil
	} else if err != nil {
		return "", err
	}
	switch now, err := t.ledger(ctx, preview); {
	case newBlob.IsZero():
		return file + " is gone", nil
	case format.Reason(err) == UnreadableLedger:
		return file + " is no longer readable", nil
	case err != nil:
		return "", err
	case !reflect.DeepEqual(now.Pins, old.Pins) || !reflect.DeepEqual(now.Holds, old.Holds):
		return file + " has other pins or holds", nil
	}
	return "", nil
}

// bodyHarm describes what befell a body since an earlier commit; "" if nothing did.
func (t *Tip) bodyHarm(ctx context.Context, earlier *Tip, file string) (string, error) {
	oldBlob, newBlob, err := blobsAt(ctx, earlier, t, file)
	switch {
	case err != nil || oldBlob.IsZero() || oldBlob == newBlob:
		return "", err
	case newBlob.IsZero():
		return file + " is gone", nil
	}
	if sound, err := t.b.hashesToName(ctx, stored{file, newBlob}); err != nil || sound {
		return "", err
	}
	return file + " no longer hashes to its name", nil
}

// blobsAt returns a file's blob in two commits. Where they share a folder on
// the way to it, it fetches no further and returns two zeros.
func blobsAt(ctx context.Context, a, b *Tip, file string) (inA, inB plumbing.Hash, err error) {
	for i, c := range file {
		if c != '/' {
			continue
		}
		dirA, errA := a.lookup(ctx, file[:i])
		dirB, errB := b.lookup(ctx, file[:i])
		if err = errors.Join(errA, errB); err != nil || dirA == dirB {
			return inA, inB, err
		}
	}
	inA, errA := a.blob(ctx, file)
	inB, errB := b.blob(ctx, file)
	return inA, inB, errors.Join(errA, errB)
}
