package gitlayout

import (
	"context"
	"fmt"
	"maps"
	"reflect"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/internal/ledger"
)

// A fault is something that a check finds wrong. The zero fault means that it found nothing.
type fault struct {
	reason, problem string
}

func faultf(reason, problem string, args ...any) fault {
	return fault{reason, fmt.Sprintf(problem, args...)}
}

// entryFault says how the tip's index falls short of an entry that an earlier commit had.
func (t *Tip) entryFault(ctx context.Context, preview string, old entry, withdrawn *withdrawnSet) (fault, error) {
	now, err := t.entries(ctx, preview)
	if err != nil {
		return fault{}, err
	}
	e, kept := now.bySlot[old.slot]
	switch {
	case !kept:
		return faultf(FaultEntryLost, "%s, at cut %d, has no entry any more", old.slot, old.cut()), nil
	case e.undated() == old.undated():
		return fault{}, nil
	case e.cut() < old.cut():
		return faultf(FaultEntryLowered, "%s went from cut %d down to %d", old.slot, old.cut(), e.cut()), nil
	case e.body() == old.body():
		return faultf(FaultEntryAltered, "the entry of %s says something else of the same body", old.slot), nil
	}
	if preview == "" {
		isWithdrawn, err := withdrawn.has(ctx, e.fact())
		if err != nil || isWithdrawn {
			const problem = "the entry of %s now names %s, which is withdrawn"
			return faultf(FaultEntryWithdrawn, problem, old.slot, e.body()), err
		}
	}
	body, err := t.bodyOf(ctx, preview, e)
	if err != nil || body.path == "" || !body.blob.IsZero() {
		return fault{}, err
	}
	return faultf(FaultEntryAltered, "the entry of %s now names %s, which is not there", old.slot, body.path), nil
}

// ledgerFault says how the tip's ledger, or its list of withdrawn bodies, falls short of an earlier commit's.
func (t *Tip) ledgerFault(ctx context.Context, earlier *Tip, preview string) (fault, error) {
	file := t.b.layout.Ledger(preview)
	oldBlob, newBlob, err := changedBlobs(ctx, earlier, t, file)
	if err != nil {
		return fault{}, err
	}
	if oldBlob.IsZero() {
		return t.listFault(ctx, earlier, preview)
	}
	old, err := earlier.ledger(ctx, preview)
	if err != nil {
		return fault{}, unlessUnreadable(err)
	}
	now, err := t.ledger(ctx, preview)
	switch {
	case newBlob.IsZero():
		return faultf(FaultFileChanged, "%s is gone", file), nil
	case err != nil:
		return faultf(FaultFileChanged, "%s is no longer readable", file), unlessUnreadable(err)
	case changedDecisions(old, now) != "":
		return faultf(FaultFileChanged, "%s has other %s", file, changedDecisions(old, now)), nil
	case !maps.Equal(old.Labels, now.Labels):
		return faultf(FaultFileChanged, "%s has other labels", file), nil
	case now.Layout < old.Layout:
		return faultf(FaultFileChanged, "%s went from layout %d back to %d", file, old.Layout, now.Layout), nil
	}
	return t.listFault(ctx, earlier, preview)
}

// changedDecisions names what differs between two ledgers, of the things that only an operator's explicit act changes.
func changedDecisions(old, now *ledger.Ledger) string {
	switch {
	case !reflect.DeepEqual(old.Pins, now.Pins), !reflect.DeepEqual(old.Holds, now.Holds):
		return "pins or holds"
	case !reflect.DeepEqual(old.Withdrawals, now.Withdrawals):
		return "withdrawals"
	}
	return ""
}

// listFault says how the tip's list of withdrawn bodies differs from an earlier commit's. Only production has one.
func (t *Tip) listFault(ctx context.Context, earlier *Tip, preview string) (fault, error) {
	if preview != "" {
		return fault{}, nil
	}
	file := t.b.layout.Withdrawn()
	oldBlob, newBlob, err := changedBlobs(ctx, earlier, t, file)
	if err != nil || oldBlob.IsZero() {
		return fault{}, err
	}
	old, err := earlier.withdrawnSet().all(ctx)
	if err != nil || len(old) == 0 {
		return fault{}, err
	}
	now, err := t.withdrawnSet().all(ctx)
	switch {
	case err != nil || maps.Equal(old, now):
		return fault{}, err
	case newBlob.IsZero():
		return faultf(FaultFileChanged, "%s is gone", file), nil
	}
	return faultf(FaultFileChanged, "%s no longer lists the same bodies", file), nil
}

func unlessUnreadable(err error) error {
	if format.Reason(err) == UnreadableLedger {
		return nil
	}
	return err
}

// bodyFault says what befell a body since an earlier commit.
func (t *Tip) bodyFault(ctx context.Context, earlier *Tip, file string) (fault, error) {
	oldBlob, newBlob, err := changedBlobs(ctx, earlier, t, file)
	switch {
	case err != nil || oldBlob.IsZero():
		return fault{}, err
	case newBlob.IsZero():
		return faultf(FaultBodyRemoved, "%s is gone", file), nil
	}
	sound, err := t.b.hashesToName(ctx, stored{file, newBlob})
	if err != nil || sound {
		return fault{}, err
	}
	return faultf(FaultBodyCorrupt, "%s no longer hashes to its name", file), nil
}

// changedBlobs returns a file's blob in each of two commits, or two zeros if they have the same.
func changedBlobs(ctx context.Context, a, b *Tip, file string) (inA, inB plumbing.Hash, err error) {
	if same, err := haveSame(ctx, a, b, file); err != nil || same {
		return inA, inB, err
	}
	inA, err = a.blob(ctx, file)
	if err != nil {
		return inA, inB, err
	}
	inB, err = b.blob(ctx, file)
	if inA == inB {
		return plumbing.ZeroHash, plumbing.ZeroHash, err // only its mode differs
	}
	return inA, inB, err
}

// haveSame reports whether two commits have the same file or folder at a path. It opens no folder that they share.
func haveSame(ctx context.Context, a, b *Tip, file string) (bool, error) {
	if file != "" {
		dir, _ := splitPath(file)
		if same, err := haveSame(ctx, a, b, dir); err != nil || same {
			return same, err
		}
	}
	inA, err := a.lookup(ctx, file)
	if err != nil {
		return false, err
	}
	inB, err := b.lookup(ctx, file)
	return inA == inB, err
}
