package gitwire

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/efgit/efgit/internal/tool/scratch"
)

// sign returns the armoured signature of a commit's text.
func (c *Committer) sign(ctx context.Context, payload string) (string, error) {
	var program string
	switch kind := cmp.Or(c.config.get("gpg.format"), "openpgp"); kind {
	case "openpgp":
		program = cmp.Or(c.config.get("gpg.openpgp.program", "gpg.program"), "gpg")
	case "x509":
		program = cmp.Or(c.config.get("gpg.x509.program"), "gpgsm")
	case "ssh":
		return c.signWithSSH(ctx, payload)
	default:
		return "", fmt.Errorf("gpg.format is %q, not openpgp, x509 or ssh", kind)
	}
	key := cmp.Or(c.config.get("user.signingkey"), c.committer)
	return output(exec.CommandContext(ctx, expandHome(program), "--status-fd=2", "-bsau", key), payload)
}

// signWithSSH passes files, as git does, since the programs that stand in for ssh-keygen expect them.
// The key is a path, or a public key whose private half an agent holds.
func (c *Committer) signWithSSH(ctx context.Context, payload string) (string, error) {
	key := c.config.get("user.signingkey")
	if command := strings.Fields(c.config.get("gpg.ssh.defaultkeycommand")); key == "" && len(command) > 0 {
		keys, err := output(exec.CommandContext(ctx, command[0], command[1:]...), "")
		if err != nil {
			return "", err
		}
		key, _, _ = strings.Cut(keys, "\n")
	}
	if key == "" {
		return "", errors.New("gpg.format is ssh, and user.signingKey is not set")
	}
	dir, err := scratch.Dir()
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	keyFile, commitFile := expandHome(key), filepath.Join(dir, "commit")
	if public, literal := strings.CutPrefix(key, "key::"); literal || strings.HasPrefix(key, "ssh-") {
		keyFile = filepath.Join(dir, "key.pub")
		err = os.WriteFile(keyFile, []byte(public), 0o600)
	}
	if err := errors.Join(err, os.WriteFile(commitFile, []byte(payload), 0o600)); err != nil {
		return "", err
	}
	program := expandHome(cmp.Or(c.config.get("gpg.ssh.program"), "ssh-keygen"))
	cmd := exec.CommandContext(ctx, program, "-Y", "sign", "-n", "git", "-f", keyFile, commitFile)
	if _, err := output(cmd, ""); err != nil {
		return "", err
	}
	signature, err := os.ReadFile(commitFile + ".sig")
	return string(signature), err
}
