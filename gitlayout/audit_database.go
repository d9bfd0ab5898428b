package gitlayout

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
)

// FaultDatabaseMismatch is the reason of a publication that differs from a good database and is not withdrawn.
const FaultDatabaseMismatch = "database-mismatch"

// CompareOptions say which publications to compare with which database.
type CompareOptions struct {
	Generation string // its whole digest
	Stream     string // the generation's
	Snapshots  index.Witness[index.Snapshot]
	Seeds      index.Witness[index.Seed] // nil leaves the seeds out

	// ReadBodies downloads each body whose digest no commit has recorded. Otherwise it is not compared.
	ReadBodies bool
	// Since leaves out such bodies up to this commit. Those with a digest cost nothing, and are always compared.
	Since string
}

// A Comparison is what a database says of everything that production has published for its generation.
type Comparison struct {
	Snapshots, Seeds Course
	Mismatches       []Finding // oldest first, snapshots before seeds
	NotCompared      []Finding
	// Rollback is the command that goes back to the last good snapshot.
	// It is "" if no snapshot is wrong, or the branch has no commit to go back to.
	Rollback string
}

// A Course sums up the snapshots of a generation, or the seeds of a stream. Withdrawn ones are only counted.
type Course struct {
	Agree       int   `json:"agree"`
	Differ      int   `json:"differ"`
	NotCompared int   `json:"notCompared"`
	Withdrawn   int   `json:"withdrawn"`
	LastGood    *Mark `json:"lastGood,omitempty"` // the newest that agrees, before FirstWrong if there is one
	FirstWrong  *Mark `json:"firstWrong,omitempty"`
}

// A Mark is where a publication stands in history.
type Mark struct {
	Commit string    `json:"commit"`
	Time   time.Time `json:"time"`
	Cut    int64     `json:"cut"`
}

// CompareHistory compares every publication of a generation, and every seed of its stream, with a
// database. It reads the database once for each kind, and the digests from the commits' trailers.
func (t *Tip) CompareHistory(ctx context.Context, o CompareOptions) (*Comparison, error) {
	snapshots, seeds := slot{digest: o.Generation}, slot{seed: true, digest: o.Stream}
	published, err := t.pastEntries(ctx, snapshots, seeds)
	if err != nil {
		return nil, err
	}
	commits, err := t.commitSet(ctx)
	if err != nil {
		return nil, err
	}
	c := &comparer{tip: t, options: o, commits: commits, withdrawn: t.withdrawnSet()}
	c.done.Snapshots, err = c.compare(ctx, published[snapshots], judgeOf(o.Snapshots, entryFact.snapshotClaim))
	if err == nil && o.Seeds != nil {
		c.done.Seeds, err = c.compare(ctx, published[seeds], judgeOf(o.Seeds, entryFact.seedClaim))
	}
	if err != nil {
		return nil, err
	}
	good := c.done.Snapshots.LastGood
	if c.done.Snapshots.FirstWrong != nil && good != nil && commits.byID[good.Commit] != nil {
		c.done.Rollback = t.b.Command(fmt.Sprintf("rollback %s --to %s", o.Generation, format.Short(good.Commit)))
	}
	return &c.done, nil
}

type comparer struct {
	tip       *Tip
	options   CompareOptions
	commits   commitSet
	withdrawn *withdrawnSet
	done      Comparison
}

// compare judges each body that one entry has named, once.
func (c *comparer) compare(ctx context.Context, published []pastEntry, judge judge) (Course, error) {
	var course Course
	var judged []pastEntry
	for _, p := range firstOfEach(published) {
		withdrawn, err := c.withdrawn.has(ctx, p.entryFact)
		if err != nil {
			return course, err
		}
		if withdrawn {
			course.Withdrawn++
		} else {
			judged = append(judged, p)
		}
	}
	judged, err := c.withDigests(ctx, judged)
	if err != nil || len(judged) == 0 {
		return course, err
	}
	verdicts, err := judge(ctx, judged)
	if err != nil {
		return course, err
	}
	for i, p := range judged {
		c.note(&course, p, verdicts[i])
	}
	return course, nil
}

// withDigests fills in the digests that the trailers lack, and leaves out what Since excuses.
func (c *comparer) withDigests(ctx context.Context, all []pastEntry) ([]pastEntry, error) {
	isNew, err := c.tip.newSince(ctx, c.options.Since)
	if err != nil {
		return nil, err
	}
	all = slices.DeleteFunc(all, func(p pastEntry) bool { return p.Digest == "" && !isNew(p.commit) })
	for i, p := range all {
		if p.Digest != "" || !c.options.ReadBodies {
			continue
		}
		holder, err := c.commits.withBody(ctx, "", p)
		if err == nil && holder != nil {
			all[i].entryFact, err = holder.factFromBody(ctx, "", p.entryFact)
		}
		if err != nil {
			return nil, err
		}
	}
	return all, nil
}

// newSince returns a test of whether a commit came after since. All did, if that is "" or is not in the history.
func (t *Tip) newSince(ctx context.Context, since string) (func(commit string) bool, error) {
	if since == "" {
		return func(string) bool { return true }, nil
	}
	commits, connected, err := t.commitsSince(ctx, since)
	isNew := map[string]bool{}
	for _, c := range commits {
		isNew[c.Hash.String()] = true
	}
	return func(commit string) bool { return isNew[commit] || !connected }, err
}

func (c *comparer) note(course *Course, p pastEntry, verdict index.Verdict) {
	mark := &Mark{Commit: p.commit, Time: p.time, Cut: p.Cut}
	file, _ := c.tip.b.layout.Resolve("", p.Body)
	finding := func(reason, problem string) Finding {
		problem = fmt.Sprintf("%s at cut %d %s", p.slot(), p.Cut, problem)
		return Finding{Reason: reason, Path: file, Commit: p.commit, Problem: problem}
	}
	switch verdict {
	case index.Agrees:
		course.Agree++
		if course.FirstWrong == nil {
			course.LastGood = mark
		}
	case index.Differs:
		course.Differ++
		if course.FirstWrong == nil {
			course.FirstWrong = mark
		}
		c.done.Mismatches = append(c.done.Mismatches, finding(FaultDatabaseMismatch, "differs from the database"))
	default:
		course.NotCompared++
		c.done.NotCompared = append(c.done.NotCompared, finding(index.NotCompared, c.whyNotCompared(p.entryFact)))
	}
}

func (c *comparer) whyNotCompared(f entryFact) string {
	switch {
	case f.Digest != "":
		return "is outside the blocks that the database can be read at"
	case c.options.ReadBodies:
		return "has no digest, and the branch has no sound copy of its body"
	}
	return "has no digest; --read-bodies compares its body"
}
