package gitlayout

import (
	"context"
	"slices"
	"time"

	"github.com/go-git/go-git/v5/plumbing"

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

// NewestWithdrawn implements [index.Ledger].
func (d *draft) NewestWithdrawn(generation string) (index.Claim[index.Snapshot], bool) {
	newest := d.ledger.Withdrawals[generation].Newest
	if newest == nil {
		return index.Claim[index.Snapshot]{}, false
	}
	entry := index.Snapshot{
		ContentHash: newest.ContentHash,
		Cut:         newest.Cut,
		TakenAt:     format.Block{Hash: newest.BlockHash},
	}
	return index.Claim[index.Snapshot]{Entry: entry, Digest: newest.Digest}, true
}

// A pastEntry is an entry that production has had, as the log tells of it.
type pastEntry struct {
	entryFact
	commit string
	time   time.Time
}

// pastEntries returns every entry that production has had in some slots, oldest first.
// A body appears twice if a rollback or a restore set it again.
func (t *Tip) pastEntries(ctx context.Context, slots ...slot) (map[slot][]pastEntry, error) {
	found := map[slot][]pastEntry{}
	for e, err := range t.events(ctx, wholeHistory) {
		if err != nil {
			return nil, err
		}
		for _, fact := range e.Entries {
			if e.Preview == "" && !fact.Lost && fact.contentHash() != "" && slices.Contains(slots, fact.slot()) {
				found[fact.slot()] = append(found[fact.slot()], pastEntry{fact, e.Commit, e.Time})
			}
		}
	}
	current, err := t.entries(ctx, "")
	if err != nil {
		return nil, err
	}
	for _, s := range slots {
		slices.Reverse(found[s])
		// The log misses an entry that was set by amending one of efgit's commits.
		e, exists := current.bySlot[s]
		isLogged := len(found[s]) > 0 && found[s][len(found[s])-1].Body == e.body()
		if exists && !isLogged && e.fact().contentHash() != "" {
			found[s] = append(found[s], pastEntry{e.fact(), t.Commit(), e.saved()})
		}
	}
	return found, nil
}

// firstOfEach keeps only the first publication of each body.
func firstOfEach(past []pastEntry) []pastEntry {
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Clone(past), func(p pastEntry) bool {
		isRepeat := seen[p.contentHash()]
		seen[p.contentHash()] = true
		return isRepeat
	})
}

// withdraw puts one slot's past entries, oldest first, on the list. It returns those that were not on it.
func (d *draft) withdraw(ctx context.Context, wrong []pastEntry) (added []pastEntry, err error) {
	list, err := d.withdrawnList(ctx)
	if err != nil {
		return nil, err
	}
	for _, p := range firstOfEach(wrong) {
		if !list[p.contentHash()] {
			added = append(added, p)
		}
	}
	if len(added) == 0 {
		return nil, nil
	}
	// The digest of the newest is how a later run knows the database that it came from.
	newest := &added[len(added)-1]
	if !newest.slot().seed {
		if err := d.tip.learnDigest(ctx, newest); err != nil {
			return nil, err
		}
	}
	for _, p := range added {
		d.ledger.Withdraw(list, p.slot().digest, ledger.WithdrawnBody{
			ContentHash: p.contentHash(),
			Cut:         p.Cut,
			Digest:      p.Digest,
			BlockHash:   p.BlockHash,
			FromBlock:   p.FromBlock,
			SavedAt:     p.time,
		})
	}
	return added, nil
}

// learnDigest reads the body of a past entry that has no digest.
// The digest stays empty if that body is not sound, or is only in an archive.
func (t *Tip) learnDigest(ctx context.Context, p *pastEntry) error {
	if p.Digest != "" {
		return nil
	}
	holder, _, err := t.entryAt(ctx, *p)
	if err != nil {
		return err
	}
	if holder == nil {
		holder = t // a compact keeps the bodies that were not pruned
	}
	p.entryFact, err = holder.factFromBody(ctx, "", p.entryFact)
	return err
}

// entryAt returns the commit of a past entry, and the whole entry. The tip is nil if that commit is only in an archive.
func (t *Tip) entryAt(ctx context.Context, p pastEntry) (*Tip, entry, error) {
	id := plumbing.NewHash(p.commit)
	for c, err := range t.commits(ctx, wholeHistory) {
		if err != nil {
			return nil, entry{}, err
		}
		if c.Hash == id {
			then := t.b.tipOf(c)
			in, err := then.entries(ctx, "")
			return then, in.bySlot[p.slot()], err
		}
	}
	return nil, entry{}, nil
}

// putBack sets an entry that another commit had, on this branch or on the one that it mirrors, and adds its body if need be.
func (d *draft) putBack(ctx context.Context, from *Tip, e entry, digest string) error {
	current, _ := d.entry(e.slot)
	if current == e {
		return nil
	}
	e.setIn(d.index)
	d.noteDigest(e, digest)

	wanted, err := from.bodyOf(ctx, "", e)
	if err != nil {
		return err
	}
	present, err := d.tip.bodyOf(ctx, "", e)
	if err != nil || present.blob == wanted.blob {
		return err
	}
	if !present.blob.IsZero() {
		// A mirror may have the same document from another compressor.
		sound, err := d.tip.b.hashesToName(ctx, present)
		if err != nil || sound {
			return err
		}
	}
	file, err := from.b.fileOf(ctx, wanted)
	if err != nil {
		return err
	}
	body := edit{path: present.path, content: &file}
	if from.b == d.tip.b {
		body = edit{path: present.path, blob: wanted.blob}
	}
	d.files.addBody(body, file.Size)
	if present.blob.IsZero() {
		d.ledger.Bytes += file.Size
	}
	return nil
}

// noteDigest replaces what the ledger knows of the body in an entry's slot.
func (d *draft) noteDigest(e entry, digest string) {
	key := e.slot.digest
	if digest == "" {
		delete(d.ledger.Digests, key)
	} else {
		d.ledger.Digests[key] = ledger.Digest{ContentHash: e.contentHash(), Digest: digest}
	}
	if index.IsSteady(e.body()) {
		d.ledger.Layout = ledger.NewestLayout
	}
}

// replaceWithdrawnSeed puts back a stream's newest good seed if its entry is withdrawn.
// If there is none to put back the entry stays, since the index never forgets a stream.
func (d *draft) replaceWithdrawnSeed(ctx context.Context, s slot, past []pastEntry) error {
	list, err := d.withdrawnList(ctx)
	if err != nil {
		return err
	}
	if current, exists := d.entry(s); !exists || !list[current.contentHash()] {
		return nil
	}
	for _, p := range slices.Backward(past) {
		if list[p.contentHash()] {
			continue
		}
		then, e, err := d.tip.entryAt(ctx, p)
		if err != nil || then == nil {
			return err
		}
		err = then.checkBody(ctx, "", e)
		if format.Reason(err) == UnsoundBody {
			continue
		}
		if err != nil {
			return err
		}
		return d.putBack(ctx, then, e, p.Digest)
	}
	return nil
}
