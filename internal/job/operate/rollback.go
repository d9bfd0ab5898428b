// Package operate has the jobs of an operator's explicit acts, each on a repository and its mirrors.
package operate

import (
	"context"
	"slices"
	"strings"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/job/mirrors"
	"github.com/efgit/efgit/internal/publication"
	"github.com/efgit/efgit/verify"
)

// RolledBack is what a rollback or a release did.
type RolledBack struct {
	Generation         string         `json:"generation"`
	Entry              index.Snapshot `json:"snapshot"` // as the index now has it
	WithdrawnSnapshots int            `json:"withdrawnSnapshots,omitempty"`
	WithdrawnSeeds     int            `json:"withdrawnSeeds,omitempty"`
}

// A Rollback puts back the entry that a generation had at a commit, withdraws the later ones and the
// stream's later seeds, and holds the generation. With no commit, it ends the hold instead.
type Rollback struct {
	Generation string // a label, or the start of a digest
	Commit     string // of the first repository
	Note       string
}

// Run decides on the first repository, and the mirrors follow.
func (r Rollback) Run(ctx context.Context, repos []gitlayout.Options) []mirrors.Outcome[RolledBack] {
	act := func(b *gitlayout.Branch) (RolledBack, gitlayout.Written, error) { return r.On(ctx, b) }
	return mirrors.Job[RolledBack]{Repos: repos, Act: act}.Run(ctx)
}

// On acts on one branch.
func (r Rollback) On(ctx context.Context, b *gitlayout.Branch) (done RolledBack, w gitlayout.Written, err error) {
	w, err = b.Revise(ctx, "", func(d *gitlayout.Draft) ([]gitlayout.Commit, error) {
		current, err := findGeneration(d.Tip, d.State, r.Generation)
		if err != nil {
			return nil, err
		}
		done = RolledBack{Generation: current.Key, Entry: current.Snapshot}
		e := gitlayout.Event{Action: gitlayout.ActionRelease, Target: current.Key, Note: r.Note}
		if r.Commit == "" {
			d.State = d.State.Release(current.Key)
			return d.Commits(ctx, e)
		}
		if err := r.rollBack(ctx, d, &done); err != nil {
			return nil, err
		}
		e.Action, e.Withdrawn = gitlayout.ActionRollback, done.WithdrawnSnapshots+done.WithdrawnSeeds
		return d.Commits(ctx, e)
	})
	return done, w, err
}

func (r Rollback) rollBack(ctx context.Context, d *gitlayout.Draft, done *RolledBack) error {
	then, err := d.Tip.Ancestor(ctx, r.Commit)
	if err != nil {
		return err
	}
	target, err := targetAt(ctx, d.Tip, then, done.Generation)
	if err != nil {
		return err
	}
	target.Note, d.Sources = r.Note, append(d.Sources, then)
	var withdrawn []index.Revision
	d.State, withdrawn, err = d.State.Rollback(d.Act, target)
	done.Entry = d.State.Line(done.Generation).Entry.Snapshot
	for _, body := range withdrawn {
		if body.IsSeed() {
			done.WithdrawnSeeds++
		} else {
			done.WithdrawnSnapshots++
		}
	}
	return err
}

// targetAt finds what a generation had at an earlier commit, and checks its bodies. It reads no further back.
func targetAt(ctx context.Context, tip, then *gitlayout.Tip, generation string) (to publication.Target, err error) {
	state, err := then.State(ctx, "")
	if err != nil {
		return to, err
	}
	to.Commit = then.Commit()
	to.Snapshot, err = findDigest(then, state, generation)
	if err != nil {
		return to, err
	}
	limits := tip.Branch.Options.Limits
	if err := verify.CheckEntry(ctx, then.Site(""), to.Snapshot, limits); err != nil {
		return to, err
	}
	if seed := state.Line(to.Snapshot.Snapshot.Stream).Entry; seed.Exists() {
		// A bad seed must not stop the way back to a good snapshot.
		err := verify.CheckEntry(ctx, then.Site(""), seed, limits)
		if err == nil {
			to.Seed = seed
		} else if format.Reason(err) != verify.UnsoundBody {
			return to, err
		}
	}
	to.Later, err = laterThan(ctx, to, tip, then, state)
	return to, err
}

// laterThan leaves out a body that led up to the target and was then only put back, as by a rollback that went too far.
func laterThan(
	ctx context.Context, to publication.Target, tip, then *gitlayout.Tip, state publication.State,
) ([]index.Revision, error) {
	events, err := tip.EventsSince(ctx, then)
	if err != nil {
		return nil, err
	}
	goodCuts := map[string]int64{to.Snapshot.Key: to.Snapshot.Cut(), to.Snapshot.Snapshot.Stream: to.Seed.Cut()}
	var later []index.Revision
	for _, e := range slices.Backward(events) {
		for _, f := range e.Entries {
			goodCut, isOurs := goodCuts[f.Key()]
			if !isOurs || e.Preview != "" || f.Lost {
				continue
			}
			wasPutBack := e.Action == gitlayout.ActionRollback || e.Action == gitlayout.ActionRestore ||
				f.IsSeed() && f.Lowered
			stoodWithdrawn, err := state.IsWithdrawn(f.Revision)
			if err != nil {
				return nil, err
			}
			if !wasPutBack || f.Cut > goodCut || stoodWithdrawn {
				later = append(later, e.Revision(f))
			}
		}
	}
	return later, nil
}

// findGeneration finds production's entry by a label, or by the start of its digest.
func findGeneration(tip *gitlayout.Tip, state publication.State, name string) (index.Entry, error) {
	if digest, isLabel := state.Labels()[name]; isLabel {
		return findDigest(tip, state, digest)
	}
	start := strings.ToLower(name)
	if !gitlayout.IsHex(start) {
		return index.Entry{}, format.Refuse(format.Usage,
			"%q is not a label, a generation's digest, or at least four digits of one", name)
	}
	return findDigest(tip, state, start)
}

func findDigest(tip *gitlayout.Tip, state publication.State, start string) (index.Entry, error) {
	var generations []string
	for _, entry := range state.Entries() {
		generations = append(generations, entry.Revision().Generation)
	}
	digest, err := gitlayout.Only(start, slices.Values(generations))
	if err == nil && digest == "" {
		const problem = "the index has no generation %s at commit %s"
		err = format.Refuse(gitlayout.UnknownGeneration, problem, start, format.Short(tip.Commit())).
			Suggest("`efgit log --generation %s` lists its publications.", start).
			With("generation", start)
	}
	return state.Line(digest).Entry, err
}
