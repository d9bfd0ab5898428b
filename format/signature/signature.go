// Package signature signs and checks manifests, as C2SP signed notes with Ed25519.
//
// A public key reads efgit+1a2b3c4d+AQ…: a name, the key's id, and the key.
package signature

import (
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"slices"
	"strings"

	"golang.org/x/mod/sumdb/note"

	"github.com/efgit/efgit/format"
)

// The reasons of the refusals and faults that are about signatures.
const (
	// Unsigned means that none of the project's keys has signed an entry's manifest. Run `efgit restore` with the
	// signing key.
	Unsigned = "unsigned"
	// NoSigningKey means that the publication is signed, and the command would change a manifest without
	// EFGIT_SIGNING_KEY.
	NoSigningKey = "no-signing-key"
	// UnlistedKey means that EFGIT_SIGNING_KEY is none of the project's keys, so builds that pin only those refuse what it signs.
	UnlistedKey = "unlisted-key"
)

const keyName = "efgit"

// Generate makes a key.
func Generate() (private, public string, err error) { return note.GenerateKey(rand.Reader, keyName) }

// Keys are the public keys that a project trusts, and perhaps a private one to sign with. The zero Keys trust nothing.
type Keys struct {
	trusted    []note.Verifier
	signer     note.Signer
	isUnlisted bool
}

// Parse reads public keys, and the text of a private key's file unless that is empty.
// No error repeats a key, since a private one may have been given in the wrong place.
func Parse(public []string, private string) (Keys, error) {
	var k Keys
	for _, text := range public {
		verifier, err := note.NewVerifier(trimmed(text))
		if err != nil {
			return k, format.Refuse(format.Usage, "a --key is not a public key").
				Suggest("Give the line that `efgit keygen` printed, which starts with %s+.", keyName)
		}
		k.trust(verifier)
	}
	if trimmed(private) == "" {
		return k, nil
	}
	signer, err := note.NewSigner(trimmed(private))
	if err != nil {
		return k, format.Refuse(format.Usage, "EFGIT_SIGNING_KEY is not a private key").
			Suggest("Give it the text of the file that `efgit keygen` wrote, and not that file's name.")
	}
	k.signer = signer
	listed := len(k.trusted)
	k.trust(ownKey{signer})
	k.isUnlisted = listed > 0 && len(k.trusted) > listed
	return k, nil
}

func trimmed(text string) string { return strings.TrimSpace(strings.TrimPrefix(text, "\ufeff")) }

// trust adds a key once, since a note cannot be opened with two of the same name and id.
func (k *Keys) trust(key note.Verifier) {
	isSame := func(other note.Verifier) bool { return other.Name() == key.Name() && other.KeyHash() == key.KeyHash() }
	if !slices.ContainsFunc(k.trusted, isSame) {
		k.trusted = append(k.trusted, key)
	}
}

// Any reports whether there is a key to check with.
func (k Keys) Any() bool { return len(k.trusted) > 0 }

// CanSign reports whether there is a private key.
func (k Keys) CanSign() bool { return k.signer != nil }

// IsUnlisted reports whether public keys were given, and the private key is none of theirs.
func (k Keys) IsUnlisted() bool { return k.isUnlisted }

// Sign returns a text, which ends in a newline, as a signed note.
func (k Keys) Sign(text []byte) ([]byte, error) {
	return note.Sign(&note.Note{Text: string(text)}, k.signer)
}

// Signed reports whether one of the keys has signed a note.
func (k Keys) Signed(signed []byte) bool {
	_, err := note.Open(signed, note.VerifierList(k.trusted...))
	return err == nil
}

// SignedItself reports whether the private key has signed a note.
func (k Keys) SignedItself(signed []byte) bool {
	_, err := note.Open(signed, note.VerifierList(ownKey{k.signer}))
	return err == nil
}

// Has reports whether a text is a note with any signature, whoever made it.
func Has(text []byte) bool {
	_, err := note.Open(text, nil)
	var unverified *note.UnverifiedNoteError
	return errors.As(err, &unverified)
}

// An ownKey checks a signature by making it again, since Ed25519 always gives a text the same one.
// Package note has no way from a private key to its public one.
type ownKey struct{ note.Signer }

func (k ownKey) Verify(text, signature []byte) bool {
	own, err := k.Sign(text)
	return err == nil && subtle.ConstantTimeCompare(own, signature) == 1
}
