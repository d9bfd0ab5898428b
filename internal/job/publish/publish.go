// Package publish is the job of publishing: it turns a database or a published
// directory into an offer, and writes that to a directory or to a branch and its
// mirrors. It also rolls a branch and its mirrors back, and waits for their hosts.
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
type Target struct {
	Outcome[*gitlayout.Publication]
	Warnings []format.Warning

	restoreCommand string
}

// Run publishes. Its error is the input's. What went wrong at a target is in that target.
func (j Job) Run(ctx context.Context) (prepared Prepared, targets []Target, err error) {
	err = j.Input.Prepare(ctx, func(p Prepared) (err error) {
		prepared = p
		if len(j.Repos) == 0 {
			targets, err = j.toDirectory(ctx, p.Offer)
			return err
		}
		publish := func(b *gitlayout.Branch) (*gitlayout.Publication, error) {
			p.Offer.Page = page.For(j.Page, b)
			return b.Publish(ctx, p.Offer, j.Options)
		}
		targets, err = ToBranches(ctx, j.Repos, j.Options.MaxSiteSize, publish)
		warnOfGaps(targets)
		return err
	})
	return prepared, targets, err
}

func (j Job) toDirectory(ctx context.Context, offer index.Offer) ([]Target, error) {
	offer.Page = page.For(j.Page, nil)
	result, err := j.Out.Publish(ctx, offer, j.Options.Rules)
	if errors.Is(err, produce.ErrMoved) {
		return nil, err
	}
	var target Target
	target.Name, target.Err = j.Out.Dir, err
	if err == nil {
		target.Value = &gitlayout.Publication{Result: result, Index: filepath.Join(j.Out.Dir, index.FileName)}
		target.Warnings = result.Warnings
	}
	if err == nil && j.Options.Rules.Correct {
		target.warn(NothingWithdrawn, "a directory has no ledger, so --correct withdraws nothing: "+
			"a tab that installed a wrong snapshot keeps it")
	}
	return []Target{target}, nil
}

// ToBranches calls write with each repository's branch in turn.
// Its only error is [produce.ErrMoved], after which the offer must be prepared again.
// Once a repository is written that is a mirror's own failure, since starting over would hide the commit.
func ToBranches(
	ctx context.Context,
	repos []gitlayout.Options,
	maxSiteSize int64,
	write func(*gitlayout.Branch) (*gitlayout.Publication, error),
) ([]Target, error) {
	var targets []Target
	committed := false
	for _, repo := range repos {
		var target Target
		outcome := On(ctx, repo, func(b *gitlayout.Branch) (*gitlayout.Publication, error) {
			// A mirror that missed the wrong runs has withdrawn nothing, and would take the bad database.
			if len(targets) > 0 && format.Reason(targets[0].Err) == index.Withdrawn {
				return nil, targets[0].Err
			}
			done, err := write(b)
			if err == nil {
				target = TargetOf(b, done, maxSiteSize)
				target.warnOfJekyll(ctx, b, repo)
			}
			return done, err
		})
		target.Outcome = outcome
		if errors.Is(target.Err, produce.ErrMoved) && !committed {
			return nil, target.Err
		}
		committed = committed || target.Err == nil && target.Value.Commit != ""
		targets = append(targets, target)
	}
	return targets, nil
}

// TargetOf describes a publication that succeeded on a branch.
func TargetOf(b *gitlayout.Branch, done *gitlayout.Publication, maxSiteSize int64) Target {
	target := Target{
		Outcome:        Outcome[*gitlayout.Publication]{Repo: b.Repo(), Name: b.String(), Value: done},
		Warnings:       slices.Clone(done.Warnings),
		restoreCommand: b.Command("restore"),
	}
	target.warnOfRoom(b, cmp.Or(maxSiteSize, PagesLimit))
	target.warnOfUncompared()
	return target
}
