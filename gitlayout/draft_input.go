package gitlayout

import (
	"context"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/format/signature"
	"github.com/efgit/efgit/internal/ledger"
	"github.com/efgit/efgit/internal/merge"
)

// mergeInput merges an offer of the operator's, so that its entries and their epochs can be signed whatever the branch had.
func (d *Draft) mergeInput(ctx context.Context, m merge.Merge) (done *index.Result, err error) {
	var unsigned map[string]index.Manifest
	if d.keys().CanSign() {
		unsigned, err = d.findUnsigned(ctx, &m)
		if err != nil {
			return nil, err
		}
	}
	d.State, done, err = m.Into(ctx, d.State)
	if err != nil {
		return nil, err
	}
	for _, made := range done.Made {
		d.made[made.Key] = made
		if old, isUnsigned := unsigned[made.Key]; isUnsigned {
			err = d.takeOver(made, old, m.Act.Now)
		}
		if err == nil && d.keys().CanSign() && m.Offer.From != nil {
			err = d.checkSource(ctx, m, made)
		}
		if err != nil {
			return nil, err
		}
	}
	return done, nil
}

// takeOver leaves a line that nobody had signed with nothing but what this run gave it.
func (d *Draft) takeOver(made index.Entry, old index.Manifest, now time.Time) (err error) {
	if d.Ledger.Signed[made.Key] || d.before.Line(made.Key).Epoch > 0 {
		d.State = d.State.Disown(d.Act, made.Key, d.signedEpoch(old))
	}
	if !d.hasAsMade(made, now) {
		d.State, err = d.State.Renew(made)
	}
	return err
}

// checkSource refuses an entry that is copied from a site where its signature does not hold.
// A source with no signature is the operator's word, as a database is, but its epoch is not taken.
func (d *Draft) checkSource(ctx context.Context, m merge.Merge, made index.Entry) error {
	theirs, err := manifestOf(ctx, m.Offer.From, made.Key, m.Limits)
	if err != nil {
		return err
	}
	signed, err := theirs.ParseEntry()
	isSigned := err == nil && d.keys().Signed(theirs.Text) && Undated(signed.At("")) == Undated(made.At(""))
	if !isSigned && signature.Has(theirs.Text) && !m.Rules.Correct {
		return format.Refuse(signature.Unsigned, "none of the project's keys has signed the source's entry of %s", made).
			Suggest("If an earlier key signed it, add its public key. If you know that it is right, publish it with --correct.")
	}
	epoch, before := d.State.Line(made.Key).Epoch, d.before.Line(made.Key).Epoch
	if epoch != before && (!isSigned || epoch != theirs.Epoch) {
		d.State = d.State.Disown(d.Act, made.Key, 0)
	}
	return nil
}

// findUnsigned returns the manifests of the offered lines that no key of the project's vouches for.
// A run is not idle until its own key has signed them all.
func (d *Draft) findUnsigned(ctx context.Context, m *merge.Merge) (map[string]index.Manifest, error) {
	unsigned := map[string]index.Manifest{}
	if err := d.Tip.prefetchManifests(ctx, d.Preview, m.Offer.Keys()); err != nil {
		return nil, err
	}
	for _, key := range m.Offer.Keys() {
		old, err := d.Tip.Manifest(ctx, d.Preview, key)
		if err != nil {
			return nil, err
		}
		if !d.keys().SignedItself(old.Text) {
			m.Rules.SkipIdle, m.Rules.SeedEvery = 0, 0
			d.signsAnew = true
		}
		line := d.State.Line(key)
		if d.keys().Signed(old.Text) && old.Says(ledger.Manifest(line, d.index)) {
			continue
		}
		if signature.Has(old.Text) {
			d.Ledger.MarkSigned(key)
		}
		if d.Ledger.Signed[key] && !m.Rules.Correct {
			return nil, d.refuseUnsigned(line)
		}
		unsigned[key] = old
	}
	return unsigned, nil
}

// hasAsMade reports whether an entry that was left in place says no more than the one just made, but for an earlier time.
func (d *Draft) hasAsMade(made index.Entry, now time.Time) bool {
	kept := d.State.Line(made.Key).Entry
	stored := index.Manifest{Entry: d.index.Text(made.Key)}
	return Undated(kept) == Undated(made) && kept.Digest == made.Digest && !kept.Saved().After(now) &&
		stored.HasEntry(kept.Text())
}

// leftToTheKey is what becomes of an offer that was read from the branch, if that is signed.
func leftToTheKey(offer index.Offer) *index.Result {
	const why = "the publication is signed, so the next `efgit publish` with the key gives this generation its entry"
	done := &index.Result{Outcome: index.Skipped}
	for _, o := range offer.Snapshots {
		skipped := index.Merged[index.Snapshot]{Key: o.Generation, Outcome: index.Skipped, Why: why, Entry: o.Entry}
		done.Snapshots = append(done.Snapshots, skipped)
	}
	return done
}
