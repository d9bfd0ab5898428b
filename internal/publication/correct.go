package publication

import (
	"slices"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
)

// Correct takes the operator's word that the candidates are right. It ends their holds, withdraws
// what their witnesses show to be wrong, and starts a new epoch wherever it withdrew anything.
//
// A candidate with no Make is a witness alone, as a database is for its stream when no seed is asked for.
func (s State) Correct(act Act, candidates ...Candidate) (State, []Decision, *index.Correction, error) {
	s = s.fork()
	c := corrector{&s, act, &index.Correction{Withdrawn: []index.Revision{}, NotCompared: []index.Revision{}}}
	decisions := make([]Decision, len(candidates))
	for i, candidate := range candidates {
		d, err := c.correct(candidate)
		if candidate.mayBeLeftOut(err) {
			d, err = candidate.leftOut(err), nil
		}
		if err != nil {
			return State{}, nil, nil, err
		}
		decisions[i] = d
	}
	return s, decisions, c.done, nil
}

type corrector struct {
	*State
	act  Act
	done *index.Correction
}

func (c corrector) correct(candidate Candidate) (Decision, error) {
	line := c.Line(candidate.Entry.Key)
	if err := checkEpochs(line, c.act.Mirrors); err != nil {
		return Decision{}, err
	}
	if candidate.Entry.IsSeed {
		return c.correctSeed(line, candidate)
	}
	if err := checkReach(c.act, line, candidate); err != nil {
		return Decision{}, err
	}
	if why := whyIdle(c.act, line.Entry, candidate); why != "" && candidate.Entry.Cut() != line.Entry.Cut() {
		return Decision{Outcome: index.Skipped, Why: why}, nil
	}
	made, err := candidate.Make()
	if err != nil {
		return Decision{}, err
	}
	d, err := c.withdrawWrong(line, candidate, made)
	if err != nil {
		return d, err
	}
	c.done.Released = c.done.Released || line.Hold != nil
	c.setHold(line.Key, nil)
	return d, c.take(&d, candidate, made)
}

// correctSeed first gives the stream its newest good seed. An offered one must then reach as far as that.
func (c corrector) correctSeed(line Line, candidate Candidate) (d Decision, err error) {
	var made index.Entry
	if candidate.Make != nil {
		if why := whyIdle(c.act, line.Entry, candidate); why != "" {
			return Decision{Outcome: index.Skipped, Why: why}, nil
		}
		made, err = candidate.Make()
		if err != nil {
			return d, err
		}
	}
	d, err = c.withdrawWrong(line, candidate, made)
	if err != nil {
		return d, err
	}
	if err := c.replaceWithdrawnSeed(c.act, line.Key); err != nil || !made.Exists() {
		return d, err
	}
	if err := checkReach(c.act, c.Line(line.Key), candidate); err != nil {
		return d, err
	}
	return d, c.take(&d, candidate, made)
}

// take makes a candidate the entry. One from a site brings that site's epoch, so that the next run may follow it.
func (c corrector) take(d *Decision, candidate Candidate, made index.Entry) error {
	line := c.Line(made.Key)
	c.setEpoch(line.Key, max(line.Epoch, candidate.Epoch))
	if made.ContentHash() == line.Entry.ContentHash() {
		kept, err := c.keep(made)
		d.Outcome = kept.Outcome
		return err
	}
	d.Outcome = index.Published
	return c.setEntry(line.Key, made, candidate.Copied)
}

// withdrawWrong withdraws each of a line's bodies, here and on the mirrors, that the candidate shows to be wrong.
// The candidate's own entry, made, is none if it is a witness alone.
func (c corrector) withdrawWrong(line Line, candidate Candidate, made index.Entry) (Decision, error) {
	standing, err := c.standing(line, made)
	if err != nil {
		return Decision{}, err
	}
	d, verdicts, err := c.judge(line, candidate, made, standing)
	if err != nil {
		return d, err
	}
	var wrong []index.Revision
	afterWrong := false // no body has agreed since one differed
	for i, r := range standing {
		afterWrong = verdicts[i] == index.Differs || afterWrong && verdicts[i] == index.Unknown
		if verdicts[i] == index.Unknown {
			c.done.NotCompared = append(c.done.NotCompared, r)
		}
		isDoubtful := verdicts[i] == index.Unknown && c.doubts(line, made, r, afterWrong)
		if verdicts[i] == index.Differs || isDoubtful {
			wrong = append(wrong, r)
		}
	}
	rivals, err := c.contradictedMirrors(c.act, candidate)
	if err != nil {
		return d, err
	}
	for _, rival := range rivals {
		wrong = append(wrong, rival.entry.Revision())
	}
	if len(wrong) == 0 {
		return d, nil
	}
	c.startEpoch(line.Key, c.act)
	added, err := c.withdraw(line.Key, wrong)
	c.done.Withdrawn = append(c.done.Withdrawn, added...)
	return d, err
}

// doubts reports whether a body that the witness cannot judge is withdrawn all the same.
func (c corrector) doubts(line Line, made index.Entry, r index.Revision, afterWrong bool) bool {
	isAhead := r.Cut > made.Cut()
	switch {
	case r.IsSeed() && afterWrong:
		return true // a seed holds all the logs of those before it
	case !made.Exists():
		return false
	case isAhead:
		return c.act.AllowOlder // without it, another generation may simply be further along the stream
	case r.IsSeed() && made.Seed.Coverage.FromBlock > r.FromBlock:
		return false // the candidate starts too late to replace it
	}
	return r.ContentHash == line.Entry.ContentHash()
}

// standing returns a line's bodies that are not withdrawn, oldest first, but for the candidate's own.
func (c corrector) standing(line Line, made index.Entry) ([]index.Revision, error) {
	revisions, err := c.act.revisions(line.Key)
	if err != nil {
		return nil, err
	}
	if line.Entry.Exists() {
		revisions = index.FirstOfEach(append(revisions, revisionOf(line.Entry)))
	}
	var standing []index.Revision
	for _, r := range revisions {
		withdrawn, err := c.IsWithdrawn(r)
		if err != nil {
			return nil, err
		}
		if !withdrawn && r.ContentHash != made.ContentHash() {
			standing = append(standing, r)
		}
	}
	return standing, c.act.learnDigests(standing)
}

// revisionOf stands in for the log, which misses an entry that was set by amending a commit.
func revisionOf(entry index.Entry) index.Revision {
	r := entry.Revision()
	r.Time = entry.Saved().UTC()
	return r
}

// judge gives the witness's verdict on each body. The entry is compared in full, to tell the operator what differs.
func (c corrector) judge(
	line Line, candidate Candidate, made index.Entry, standing []index.Revision,
) (d Decision, verdicts []index.Verdict, err error) {
	if len(standing) > 0 {
		verdicts, err = candidate.Witness.Judge(standing)
	}
	at := slices.IndexFunc(standing, func(r index.Revision) bool { return r.ContentHash == line.Entry.ContentHash() })
	if err != nil || at < 0 || !made.Exists() {
		d.Compared = made.Exists() && made.ContentHash() == line.Entry.ContentHash()
		return d, verdicts, err
	}
	comparison := compare(line, candidate)
	switch format.Reason(comparison) {
	case index.Contradicts:
		verdicts[at], d.Warnings = index.Differs, []format.Warning{warningOf(comparison)}
	case index.NotCompared:
		verdicts[at] = index.Unknown
	default:
		verdicts[at], d.Compared = index.Agrees, true
		return d, verdicts, comparison
	}
	return d, verdicts, nil
}
