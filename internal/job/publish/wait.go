package publish

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/ledger"
	"github.com/efgit/efgit/internal/tool/forge"
	"github.com/efgit/efgit/verify"
)

// NotServed means that the host did not serve the publication in time, or GitHub Pages is switched off.
const NotServed = "not-served"

// A Host is a static site that should come to serve a branch.
type Host struct {
	URL     string // of production's index, or of its folder
	Timeout time.Duration
	Limits  format.Limits
	Warn    func(text string) // is told, once each, of answers that some tabs cannot use; may be nil
}

// A Pair is a repository and a host that serves it, by their places among the --repo and --wait-served flags.
type Pair struct{ Repo, Host int }

// Pairs matches repositories with hosts: in order if there are as many of each, or else one with all of the other.
func Pairs(repos, hosts int) ([]Pair, error) {
	if repos != hosts && repos != 1 && hosts != 1 {
		return nil, format.Refuse(format.Usage, "%d repositories cannot be matched with %d sites", repos, hosts).
			Suggest("Give one --wait-served, or one for each --repo in the same order.")
	}
	pairs := make([]Pair, max(repos, hosts))
	for i := range pairs {
		pairs[i] = Pair{Repo: min(i, repos-1), Host: min(i, hosts-1)}
	}
	return pairs, nil
}

// CheckPages fails as [NotServed] if the host is GitHub Pages, and the repository has that switched off.
// Whatever it cannot find out is left to the wait.
func (h Host) CheckPages(ctx context.Context, o gitlayout.Options) error {
	repo, err := forge.ParseRepository(o.Repo)
	if err == nil && forge.IsMissingAtPages(ctx, h.URL) {
		if pages, err := pagesOf(ctx, repo, o.Token); err == nil && pages.Off {
			return pagesOff{repo, pages.Private}
		}
	}
	return nil
}

func pagesOf(ctx context.Context, repo forge.Repository, token string) (forge.Pages, error) {
	access := forge.CurrentJob().Access(repo)
	access.Token = cmp.Or(token, access.Token)
	client, err := forge.Open(ctx, repo, access)
	if err != nil {
		return forge.Pages{}, err
	}
	return client.Pages(ctx)
}

type pagesOff struct {
	repo    forge.Repository
	private bool
}

func (e pagesOff) Error() string { return "Pages is switched off for " + e.repo.Name }

func (e pagesOff) Explain() (reason, fix string) {
	fix = "The push itself is safe. Choose a source at " + e.repo.String() + "/settings/pages."
	if e.private {
		fix += " The repository is private, and the free plan has Pages only for public ones."
	}
	return NotServed, fix
}

// WaitForBranch waits until the host serves every entry of production, and returns the commit that it waited for.
func (h Host) WaitForBranch(ctx context.Context, b *gitlayout.Branch) (commit string, err error) {
	tip, err := b.Tip(ctx)
	if err != nil {
		return "", err
	}
	if tip.Commit() == "" {
		return "", fmt.Errorf("there is no branch %s: nothing is published there", b)
	}
	ix, err := tip.Index(ctx, "")
	if err != nil {
		return "", err
	}
	if len(ix.Bodies()) == 0 {
		return "", format.Refuse(format.Usage, "the branch has no entry to wait for; check --prefix and --site-root")
	}
	return tip.Commit(), h.wait(ctx, b, "", ix)
}

// Look asks once whether the host serves every entry of production, and downloads no body.
func (h Host) Look(ctx context.Context, fetcher verify.Fetcher, tip *gitlayout.Tip) error {
	want, err := tip.Index(ctx, "")
	if err != nil {
		return err
	}
	waiter, err := h.waiterFor(ctx, tip, "")
	if err != nil {
		return err
	}
	fetcher.CrossOrigin = true
	site, err := fetcher.Site(h.URL, "")
	if err != nil {
		return err
	}
	return waiter.Look(ctx, site, want)
}

// WaitForResult waits until the host serves the entries of one run, in a preview's index or in production's for "".
// The repository is the one that the run wrote to, or nil for a directory.
func (h Host) WaitForResult(ctx context.Context, repo *gitlayout.Options, preview string, result *index.Result) error {
	want := index.New()
	for _, merged := range result.Snapshots {
		if merged.Entry.ContentHash != "" {
			want.SetSnapshot(merged.Key, merged.Entry)
		}
	}
	for _, merged := range result.Seeds {
		if merged.Entry.ContentHash != "" {
			want.SetSeed(merged.Key, merged.Entry)
		}
	}
	if repo == nil {
		return h.wait(ctx, nil, preview, want)
	}
	if err := h.CheckPages(ctx, *repo); err != nil {
		return err
	}
	b, err := gitlayout.Open(ctx, *repo)
	if err != nil {
		return err
	}
	defer b.Close()
	return h.wait(ctx, b, preview, want)
}

func (h Host) wait(ctx context.Context, b *gitlayout.Branch, preview string, want *index.Index) error {
	requestTimeout := min(max(h.Timeout, time.Second), 30*time.Second)
	fetcher := verify.Fetcher{Timeout: requestTimeout, Warn: onceEach(h.Warn), CrossOrigin: true}
	site, err := fetcher.Site(h.URL, preview)
	if err != nil {
		return err
	}
	waiter := verify.Waiter{Timeout: h.Timeout, Limits: h.Limits}
	if b != nil {
		tip, err := b.Tip(ctx)
		if err != nil {
			return err
		}
		waiter, err = h.waiterFor(ctx, tip, preview)
		if err != nil {
			return err
		}
	}
	err = waiter.Wait(ctx, site, want)
	if late, ok := errors.AsType[*verify.NotServedError](err); ok {
		return notServed{late}
	}
	return err
}

// waiterFor returns a waiter that also knows the branch's epochs and signatures.
func (h Host) waiterFor(ctx context.Context, tip *gitlayout.Tip, preview string) (verify.Waiter, error) {
	waiter := verify.Waiter{Timeout: h.Timeout, Limits: h.Limits}
	l, err := tip.Ledger(ctx, preview)
	if err != nil || l.Layout < ledger.Layout {
		return waiter, err
	}
	waiter.Epochs = map[string]int64{}
	maps.Copy(waiter.Epochs, l.Epochs)
	if len(l.Signed) > 0 {
		waiter.Signed, err = tip.Manifests(ctx, preview)
	}
	return waiter, err
}

// onceEach keeps a poll from repeating its warnings.
func onceEach(warn func(string)) func(string) {
	if warn == nil {
		return nil
	}
	said := map[string]bool{}
	return func(text string) {
		if !said[text] {
			said[text] = true
			warn(text)
		}
	}
}

type notServed struct{ *verify.NotServedError }

func (e notServed) Explain() (reason, fix string) {
	if last := format.Explain(e.Last); last.Reason == verify.CORSRedirect {
		return NotServed, "The push itself is safe. " + last.Fix
	}
	return NotServed, "The push itself is safe. Likely causes: Pages is not switched on for this branch and folder; " +
		"the push was made with a token, such as GITHUB_TOKEN, whose pushes start no Pages build; " +
		"the URL is not this publication's; or the host is slow, and --wait-timeout is too short."
}
