package gitlayout

import (
	"context"
	"maps"
	"slices"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/ledger"
)

// adoptWithdrawals withdraws what a mirror has withdrawn, unless the operator has chosen it on this branch since.
func (r *restorer) adoptWithdrawals(
	ctx context.Context,
	mirror *Tip,
	theirEvents past,
	ours, theirs *ledger.Ledger,
) error {
	theirList, err := mirror.withdrawn(ctx, theirs)
	if err != nil {
		return err
	}
	chosen := r.events.chosenAfter(theirEvents)
	// A list does not say whose each body is, so the logs tell how many of each withdrawal are not new here.
	owners := slices.Concat(r.events, theirEvents).owners()
	notNew := map[string]int{}
	adopted := map[string]bool{}
	for contentHash := range theirList {
		if r.withdrawn[contentHash] || chosen[contentHash] {
			notNew[owners[contentHash]]++
		} else {
			adopted[contentHash] = true
		}
	}
	if len(adopted) == 0 {
		return nil
	}
	for key, withdrawal := range theirs.Withdrawals {
		withdrawal.Count -= notNew[key]
		if withdrawal.Newest != nil && !adopted[withdrawal.Newest.ContentHash] {
			withdrawal.Newest = nil
		}
		if withdrawal.Count > 0 {
			ours.Withdrawals[key] = joinWithdrawals(ours.Withdrawals[key], withdrawal)
		}
	}
	maps.Copy(r.withdrawn, adopted)
	r.adopted = len(adopted)
	return nil
}

// chosenAfter returns the bodies that a rollback or a correction set after a mirror's last withdrawal.
func (p past) chosenAfter(mirror past) map[string]bool {
	last := slices.IndexFunc(mirror, func(e event) bool { return e.Withdrawn > 0 })
	chosen := map[string]bool{}
	for _, e := range p {
		if last >= 0 && e.overrules() && e.Time.After(mirror[last].Time) {
			for _, f := range e.Entries {
				chosen[f.contentHash()] = true
			}
		}
	}
	return chosen
}

// owners returns the generation or the stream of each body that an entry has named, by content hash.
func (p past) owners() map[string]string {
	owners := map[string]string{}
	for _, e := range p {
		for _, f := range e.Entries {
			owners[f.contentHash()] = f.slot().digest
		}
	}
	return owners
}

// joinWithdrawals adds up two withdrawals of one generation or stream that have no body in common.
func joinWithdrawals(a, b ledger.Withdrawal) ledger.Withdrawal {
	if a.Count == 0 {
		return b
	}
	a.FromCut, a.ToCut = min(a.FromCut, b.FromCut), max(a.ToCut, b.ToCut)
	a.Count += b.Count
	if a.Newest == nil || b.Newest != nil && b.Newest.Cut > a.Newest.Cut {
		a.Newest = b.Newest
	}
	return a
}

// leaveOutWithdrawn gives up each withdrawn entry and body. The one exception is the body
// of an entry that has stayed in its index, since an index names only what is there.
func (r *restorer) leaveOutWithdrawn(ctx context.Context) error {
	if len(r.withdrawn) == 0 {
		return nil
	}
	maps.DeleteFunc(r.entries, func(_ previewSlot, coming sourceEntry) bool {
		return r.withdrawn[coming.contentHash()]
	})
	isReplaced := func(at previewSlot) bool {
		_, replaced := r.entries[at]
		return replaced
	}
	named, err := r.tip.namedBut(ctx, isReplaced)
	if err != nil {
		return err
	}
	maps.DeleteFunc(r.files, func(file string, _ sourceFile) bool {
		return r.withdrawn[hashOf(file)] && !named[hashOf(file)]
	})

	production, err := r.tip.entries(ctx, "")
	if err != nil {
		return err
	}
	for _, e := range production.list {
		if !e.slot.seed && r.withdrawn[e.contentHash()] && !isReplaced(previewSlot{slot: e.slot}) {
			const problem = "the snapshot of %s at cut %d is withdrawn, and there is no good entry to put in its place"
			return format.Refuse(index.Withdrawn, problem, e.slot, e.cut()).
				Suggest("Choose one with `efgit rollback` on every repository, or run `efgit publish --correct`.").
				With("generation", e.slot.digest)
		}
	}
	return nil
}
