package gitlayout

import (
	"bytes"
	"context"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/format/signature"
	"github.com/efgit/efgit/internal/ledger"
	"github.com/efgit/efgit/internal/merge"
	"github.com/efgit/efgit/internal/publication"
)

// Anyone who can push may have written all that is on the branch. So a manifest gets a signature only for
// what this run has made from its input, and for what one of the project's keys has signed before.

// ActionSign is that of a run that changed nothing but a manifest's signature.
const ActionSign = "sign"

// keys returns none for a preview, which is never signed.
func (d *Draft) keys() signature.Keys {
	if d.Preview != "" {
		return signature.Keys{}
	}
	return d.Tip.Branch.Options.Keys
}

// IsSigned reports whether the publication has had a signed manifest.
func (d *Draft) IsSigned() bool { return len(d.Ledger.Signed) > 0 }

// mustSign reports whether a line may have no other manifest than a signed one.
func (d *Draft) mustSign(key string) bool {
	return d.Ledger.Signed[key] || d.keys().CanSign() && d.made[key].Exists()
}

// believes reports whether a stored manifest may be kept or built on.
func (d *Draft) believes(key string, stored index.Manifest) bool {
	return !d.keys().CanSign() || !d.mustSign(key) || d.keys().Signed(stored.Text)
}

// mergeInput merges an offer of the operator's, so that its entries and their epochs can be signed whatever the branch had.
func (d *Draft) mergeInput(ctx context.Context, m merge.Merge) (done *index.Result, err error) {
	unsigned := map[string]index.Manifest{}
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
		old, isUnsigned := unsigned[made.Key]
		if !isUnsigned {
			continue
		}
		if d.Ledger.Signed[made.Key] || d.before.Line(made.Key).Epoch > 0 {
			d.State = d.State.Disown(d.Act, made.Key, d.signedEpoch(old))
		}
		if !d.hasAsMade(made, m.Act.Now) {
			d.State, err = d.State.Renew(made)
		}
		if err != nil {
			return nil, err
		}
	}
	return done, nil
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

func (d *Draft) signedEpoch(m index.Manifest) int64 {
	if d.keys().Signed(m.Text) {
		return m.Epoch
	}
	return 0
}

// signed returns the text of a line's next manifest: with a signature if it may have one, or the old text to leave it.
func (d *Draft) signed(ctx context.Context, line publication.Line, m, old index.Manifest) ([]byte, error) {
	keys, isAskedFor := d.keys(), d.touches(line) || d.Mends
	if !keys.CanSign() {
		switch {
		case d.Preview != "" || !d.IsSigned() && !signature.Has(old.Text):
			return m.Bytes(), nil
		case !isAskedFor || m.Text != nil && bytes.Equal(m.Text, old.Text):
			return old.Text, nil
		}
		return nil, refuseNoKey(line)
	}
	if m.Text != nil && (keys.SignedItself(m.Text) || !d.made[line.Key].Exists()) {
		return m.Text, nil
	}
	vouched, err := d.vouchesFor(ctx, line, m, old)
	switch {
	case err != nil:
		return nil, err
	case vouched:
		m.Text = nil
		return keys.Sign(m.Bytes())
	case !d.mustSign(line.Key):
		return m.Bytes(), nil
	case isAskedFor:
		return nil, d.refuseUnsigned(line)
	}
	// What was done to an earlier build's entry must not stop the present one's.
	d.Tip.Branch.Warn("%s: %s", signature.Unsigned, format.Explain(d.refuseUnsigned(line)).Problem)
	return old.Text, nil
}

// vouchesFor reports whether a manifest's entry and epoch are each this run's own, or signed somewhere.
// Its patches come only from manifests that the draft believes.
func (d *Draft) vouchesFor(ctx context.Context, line publication.Line, m, old index.Manifest) (bool, error) {
	if d.made[line.Key].Exists() {
		return true, nil
	}
	if !d.mustSign(line.Key) {
		return false, nil
	}
	hasEntry := !line.Entry.Exists()
	hasEpoch := line.Epoch == d.Act.NextEpoch(d.signedEpoch(old))
	for _, source := range d.manifestSources() {
		stored, err := source.Manifest(ctx, d.Preview, line.Key)
		if err != nil {
			return false, err
		}
		if d.keys().Signed(stored.Text) {
			hasEntry = hasEntry || stored.HasEntry(m.Entry) && stored.Digest == m.Digest
			hasEpoch = hasEpoch || stored.Epoch == m.Epoch
		}
	}
	return hasEntry && hasEpoch, nil
}

func (d *Draft) refuseUnsigned(line publication.Line) error {
	const problem = "none of the project's keys has signed the entry and the epoch of %s on %s"
	const fix = "If an earlier key signed them, add its public key to efgit.toml or --key. If the branch was tampered with, " +
		"run `efgit restore`. To go on from a database that you trust, run `efgit publish --correct`."
	return format.Refuse(signature.Unsigned, problem, line.Key, d.Tip.Branch).Suggest(fix)
}

func refuseNoKey(line publication.Line) error {
	return format.Refuse(signature.NoSigningKey, "the publication is signed, and this run would change the manifest of %s", line.Key).
		Suggest("Set EFGIT_SIGNING_KEY to the text of the key's file.")
}
