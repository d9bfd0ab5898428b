package main

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/produce"
)

// publishFlags are the flags that publish and preview publish share.
type publishFlags struct {
	Repo []string `group:"Where" xor:"target" sep:"none" placeholder:"REPO" help:"A URL, a path or a remote's name. Repeat it for mirrors."`
	offerFlags
	servedFlags
	writeFlags
}

func (f *publishFlags) repos() []string {
	return slices.DeleteFunc(slices.Clone(f.Repo), func(repo string) bool { return strings.TrimSpace(repo) == "" })
}

// A deliverer puts an offer on one branch.
type deliverer func(*gitlayout.Branch, context.Context, index.Offer, gitlayout.PublishOptions) (*gitlayout.Publication, error)

// toBranches tries every repository, whatever became of the others: a mirror is for the day that the first one fails.
func (f *publishFlags) toBranches(
	ctx context.Context,
	c *console,
	s supply,
	deliver deliverer,
) ([]*publishReport, error) {
	options := f.publishOptions(f.now())
	var reports []*publishReport
	for i, repo := range f.repos() {
		o := f.writeOptions(c, repo)
		if i > 0 {
			o.Token = ""
		}
		var done *gitlayout.Publication
		b, err := gitlayout.Open(ctx, o)
		if err == nil {
			s.offer.Page = pageFor(f.Page, b)
			done, err = deliver(b, ctx, s.offer, options)
			_ = b.Close() // it holds only connections and temporary files
		} else {
			c.hideArguments([]string{repo})
		}
		if errors.Is(err, produce.ErrMoved) {
			return nil, err
		}
		r := newBranchReport(c, b, s, f.DryRun, cmp.Or(options.MaxSiteSize, pagesLimit), done, err)
		r.Repo, r.target = cmp.Or(r.Repo, repo), cmp.Or(r.target, repo)
		reports = append(reports, r)
	}
	return reports, nil
}

// Validate is called by kong.
func (f *publishFlags) Validate() error { return f.check() }

// report prints what became of the first target and of its mirrors, waits for the host if asked, and gives the exit code.
func (f *publishFlags) report(ctx context.Context, c *console, reports []*publishReport) error {
	first := reports[0]
	first.Mirrors = reports[1:]
	first.print(c)
	code, wrote := first.exitCode(), first.Commit != ""
	for _, mirror := range first.Mirrors {
		mirror.printAsMirror(c)
		code, wrote = cmp.Or(code, mirror.exitCode()), wrote || mirror.Commit != ""
	}
	if code != exitDone && wrote {
		code = exitFailed // the other codes promise that nothing was written
	}
	if f.WaitServed != "" && !f.DryRun && first.result != nil {
		if err := f.wait(ctx, c, first.Preview, first.entries(), f.limits()); err != nil {
			p := problemOf(err)
			c.explain(p)
			first.Reason, first.Message, first.Fix, code = p.Reason, p.Message, p.Fix, cmp.Or(code, p.exitCode())
		} else {
			first.Served = true
		}
	}
	if err := c.emit(first); err != nil {
		return err
	}
	return reported(code)
}
