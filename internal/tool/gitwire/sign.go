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
)

// A signer returns the armoured signature of a commit's text.
type signer func(ctx context.Context, payload string) (string, error)

func signingFailed(err error) error {
	return fail(reasonSigning, "signing a commit: %w", err).
		suggest("Check user.signingKey and gpg.format in git's configuration, or set commit.gpgSign to false.")
}

func loadSigner(ctx context.Context, config gitConfig, committer string) (signer, error) {
	key := config.get("user.signingkey")
	switch kind := cmp.Or(config.get("gpg.format"), "openpgp"); kind {
	case "openpgp":
		return gpgSigner(cmp.Or(config.get("gpg.openpgp.program", "gpg.program"), "gpg"), cmp.Or(key, committer)), nil
	case "x509":
		return gpgSigner(cmp.Or(config.get("gpg.x509.program"), "gpgsm"), cmp.Or(key, committer)), nil
	case "ssh":
		if command := strings.Fields(config.get("gpg.ssh.defaultkeycommand")); key == "" && len(command) > 0 {
			keys, err := output(exec.CommandContext(ctx, command[0], command[1:]...), "")
			if err != nil {
				return nil, signingFailed(err)
			}
			key, _, _ = strings.Cut(keys, "\n")
		}
		if key == "" {
			return nil, signingFailed(errors.New("gpg.format is ssh, and user.signingKey is not set"))
		}
		return sshSigner(cmp.Or(config.get("gpg.ssh.program"), "ssh-keygen"), key), nil
	default:
		return nil, signingFailed(fmt.Errorf("gpg.format is %q, not openpgp, x509 or ssh", kind))
	}
}

func gpgSigner(program, key string) signer {
	return func(ctx context.Context, payload string) (string, error) {
		return output(exec.CommandContext(ctx, expandHome(program), "--status-fd=2", "-bsau", key), payload)
	}
}

// sshSigner passes files, as git does, since the programs that stand in for ssh-keygen expect them.
// The key is a path, or a public key whose private half an agent holds.
func sshSigner(program, key string) signer {
	return func(ctx context.Context, payload string) (string, error) {
		dir, err := os.MkdirTemp("", "efgit-sign-")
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
		cmd := exec.CommandContext(ctx, expandHome(program), "-Y", "sign", "-n", "git", "-f", keyFile, commitFile)
		if _, err := output(cmd, ""); err != nil {
			return "", err
		}
		signature, err := os.ReadFile(commitFile + ".sig")
		return string(signature), err
	}
}
