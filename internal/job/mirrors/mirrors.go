// Package mirrors is the one loop over repositories. The first decides, and its mirrors follow.
package mirrors

import (
	"cmp"
	"context"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/gitlayout"
)

// A Mode says what a job does to the repositories after the first.
type Mode int

// The modes.
const (
	Follow Mode = iota // copy the first's state, unless the first refused or failed
	Repeat             // do the same there, unless the first refused or failed
	Apart              // do the same there, whatever became of the first
)

// A Job is one command on a repository and its mirrors.
type Job[T any] struct {
	Repos []gitlayout.Options
	Mode  Mode
	Act   func(*gitlayout.Branch) (T, gitlayout.Written, error)

	// Copy says what a mirror copies of the first's result. If it is nil, that is production's state.
	Copy func(T) Copy
	// Advise returns warnings about a repository that was written. It may be nil.
	Advise func(*gitlayout.Branch) []format.Warning
}

// An Outcome is what a job did at one repository.
type Outcome[T any] struct {
	Repo  string // its path or URL; as it was given if it could not be opened
	Name  string // for people: the branch and the repository
	Value T      // of no use if there is an error; the first's, for a mirror that followed
	gitlayout.Written
	Warnings []format.Warning
	Err      error
}

// Run returns an outcome for each repository that it came to, in order.
func (j Job[T]) Run(ctx context.Context) []Outcome[T] {
	branches := make([]*gitlayout.Branch, len(j.Repos))
	outcomes := make([]Outcome[T], len(j.Repos))
	realTime := time.Now()
	for i, repo := range j.Repos {
		repo.RealTime = realTime
		b, err := gitlayout.Open(ctx, repo)
		outcomes[i] = Outcome[T]{Repo: repo.Repo, Name: repo.Repo, Err: err}
		if err == nil {
			defer b.Close()
			branches[i], outcomes[i].Repo, outcomes[i].Name = b, b.Repo(), b.String()
		}
	}
	first, decided := branches[0], &outcomes[0]
	if first != nil && j.Mode == Follow {
		first.Mirrors = lastGoodTips(ctx, branches[1:])
	}
	for i, b := range branches {
		o := &outcomes[i]
		switch {
		case i > 0 && decided.Err != nil && j.Mode != Apart:
			if !format.Explain(decided.Err).Refused && j.Repos[0].Warn != nil {
				j.Repos[0].Warn("no mirror was written. To go on without the first repository, name a mirror first")
			}
			return outcomes[:1]
		case b == nil:
			continue
		case i > 0 && j.Mode == Follow:
			var c Copy
			if j.Copy != nil {
				c = j.Copy(decided.Value)
			}
			o.Value = decided.Value
			o.Written, o.Err = c.follow(ctx, b, first, decided.Written)
		default:
			o.Value, o.Written, o.Err = j.Act(b)
		}
		if o.Err == nil && j.Advise != nil {
			o.Warnings = j.Advise(b)
		}
	}
	return outcomes
}

// lastGoodTips reads the mirrors before the first repository is read, so that a racing writer cannot put one ahead.
// One that does not answer soon is left out: a mirror that is down must not hold up the first.
func lastGoodTips(ctx context.Context, mirrors []*gitlayout.Branch) (tips []*gitlayout.Tip) {
	const patience = 20 * time.Second
	for _, b := range mirrors {
		if b == nil {
			continue
		}
		ctx, cancel := context.WithTimeout(ctx, patience)
		if tip, err := lastGoodTip(ctx, b); err == nil {
			tips = append(tips, tip)
		}
		cancel()
	}
	return tips
}

// lastGoodTip looks behind what another tool has done to a mirror, since the mirror's decisions come back when it is mended.
func lastGoodTip(ctx context.Context, b *gitlayout.Branch) (*gitlayout.Tip, error) {
	tip, err := b.Tip(ctx)
	if err != nil {
		return nil, err
	}
	keeper, err := tip.LostKeeper(ctx)
	if err != nil {
		return nil, err
	}
	tip = cmp.Or(keeper, tip)
	if err := tip.CheckUndamaged(ctx); format.Reason(err) != gitlayout.Damaged {
		return tip, err
	}
	return tip.LastOwn(ctx)
}
