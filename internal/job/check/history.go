package check

import (
	"context"
	"slices"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/internal/audit"
	"github.com/efgit/efgit/verify"
)

// A History is what the database says of all that was published for one generation and its stream.
type History struct {
	Generation string       `json:"generation"`
	Snapshots  audit.Course `json:"snapshots"`
	Seeds      audit.Course `json:"seeds"`
	// Rollback is the command that goes back to the last good snapshot, if one is wrong and there is a way back.
	Rollback string `json:"rollback,omitempty"`
}

// IsWrong reports whether a snapshot or a seed differs from the database, and is not withdrawn.
func (h History) IsWrong() bool { return h.Snapshots.Differ+h.Seeds.Differ > 0 }

// checkCommits checks the branch's commits. What a later commit repaired is only a warning.
func (c *checker) checkCommits(ctx context.Context) error {
	if c.location.Tip != nil {
		c.Commit = c.location.Tip.Commit()
	}
	if c.History == nil {
		return nil
	}
	if c.location.Tip == nil {
		return format.Refuse(format.Usage, "--history needs --repo: only a branch has commits")
	}
	report, err := audit.Run(ctx, c.location.Tip, *c.History)
	if err != nil {
		return err
	}
	c.Commits = report.Commits
	for _, found := range report.Findings {
		if found.IsFault() {
			c.Faults = append(c.Faults, faultOf(*found))
		} else {
			c.Warnings = append(c.Warnings, faultOf(*found))
		}
	}
	return nil
}

// compareHistories takes each chosen generation that the database holds, the one published last first.
func (c *checker) compareHistories(ctx context.Context) error {
	if c.History == nil || c.Database == nil || c.Preview != "" {
		return nil
	}
	newestFirst := func(a, b string) int { return c.compareSaved(b, a) }
	streamsDone := map[string]bool{}
	for _, generation := range slices.SortedFunc(slices.Values(c.chosen), newestFirst) {
		witness, err := c.witness(ctx, generation)
		if cannotAnswer(err) {
			continue // comparing the entry says so
		}
		if err != nil {
			return err
		}
		o := audit.CompareOptions{
			Generation: generation,
			Stream:     c.entry(generation).Stream,
			Snapshots:  witness,
			ReadBodies: c.History.ReadBodies,
			Since:      c.History.Since,
		}
		if !streamsDone[o.Stream] {
			streamsDone[o.Stream] = true
			o.Seeds, err = c.Database.StreamWitness(ctx, "", o.Stream, c.limits)
			if err != nil {
				return err
			}
		}
		comparison, err := audit.Compare(ctx, c.location.Tip, o)
		if err != nil {
			return err
		}
		c.addHistory(generation, comparison)
	}
	return nil
}

func (c *checker) addHistory(generation string, comparison *audit.Comparison) {
	h := History{generation, comparison.Snapshots, comparison.Seeds, comparison.Rollback}
	c.Histories = append(c.Histories, h)
	if len(c.Histories) == 1 || c.FirstWrong == nil && h.Snapshots.FirstWrong != nil {
		c.LastGood, c.FirstWrong = h.Snapshots.LastGood, h.Snapshots.FirstWrong
	}
	for _, mismatch := range comparison.Mismatches {
		c.Faults = append(c.Faults, faultOf(mismatch))
	}
	for _, skipped := range comparison.NotCompared {
		c.Warnings = append(c.Warnings, faultOf(skipped))
	}
}

func faultOf(f audit.Finding) verify.Fault {
	return verify.Fault{Reason: f.Reason, Path: f.Path, Message: f.Problem, Commit: f.Commit, RepairedBy: f.RepairedBy}
}
