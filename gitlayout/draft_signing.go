package gitlayout

import (
	"bytes"
	"context"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/format/signature"
	"github.com/efgit/efgit/internal/publication"
)

// Anyone who can push may have written all that is on the branch. So a manifest gets a signature only for
// what this run has made from its input, and for what one of the project's keys has signed before.

// ActionSign is that of a run that signed an entry, and changed none.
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

// vouchesFor reports whether a manifest may be signed. Either this run made its entry, or a signed manifest has that entry,
// and also its epoch unless this run's own act began that. Its patches come only from manifests that the draft believes.
func (d *Draft) vouchesFor(ctx context.Context, line publication.Line, m, old index.Manifest) (bool, error) {
	if made := d.made[line.Key]; made.Exists() {
		return Undated(made) == Undated(line.Entry), nil
	}
	if !d.mustSign(line.Key) {
		return false, nil
	}
	isAct := !d.Mends && d.Follows == nil && line.Epoch != d.before.Line(line.Key).Epoch
	isOwnEpoch := isAct && line.Epoch == d.Act.NextEpoch(d.signedEpoch(old))
	if isOwnEpoch && !line.Entry.Exists() {
		return true, nil
	}
	for _, source := range d.manifestSources() {
		stored, err := source.Manifest(ctx, d.Preview, line.Key)
		if err != nil {
			return false, err
		}
		if isOwnEpoch {
			stored.Epoch = m.Epoch
		}
		if d.keys().Signed(stored.Text) && stored.Says(m) {
			return true, nil
		}
	}
	return false, nil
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
