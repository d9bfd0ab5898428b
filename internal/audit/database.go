package audit

import (
	"context"
	"fmt"
	"slices"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/publication"
)

// FaultDatabaseMismatch means that a publication differs from --db, and is not withdrawn.
const FaultDatabaseMismatch = "database-mismatch"

// CompareOptions say which publications to compare with which database.
type CompareOptions struct {
	Generation string // its whole digest
	Stream     string // the generation's
	Snapshots  index.Witness
	Seeds      index.Witness // nil leaves the seeds out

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
	Agree       int             `json:"agree"`
	Differ      int             `json:"differ"`
	NotCompared int             `json:"notCompared"`
	Withdrawn   int             `json:"withdrawn"`
	LastGood    *index.Revision `json:"lastGood,omitempty"` // the newest that agrees, before FirstWrong if there is one
	FirstWrong  *index.Revision `json:"firstWrong,omitempty"`
}

// Compare compares every publication of a generation, and every seed of its stream, with a
// database. It reads the database once for each kind, and the digests from the commits' trailers.
func Compare(ctx context.Context, tip *gitlayout.Tip, o CompareOptions) (*Comparison, error) {
	state, err := tip.State(ctx, "")
	if err != nil {
		return nil, err
	}
	c := &comparer{tip: tip, options: o, past: tip.Past(ctx), state: state}
	c.done.Snapshots, err = c.compare(ctx, o.Generation, o.Snapshots)
	if err == nil && o.Seeds != nil {
		c.done.Seeds, err = c.compare(ctx, o.Stream, o.Seeds)
	}
	if err != nil {
		return nil, err
	}
	good := c.done.Snapshots.LastGood
	if c.done.Snapshots.FirstWrong != nil && good != nil && c.past.At(good.Commit) != nil {
		rollback := fmt.Sprintf("rollback %s --to %s", o.Generation, format.Short(good.Commit))
		c.done.Rollback = tip.Branch.Command(rollback)
	}
	return &c.done, nil
}

type comparer struct {
	tip     *gitlayout.Tip
	options CompareOptions
	past    *gitlayout.Past
	state   publication.State
	done    Comparison
}

// compare judges each body that a generation's or a stream's entry has named, once.
func (c *comparer) compare(ctx context.Context, key string, witness index.Witness) (Course, error) {
	published, err := c.past.Revisions(key)
	if err != nil {
		return Course{}, err
	}
	// The log misses an entry that was set by amending one of efgit's commits.
	if entry := c.state.Line(key).Entry; entry.Exists() {
		current := entry.Revision()
		current.Commit, current.Time = c.tip.Commit(), entry.Saved()
		published = append(published, current)
	}
	var course Course
	var judged []index.Revision
	for _, r := range index.FirstOfEach(published) {
		withdrawn, err := c.state.IsWithdrawn(r)
		if err != nil {
			return course, err
		}
		if withdrawn {
			course.Withdrawn++
		} else {
			judged = append(judged, r)
		}
	}
	judged, err = c.withDigests(ctx, judged)
	if err != nil || len(judged) == 0 {
		return course, err
	}
	verdicts, err := witness.Judge(ctx, judged)
	if err != nil {
		return course, err
	}
	for i, r := range judged {
		c.note(&course, r, verdicts[i])
	}
	return course, nil
}

// withDigests fills in the digests that the trailers lack, and leaves out what Since excuses.
func (c *comparer) withDigests(ctx context.Context, all []index.Revision) ([]index.Revision, error) {
	if c.options.Since != "" {
		commits, connected, err := c.tip.Git.Since(ctx, c.options.Since)
		if err != nil {
			return nil, err
		}
		isNew := map[string]bool{}
		for _, commit := range commits {
			isNew[commit.Hash.String()] = true
		}
		isExcused := func(r index.Revision) bool { return r.Digest == "" && connected && !isNew[r.Commit] }
		all = slices.DeleteFunc(all, isExcused)
	}
	if !c.options.ReadBodies {
		return all, nil
	}
	for i, r := range all {
		read, err := c.past.WithDigest(r)
		if err != nil {
			return nil, err
		}
		all[i] = read
	}
	return all, nil
}

func (c *comparer) note(course *Course, r index.Revision, verdict index.Verdict) {
	mark := &index.Revision{Commit: r.Commit, Time: r.Time, Cut: r.Cut}
	file, _ := c.tip.Branch.Layout.Resolve("", r.Body)
	finding := func(reason, problem string) Finding {
		problem = fmt.Sprintf("%s at cut %d %s", r, r.Cut, problem)
		return Finding{Reason: reason, Path: file, Commit: r.Commit, Problem: problem}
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
		c.done.NotCompared = append(c.done.NotCompared, finding(index.NotCompared, c.whyNotCompared(r)))
	}
}

func (c *comparer) whyNotCompared(r index.Revision) string {
	switch {
	case r.Digest != "":
		return "is outside the blocks that the database can be read at"
	case c.options.ReadBodies:
		return "has no digest, and the branch has no sound copy of its body"
	}
	return "has no digest; --read-bodies compares its body"
}
