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
	"github.com/efgit/efgit/internal/tool/failure"
	"github.com/efgit/efgit/internal/tool/forge"
	"github.com/efgit/efgit/verify"
)

// NotServed means that the host did not serve the publication in time, or GitHub Pages is switched off.
const NotServed = "not-served"

func notServed(problem, advice string) error {
	return failure.New(NotServed, "%s", problem).Suggest("The push itself is safe. %s", advice)
}

// A Wait waits until a static host serves what was published.
type Wait struct {
	URL     string            // of production's index, or of its folder
	Repo    gitlayout.Options // after a run that wrote a directory, only its Limits and Warn
	Preview string
	Result  *index.Result // the run whose entries to wait for; nil for every entry of production
	Timeout time.Duration
}

// Run returns the repository's name, and the commit that was its tip.
func (w Wait) Run(ctx context.Context) (repo, commit string, err error) {
	if w.Repo.Repo == "" {
		return "", "", w.poll(ctx, verify.Waiter{Limits: w.Repo.Limits}, entriesOf(w.Result))
	}
	b, err := gitlayout.Open(ctx, w.Repo)
	if err != nil {
		return w.Repo.Repo, "", err
	}
	defer b.Close()
	commit, err = w.forBranch(ctx, b)
	return b.Repo(), commit, err
}

func (w Wait) forBranch(ctx context.Context, b *gitlayout.Branch) (commit string, err error) {
	if err := CheckPages(ctx, w.URL, w.Repo); err != nil {
		return "", err
	}
	tip, err := b.Tip(ctx)
	if err != nil {
		return "", err
	}
	if tip.Commit() == "" {
		return "", fmt.Errorf("there is no branch %s: nothing is published there", b)
	}
	want, err := w.wanted(ctx, tip)
	if err != nil {
		return "", err
	}
	waiter, err := waiterFor(ctx, tip, w.Preview)
	if err != nil {
		return "", err
	}
	return tip.Commit(), w.poll(ctx, waiter, want)
}

func (w Wait) wanted(ctx context.Context, tip *gitlayout.Tip) (*index.Index, error) {
	if w.Result != nil {
		return entriesOf(w.Result), nil
	}
	ix, err := tip.Index(ctx, "")
	if err == nil && len(ix.Bodies()) == 0 {
		err = format.Refuse(format.Usage, "the branch has no entry to wait for; check --prefix and --site-root")
	}
	return ix, err
}

func entriesOf(result *index.Result) *index.Index {
	ix := index.New()
	for _, merged := range result.Snapshots {
		if merged.Entry.ContentHash != "" {
			ix.SetSnapshot(merged.Key, merged.Entry)
		}
	}
	for _, merged := range result.Seeds {
		if merged.Entry.ContentHash != "" {
			ix.SetSeed(merged.Key, merged.Entry)
		}
	}
	return ix
}

func (w Wait) poll(ctx context.Context, waiter verify.Waiter, want *index.Index) error {
	said := map[string]bool{}
	warnOnce := func(text string) {
		if !said[text] {
			said[text] = true
			w.Repo.Warn(text)
		}
	}
	requestTimeout := min(max(w.Timeout, time.Second), 30*time.Second)
	site, err := verify.Fetcher{Timeout: requestTimeout, Warn: warnOnce, CrossOrigin: true}.Site(w.URL, w.Preview)
	if err != nil {
		return err
	}
	waiter.Timeout = w.Timeout
	err = waiter.Wait(ctx, site, want)
	late, isLate := errors.AsType[*verify.NotServedError](err)
	if !isLate {
		return err
	}
	if last := format.Explain(late.Last); last.Reason == verify.CORSRedirect {
		return notServed(late.Error(), last.Fix)
	}
	return notServed(late.Error(), "Likely causes: Pages is not switched on for this branch and folder; "+
		"the push was made with a token, such as GITHUB_TOKEN, whose pushes start no Pages build; "+
		"the URL is not this publication's; or the host is slow, and --wait-timeout is too short.")
}

// Look asks once whether a host serves every entry of production, and downloads no body.
func Look(ctx context.Context, fetcher verify.Fetcher, url string, tip *gitlayout.Tip) error {
	want, err := tip.Index(ctx, "")
	if err != nil {
		return err
	}
	waiter, err := waiterFor(ctx, tip, "")
	if err != nil {
		return err
	}
	fetcher.CrossOrigin = true
	site, err := fetcher.Site(url, "")
	if err != nil {
		return err
	}
	return waiter.Look(ctx, site, want)
}

// waiterFor returns a waiter that knows the branch's epochs and signatures.
func waiterFor(ctx context.Context, tip *gitlayout.Tip, preview string) (verify.Waiter, error) {
	waiter := verify.Waiter{Limits: tip.Branch.Options.Limits}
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

// CheckPages fails as [NotServed] if a URL is on GitHub Pages, and the repository has that switched off.
// Whatever it cannot find out is left to the wait.
func CheckPages(ctx context.Context, url string, o gitlayout.Options) error {
	repo, err := forge.ParseRepository(o.Repo)
	if err == nil && forge.IsMissingAtPages(ctx, url) {
		if pages, err := pagesOf(ctx, repo, o.Token); err == nil && pages.Off {
			advice := "Choose a source at " + repo.String() + "/settings/pages."
			if pages.Private {
				advice += " The repository is private, and the free plan has Pages only for public ones."
			}
			return notServed("Pages is switched off for "+repo.Name, advice)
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
