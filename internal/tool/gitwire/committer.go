package gitwire

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/efgit/efgit/internal/tool/failure"
)

// The identity of a machine on which git has none. The domain is reserved, so it is nobody's.
const (
	botName  = "efgit"
	botEmail = "bot@efgit.invalid"
)

// A Committer makes commits under git's identity and signing settings.
type Committer struct {
	author, committer string // "Name <email>"
	config            gitConfig
}

// LoadCommitter reads the identity and signing settings that git would use in the current directory.
func LoadCommitter(ctx context.Context) (*Committer, error) {
	config, err := loadConfig(ctx)
	if err != nil {
		return nil, err
	}
	return &Committer{identity(config, "author"), identity(config, "committer"), config}, nil
}

// Author returns the author of the commits, as "Name <email>".
func (c *Committer) Author() string { return c.author }

// Signs reports whether the commits are signed.
func (c *Committer) Signs() bool { return isTrue(c.config.get("commit.gpgsign")) }

func identity(config gitConfig, role string) string {
	delimiters := strings.NewReplacer("<", "", ">", "", "\n", "")
	part := func(name string, fallbacks ...string) string {
		variable := os.Getenv(strings.ToUpper("GIT_" + role + "_" + name))
		values := append([]string{variable, config.get(role + "." + name), config.get("user." + name)}, fallbacks...)
		for i, value := range values {
			values[i] = strings.TrimSpace(delimiters.Replace(value))
		}
		return cmp.Or(values...)
	}
	return fmt.Sprintf("%s <%s>", part("name", botName), part("email", os.Getenv("EMAIL"), botEmail))
}

// Commit returns a commit, dated in UTC.
func (c *Committer) Commit(
	ctx context.Context, tree plumbing.Hash, parents []plumbing.Hash, message string, when time.Time,
) (Object, error) {
	if when.Unix() < 0 || strings.ContainsRune(message, 0) {
		const problem = "git cannot hold a commit dated before 1970, or a NUL in its message: %s, %q"
		return Object{}, fmt.Errorf(problem, when.UTC(), message)
	}
	head := fmt.Sprintf("tree %s\n", tree)
	for _, parent := range parents {
		head += fmt.Sprintf("parent %s\n", parent)
	}
	head += fmt.Sprintf("author %s %d +0000\ncommitter %s %[2]d +0000\n", c.author, when.Unix(), c.committer)
	body := "\n" + strings.TrimSuffix(message, "\n") + "\n"
	if c.Signs() {
		signature, err := c.sign(ctx, head+body)
		if err == nil && !strings.HasPrefix(signature, "-----BEGIN ") {
			err = errors.New("the signing program gave no signature")
		}
		if err != nil {
			return Object{}, failure.New(reasonSigning, "signing a commit: %w", err).
				Suggest("Check user.signingKey and gpg.format in git's configuration, or set commit.gpgSign to false.")
		}
		lines := strings.Split(strings.TrimSpace(strings.ReplaceAll(signature, "\r", "")), "\n")
		head += "gpgsig " + strings.Join(lines, "\n ") + "\n"
	}
	return inMemory(plumbing.CommitObject, []byte(head+body)), nil
}
