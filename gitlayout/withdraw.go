package gitlayout

import (
	"context"
	"slices"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/ledger"
)

// withdrawnList reads the list of withdrawn bodies, once. A preview's is empty.
func (d *draft) withdrawnList(ctx context.Context) (ledger.List, error) {
	if d.list == nil {
		list, err := d.tip.withdrawn(ctx, d.ledger)
		if err != nil {
			return nil, err
		}
		d.list, d.oldList = list, list.Encode()
	}
	return d.list, nil
}

// DigestOf implements [index.Ledger].
func (d *draft) DigestOf(key, contentHash string) string { return d.ledger.DigestOf(key, contentHash) }

// IsWithdrawn implements [index.Ledger].
func (d *draft) IsWithdrawn(ctx context.Context, key string, cut int64, contentHash string) (bool, error) {
	if key != "" {
		return d.ledger.IsWithdrawn(ctx, d.tip.Site(""), key, cut, contentHash, d.tip.b.options.Limits)
	}
	list, err := d.withdrawnList(ctx)
	return list[contentHash], err
}

// NewestWithdrawn implements [index.Ledger]. It reads the log only if the ledger's own newest is out of reach.
func (d *draft) NewestWithdrawn(
	ctx context.Context, generation string, above, through int64,
) (*index.Claim[index.Snapshot], error) {
	w := d.ledger.Withdrawals[generation]
	if w.Count == 0 || w.ToCut <= above || through < w.FromCut {
		return nil, nil
	}
	newest := w.Newest
	if newest == nil || newest.Cut > through {
		snapshots := slot{digest: generation}
		past, err := d.tip.pastEntries(ctx, snapshots)
		if err != nil {
			return nil, err
		}
		inReach := slices.DeleteFunc(past[snapshots], func(p pastEntry) bool { return p.Cut > through })
		newest, err = d.lastWithdrawn(ctx, inReach)
		if err != nil {
			return nil, err
		}
	}
	if newest == nil || newest.Cut <= above {
		return nil, nil
	}
	entry := index.Snapshot{ContentHash: newest.ContentHash, Cut: newest.Cut}
	entry.TakenAt = format.Block{Hash: newest.BlockHash}
	return &index.Claim[index.Snapshot]{Entry: entry, Digest: newest.Digest}, nil
}

// NewestWithdrawnSeed implements [index.Ledger].
func (d *draft) NewestWithdrawnSeed(stream string) *index.Claim[index.Seed] {
	newest := d.ledger.Withdrawals[stream].Newest
	if newest == nil {
		return nil
	}
	entry := index.Seed{Stream: stream, ContentHash: newest.ContentHash}
	entry.Coverage = index.Coverage{FromBlock: newest.FromBlock, ToBlock: newest.Cut}
	return &index.Claim[index.Seed]{Entry: entry, Digest: newest.Digest}
}

// lastWithdrawn returns the last of one slot's past entries that is on the list, with its digest; or nil.
func (d *draft) lastWithdrawn(ctx context.Context, past []pastEntry) (*ledger.WithdrawnBody, error) {
	list, err := d.withdrawnList(ctx)
	if err != nil {
		return nil, err
	}
	for _, p := range slices.Backward(firstOfEach(past)) {
		if list[p.contentHash()] {
			err := d.tip.learnDigest(ctx, &p)
			return new(p.asWithdrawn()), err
		}
	}
	return nil, nil
}

// withdraw puts one slot's past entries, oldest first, on the list. It returns those that were not on it.
func (d *draft) withdraw(ctx context.Context, wrong []pastEntry) (added []pastEntry, err error) {
	list, err := d.withdrawnList(ctx)
	if err != nil {
		return nil, err
	}
	for _, p := range wrong {
		if !list[p.contentHash()] {
			d.ledger.Withdraw(list, p.slot().digest, p.asWithdrawn())
			added = append(added, p)
		}
	}
	return added, nil
}

// noteNewest follows any change to a generation's withdrawals.
// The newest withdrawn snapshot is how a later run knows the database that it came from.
func (d *draft) noteNewest(ctx context.Context, generation string, past []pastEntry) error {
	w, exists := d.ledger.Withdrawals[generation]
	isNewest := func(p pastEntry) bool { return p.contentHash() == w.Newest.ContentHash }
	isFromMirror := w.Newest != nil && !slices.ContainsFunc(past, isNewest)
	if !exists || isFromMirror {
		return nil
	}
	newest, err := d.lastWithdrawn(ctx, past)
	w.Newest = newest
	d.ledger.Withdrawals[generation] = w
	return err
}

func (p pastEntry) asWithdrawn() ledger.WithdrawnBody {
	return ledger.WithdrawnBody{
		ContentHash: p.contentHash(),
		Cut:         p.Cut,
		Digest:      p.Digest,
		BlockHash:   p.BlockHash,
		FromBlock:   p.FromBlock,
		SavedAt:     p.time,
	}
}
