// Package gitlayout keeps a publication on a git branch, with no clone.
//
// [Open] a branch, then [Branch.Publish] an offer on it. [Branch.Tip] reads it: its files and its [Tip.Log].
// Every write plans commits on the tip, pushes them with one compare-and-swap, and plans again after
// a lost race, so any number of writers may share a branch. An error that is a *format.Refusal
// means that nothing was written, and [format.Explain] gives the reason and the advice of any error.
//
// The package turns a publication's state into commits, and commits into a state and a log. It has no rule
// of its own about what that state may become. Beyond what the example shows, its names serve efgit's other
// packages, and may change.
//
// A branch written by one release opens in every later one. docs/design.md
// describes its files and its commit trailers.
package gitlayout

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/kballard/go-shellquote"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/signature"
	"github.com/efgit/efgit/internal/layout"
	"github.com/efgit/efgit/internal/tool/gittree"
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
	RealTime     time.Time // of a new epoch, which is the same on a repository and its mirrors; the present if zero
	SourceCommit string    // recorded in each commit
	Run          string    // the URL of the CI run, recorded in each commit
	Limits       format.Limits
	Keys         signature.Keys // the project's; with a private one, production's manifests are signed

	Warn   func(text string)
	Secret func(secret string) // told of each credential, so that output can be screened
}

// A Branch is a publication's place in a repository.
type Branch struct {
	Options Options
	Git     *gittree.Repo
	Layout  layout.Layout
	// Mirrors are the copies that are to follow this one. No draft is made while one has a later decision.
	Mirrors []*Tip

	name    string
	indexes *gittree.Cache[Entries]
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
		Options: o,
		Git:     &gittree.Repo{Repo: repo},
		Layout:  paths,
		name:    strings.TrimPrefix(ref.String(), "refs/heads/"),
		indexes: new(gittree.Cache[Entries]),
	}, nil
}

// Close releases the connection and its temporary files.
func (b *Branch) Close() error { return b.Git.Close() }

// String names the branch and its repository, with no secret.
func (b *Branch) String() string {
	return fmt.Sprintf("%s of %s", b.name, b.Git)
}

// Repo returns the repository's path or URL, with no secret.
func (b *Branch) Repo() string { return b.Git.String() }

// Name returns the branch's name.
func (b *Branch) Name() string { return b.name }

func (b *Branch) ref() string { return "refs/heads/" + b.name }

// Keeper returns the ref that holds efgit's last commit, whatever is forced onto the branch.
func (b *Branch) Keeper() string { return "refs/efgit/" + b.name }

// Now returns the time of a pin or a hold, which needs no more precision than a commit's.
func (b *Branch) Now() time.Time { return b.Options.Now().UTC().Truncate(time.Second) }

// Warn tells the operator of something that does not stop the run.
func (b *Branch) Warn(text string, args ...any) { b.Options.Warn(fmt.Sprintf(text, args...)) }

// Command returns the start of an efgit command line that is aimed at this branch, for advice.
func (b *Branch) Command(name string) string {
	words := []string{"--repo", b.Repo()}
	if b.name != defaultBranch {
		words = append(words, "--branch", b.name)
	}
	if b.Layout.Root != "" {
		words = append(words, "--site-root", b.Layout.Root)
	}
	if b.Layout.Home != b.Layout.Root {
		words = append(words, "--prefix", b.Layout.Home)
	}
	return "efgit " + name + " " + shellquote.Join(words...)
}
