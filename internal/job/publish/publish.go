// Package publish is the job of publishing: it turns a database or a published directory into an
// offer, and writes that to a directory or to a branch and its mirrors. It also waits for their hosts.
package publish

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/job/mirrors"
	"github.com/efgit/efgit/internal/job/page"
	"github.com/efgit/efgit/produce"
)

// A Job is one run of publish.
type Job struct {
	Input   Input
	Repos   []gitlayout.Options // the first, and then its mirrors
	Out     produce.Output      // used if there are no Repos
	Options gitlayout.PublishOptions
	Page    bool // add the page to a site that lacks it
}

// A Target is what became of an offer at one branch or directory.
type Target = mirrors.Outcome[*gitlayout.Publication]

// Run publishes. Its error is the input's. What went wrong at a target is in that target.
func (j Job) Run(ctx context.Context) (prepared Prepared, targets []Target, err error) {
	err = j.Input.Prepare(ctx, func(p Prepared) error {
		prepared = p
		if len(j.Repos) == 0 {
			targets = []Target{j.toDirectory(ctx, p.Offer)}
		} else {
			write := func(b *gitlayout.Branch) (*gitlayout.Publication, error) {
				p.Offer.Page = page.For(j.Page, nil)
				return b.Publish(ctx, p.Offer, j.Options)
			}
			targets = ToBranches(ctx, j.Repos, "", j.Options, write)
		}
		first := &targets[0]
		if j.Input.Options.FloorEvery != 0 && first.Err == nil && first.Value.Outcome == index.Published {
			first.Warnings = append(first.Warnings, warnOfSlowInstall(ctx, p.Plan)...)
		}
		return Moved(targets)
	})
	return prepared, targets, err
}

// Moved returns the first target's error if that is [produce.ErrMoved], after which the offer must be prepared again.
func Moved(targets []Target) error {
	if errors.Is(targets[0].Err, produce.ErrMoved) {
		return targets[0].Err
	}
	return nil
}

func (j Job) toDirectory(ctx context.Context, offer index.Offer) Target {
	offer.Page = page.For(j.Page, page.DirectoryLog(j.Options.Rules))
	result, err := j.Out.Publish(ctx, offer, j.Options.Rules)
	if err != nil {
		return Target{Name: j.Out.Dir, Err: err}
	}
	done := &gitlayout.Publication{Result: result, Index: filepath.Join(j.Out.Dir, index.FileName)}
	target := Target{Name: j.Out.Dir, Value: done, Warnings: result.Warnings}
	if j.Options.Rules.Correct {
		const text = "a directory has no ledger, so --correct withdraws nothing: a tab that installed a wrong snapshot keeps it"
		target.Warnings = append(target.Warnings, warningf(NothingWithdrawn, text))
	}
	return target
}

// ToBranches calls write with the first repository's branch. The mirrors then copy production, or the preview if one is named.
func ToBranches(
	ctx context.Context,
	repos []gitlayout.Options,
	preview string,
	o gitlayout.PublishOptions,
	write func(*gitlayout.Branch) (*gitlayout.Publication, error),
) []Target {
	targets := mirrors.Job[*gitlayout.Publication]{
		Repos: repos,
		Act: func(b *gitlayout.Branch) (*gitlayout.Publication, gitlayout.Written, error) {
			done, err := write(b)
			if err != nil {
				return nil, gitlayout.Written{}, err
			}
			done.Warnings = append(done.Warnings, warningsOf(b, done, cmp.Or(o.MaxSiteSize, PagesLimit))...)
			return done, done.Written, nil
		},
		Copy: func(done *gitlayout.Publication) mirrors.Copy {
			return mirrors.Copy{Preview: preview, Bodies: done.Bodies, Limits: o}
		},
		Advise: func(b *gitlayout.Branch) []format.Warning { return warnOfJekyll(ctx, b) },
	}.Run(ctx)
	for i, target := range targets {
		switch {
		case target.Err != nil:
		case i == 0:
			targets[i].Warnings = slices.Concat(target.Value.Warnings, target.Warnings)
		default:
			targets[i].Value = asMirrored(target)
		}
	}
	return targets
}

// asMirrored returns the first repository's publication as it went at a mirror.
func asMirrored(mirror Target) *gitlayout.Publication {
	result := *mirror.Value.Result
	result.Correction = nil
	if mirror.Changed {
		result.Outcome = index.Published
	} else if result.Outcome == index.Published {
		result.Outcome = index.Unchanged
	}
	return &gitlayout.Publication{Result: &result, Written: mirror.Written, Index: mirror.Value.Index}
}
