package operate

import (
	"cmp"
	"context"
	"net/url"

	"github.com/efgit/efgit/gitlayout"
)

// openBeside opens a branch's folder in another repository: a mirror or an archive.
// An empty name stands for the branch's own. The token goes along only to its own host.
func openBeside(ctx context.Context, b *gitlayout.Branch, repo, name string) (*gitlayout.Branch, error) {
	o := b.Options
	o.Repo, o.Branch, o.Token = repo, cmp.Or(name, o.Branch), ""
	other, err := gitlayout.Open(ctx, o)
	if err != nil || b.Options.Token == "" || origin(other) != origin(b) {
		return other, err
	}
	if err := other.Close(); err != nil {
		return nil, err
	}
	o.Token = b.Options.Token
	return gitlayout.Open(ctx, o)
}

// origin returns the scheme and host that a branch's repository resolved to, or else all of its location.
func origin(b *gitlayout.Branch) string {
	if u, err := url.Parse(b.Repo()); err == nil && u.Host != "" {
		return u.Scheme + "://" + u.Host
	}
	return b.Repo()
}
