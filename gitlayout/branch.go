// Package gitlayout keeps a publication on a git branch, with no clone.
//
// [Open] a branch, then [Branch.Publish] an offer on it. [Branch.Tip] reads it:
// its files, its [Tip.Log] and its [Tip.Status]. Every write plans commits on the
// tip, pushes them with one compare-and-swap, and plans again after a lost race,
// so any number of writers may share a branch. An error that is a
// *format.Refusal means that nothing was written, and [format.Explain] gives the
// reason and the advice of any error.
//
// [Branch.Rollback] is the way back from a wrong publication.
//
// A branch written by one release opens in every later one. docs/design.md
// describes its files and its commit trailers.
package gitlayout

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/internal/layout"
	"github.com/efgit/efgit/internal/tool/gitwire"
)

const defaultBranch = "gh-pages"

// Options says where a publication is, and how to write to it. Only Repo is required.
type Options struct {
	Repo     string // a URL, a path or a remote's name
	Branch   string // gh-pages if empty
	SiteRoot string // the folder that the host serves
	Prefix   string // the publication's folder, under SiteRoot
	Token    string // for Repo's host

	DryRun       bool          // plan every write, and push nothing
	RetryFor     time.Duration // after lost races and passing faults; five minutes if zero
	Now          func() time.Time
	SourceCommit string // recorded in each commit
	Run          string // the URL of the CI run, recorded in each commit
	Limits       format.Limits

	Warn   func(text string)
	Secret func(secret string) // told of each credential, so that output can be screened
}

// A Branch is a publication's place in a repository.
type Branch struct {
	options Options
	repo    *gitwire.Repo
	ref     string
	layout  layout.Layout
	trees   *cache[[]object.TreeEntry]
	indexes *cache[entries]
}

// Open connects to a repository. The branch need not exist.
func Open(ctx context.Context, o Options) (*Branch, error) {
	o.Branch = cmp.Or(o.Branch, defaultBranch)
	o.RetryFor = cmp.Or(o.RetryFor, 5*time.Minute)
	if o.Now == nil {
		o.Now = time.Now
	}
	if o.Warn == nil {
		o.Warn = func(string) {}
	}
	ref := plumbing.NewBranchReferenceName(strings.TrimPrefix(o.Branch, "refs/heads/"))
	if ref.Validate() != nil {
		return nil, format.Refuse(format.Usage, "--branch %q is not a valid branch name", o.Branch)
	}
	paths, err := layout.New(o.SiteRoot, o.Prefix)
	if err != nil {
		return nil, err
	}
	access := gitwire.Options{Token: o.Token, Warn: o.Warn, Secret: o.Secret, RetryFor: o.RetryFor}
	repo, err := gitwire.Open(ctx, o.Repo, access)
	if err != nil {
		return nil, err
	}
	return &Branch{
		options: o,
		repo:    repo,
		ref:     ref.String(),
		layout:  paths,
		trees:   new(cache[[]object.TreeEntry]),
		indexes: new(cache[entries]),
	}, nil
}

// Beside opens the same folder in another repository: a mirror or an archive.
// An empty branch is one of the same name. The token goes along only to its own host.
func (b *Branch) Beside(ctx context.Context, repo, branch string) (*Branch, error) {
	o := b.options
	o.Repo, o.Branch, o.Token = repo, cmp.Or(branch, o.Branch), ""
	other, err := Open(ctx, o)
	if err != nil || b.options.Token == "" || origin(other.repo) != origin(b.repo) {
		return other, err
	}
	if err := other.Close(); err != nil {
		return nil, err
	}
	o.Token = b.options.Token
	return Open(ctx, o)
}

// origin returns the scheme and host that a repository resolved to, or else all of its location.
func origin(repo *gitwire.Repo) string {
	if u, err := url.Parse(repo.String()); err == nil && u.Host != "" {
		return u.Scheme + "://" + u.Host
	}
	return repo.String()
}

// Close releases the connection and its temporary files.
func (b *Branch) Close() error { return b.repo.Close() }

// String names the branch and its repository, with no secret.
func (b *Branch) String() string {
	return fmt.Sprintf("%s of %s", b.name(), b.repo)
}

// Repo returns the repository's path or URL, with no secret.
func (b *Branch) Repo() string { return b.repo.String() }

func (b *Branch) name() string { return strings.TrimPrefix(b.ref, "refs/heads/") }

// Tip reads the branch as it is now. A branch that does not exist has a tip with no commit and no files.
func (b *Branch) Tip(ctx context.Context) (*Tip, error) {
	id, err := b.repo.Ref(ctx, b.ref)
	if err != nil {
		return nil, err
	}
	return b.tipAt(ctx, id)
}

func (b *Branch) tipAt(ctx context.Context, id plumbing.Hash) (*Tip, error) {
	if id.IsZero() {
		return &Tip{b: b}, nil
	}
	c, err := b.repo.Commit(ctx, id)
	if err != nil {
		return nil, err
	}
	return b.tipOf(c), nil
}

func (b *Branch) tipOf(c *object.Commit) *Tip {
	return &Tip{b: b, id: c.Hash, tree: c.TreeHash}
}
