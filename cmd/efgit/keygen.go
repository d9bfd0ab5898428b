package main

import (
	"errors"
	"io/fs"
	"os"
	"sync"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/signature"
)

// keyExists means that keygen would write a key over a file, which may be the only copy of another key.
const keyExists = "key-exists"

type keygenCmd struct {
	Out string `required:"" var:"-" placeholder:"FILE" help:"Where to write the private key. The file must not exist."`
}

func (keygenCmd) Help() string {
	return `Give the file's text to the publishing job as EFGIT_SIGNING_KEY, and pin the public key in your app.
Make a spare too, pin both, and keep the spare offline.

Example:

	efgit keygen --out ~/game-working.key`
}

func (cmd *keygenCmd) Run(c *console) error {
	private, public, err := signature.Generate()
	if err != nil {
		return err
	}
	file, err := os.OpenFile(cmd.Out, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return format.Refuse(keyExists, "%s is there already", cmd.Out).Suggest("Name a new file.")
	}
	if err != nil {
		return err
	}
	_, err = file.WriteString(private + "\n")
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return errors.Join(err, os.Remove(cmd.Out))
	}
	c.printf("%s", public)
	return c.emit(struct {
		PublicKey string `json:"publicKey"`
		File      string `json:"file"`
	}{public, cmd.Out})
}

// keyFlag has the project's public keys. The private one has no flag, so that it is in no list of processes.
type keyFlag struct {
	Key []string `group:"Where" rare:"" placeholder:"KEY" help:"A public key that signs this project's manifests. Repeat it for several."`
}

func (f keyFlag) publicKeys() (signature.Keys, error) {
	return signature.Parse(withoutBlanks(f.Key), "")
}

func (f keyFlag) signingKeys(c *console) (signature.Keys, error) {
	keys, err := signature.Parse(withoutBlanks(f.Key), c.signingKey)
	if keys.IsUnlisted() {
		const text = "%s: EFGIT_SIGNING_KEY is none of the keys of efgit.toml or --key. Builds that pin only those refuse what it signs."
		c.warnf(text, signature.UnlistedKey)
	}
	return keys, err
}

// signingKey takes the key out of the environment, so that no program that efgit starts inherits it.
var signingKey = sync.OnceValue(func() string {
	const name = "EFGIT_SIGNING_KEY"
	key := variable(name)
	_ = os.Unsetenv(name) // only a name that is not valid fails
	return key
})
