package publication

import (
	"fmt"
	"strings"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
)

// Admit returns the state with the candidates in it, or the refusal that says why not.
func (s State) Admit(act Act, candidates ...Candidate) (State, []Decision, error) {
	before := s
	s = s.fork()
	decisions := make([]Decision, len(candidates))
	for i, c := range candidates {
		d, err := s.admit(act, c)
		if err == nil {
			err = before.checkMirrorsAgree(act, c)
		}
		if c.mayBeLeftOut(err) {
			d, err = c.leftOut(err), nil
		}
		if err != nil {
			return State{}, nil, err
		}
		decisions[i] = d
	}
	return s, decisions, nil
}

// admit applies the first rule that fits. The numbers are those of the table in docs/design.md.
func (s *State) admit(act Act, c Candidate) (Decision, error) {
	line := s.Line(c.Entry.Key)
	if err := checkEpochs(line, act.Mirrors); err != nil {
		return Decision{}, err
	}
	// Rule 1. A body holds its cut, so no other candidate need be made for this.
	if line.Entry.Exists() && c.Entry.Cut() == line.Entry.Cut() {
		made, err := c.Make()
		if err != nil {
			return Decision{}, err
		}
		if made.ContentHash() == line.Entry.ContentHash() {
			return s.keep(made)
		}
	}
	// Rule 2.
	if line.Hold != nil {
		return Decision{}, refuseHeld(line, c)
	}
	// Rule 3.
	if err := checkReach(act, line, c); err != nil {
		return Decision{}, err
	}
	// Rule 4.
	if why := whyIdle(act, line.Entry, c); why != "" {
		return Decision{Outcome: index.Skipped, Why: why}, nil
	}
	if c.Epoch > line.Epoch {
		return Decision{}, refuseCopiedEpoch(line, c)
	}
	made, err := c.Make()
	if err != nil {
		return Decision{}, err
	}
	d, err := s.checkContinues(line, c, made)
	if err != nil {
		return d, err
	}
	// Rule 9.
	if c.lowers(line) {
		s.startEpoch(line.Key, act)
	}
	d.Outcome = index.Published
	return d, s.setEntry(line.Key, made, c.Copied)
}

// keep leaves the entry as it is, unless the site has lost its body and the candidate's goes elsewhere.
func (s *State) keep(made index.Entry) (Decision, error) {
	line := s.Line(made.Key)
	if made.Body() == line.Entry.Body() {
		return Decision{Outcome: index.Unchanged, Compared: true}, nil
	}
	moved := line.Entry.At(made.Body())
	moved.Digest = made.Digest
	return Decision{Outcome: index.Published, Compared: true}, s.setEntry(line.Key, moved, line.Copied)
}

func (c Candidate) lowers(line Line) bool { return c.Entry.Cut() < line.Entry.Cut() }

// checkReach refuses a candidate that has less of the chain than the entry.
func checkReach(act Act, line Line, c Candidate) error {
	published, offered := line.Entry.Seed.Coverage, c.Entry.Seed.Coverage
	switch {
	case !line.Entry.Exists():
		return nil
	case c.Entry.IsSeed && c.lowers(line):
		const endsLower = "the published seed reaches block %d, and this one only block %d"
		return format.Refuse(OlderCut, endsLower, published.ToBlock, offered.ToBlock)
	case c.Entry.IsSeed && offered.FromBlock > published.FromBlock:
		const startsLater = "the published seed starts at block %d, and this one only at block %d"
		return format.Refuse(SeedLeftOut, startsLater, published.FromBlock, offered.FromBlock).
			Suggest("`efgit rebuild` makes a database that has the earlier logs.")
	case c.lowers(line) && !act.AllowOlder:
		const lower = "generation %s is published at cut %d, and this run has the lower cut %d"
		return format.Refuse(OlderCut, lower, line.Key, line.Entry.Cut(), c.Entry.Cut()).
			Suggest("Let the indexer catch up, or pass --allow-older to move the entry back.").
			With("cut", c.Entry.Cut()).
			With("publishedCut", line.Entry.Cut())
	}
	return nil
}

// whyIdle returns why an entry is left alone, or "". One that is dated in the future is never young,
// so that a run with a wrong clock cannot stop the later ones.
func whyIdle(act Act, entry index.Entry, c Candidate) string {
	isYoung := entry.Exists() && !entry.Saved().After(act.Now) && act.Now.Sub(entry.Saved()) < c.Patience
	published, offered := entry.Snapshot, c.Entry.Snapshot
	switch {
	case isYoung && entry.IsSeed:
		return "the published seed is younger than --seed-every"
	case isYoung && published.TakenAt == offered.TakenAt && published.Floor == offered.Floor:
		return "the database records no change since the entry, which is younger than --skip-idle"
	}
	return ""
}

// checkContinues applies rules 5 to 8.
func (s State) checkContinues(line Line, c Candidate, made index.Entry) (Decision, error) {
	// Rule 5.
	comparison := compare(line, c)
	if comparison != nil && format.Reason(comparison) != index.NotCompared {
		return Decision{}, comparison
	}
	// Rule 6.
	if err := s.checkNotWithdrawn(line, c, made); err != nil {
		return Decision{}, err
	}
	switch {
	case comparison == nil:
		return Decision{Compared: line.Entry.Exists()}, nil
	// Rule 7, and --allow-older.
	case c.Copied && line.Copied, c.lowers(line):
		return Decision{Warnings: []format.Warning{warningOf(comparison)}}, nil
	}
	// Rule 8.
	return Decision{}, refuseNotCompared(line, c, comparison)
}

// compare returns nil if there is no entry, or if the witness agrees with it.
func compare(line Line, c Candidate) error {
	switch {
	case !line.Entry.Exists():
		return nil
	case c.lowers(line):
		const above = "the entry of %s was not compared: its cut %d is above this run's cut %d"
		return format.Refuse(index.NotCompared, above, line.Entry, line.Entry.Cut(), c.Entry.Cut())
	}
	return c.Witness.Compare(line.Entry)
}

func (s State) checkNotWithdrawn(line Line, c Candidate, made index.Entry) error {
	// An entry vouches for all up to its cut, but not for a candidate that goes back behind it.
	above := line.Entry.Cut()
	if !line.Entry.Exists() || c.lowers(line) {
		above = -1
	}
	found := new(made.Revision())
	withdrawn, err := s.IsWithdrawn(*found)
	if err == nil && !withdrawn {
		found, err = s.WithdrawnState(line.Key, c.Witness, above, made.Cut())
	}
	if err != nil || found == nil {
		return err
	}
	const problem = "at cut %d this run has the state of %s, which was withdrawn from %s"
	return format.Refuse(index.Withdrawn, problem, found.Cut, format.Short(found.ContentHash), made).
		Suggest("Index again into a new database. If that state was right after all, publish it with --correct.").
		With("cut", made.Cut()).
		With("withdrawnCut", found.Cut).
		With("contentHash", found.ContentHash)
}

func refuseHeld(line Line, c Candidate) error {
	const problem = "generation %s was rolled back to cut %d and is held there; this run has cut %d"
	const fix = "Once the database is right, publish it with --correct, or run `efgit rollback %s --release`."
	return format.Refuse(Held, problem, line.Key, line.Entry.Cut(), c.Entry.Cut()).
		Suggest(fix, format.Short(line.Key)).
		With("cut", c.Entry.Cut()).
		With("publishedCut", line.Entry.Cut())
}

// refuseNotCompared exists because a refused database would otherwise get in by waiting until it was pruned.
func refuseNotCompared(line Line, c Candidate, comparison error) error {
	evidence := "Give the indexer a retention that is longer than the time between two publications."
	if c.Copied {
		evidence = "Publish from the database, or make the snapshot with a --history that reaches the published cut."
	}
	return format.Refuse(index.NotCompared, "%s", format.Explain(comparison).Problem).
		Suggest("%s If you know that this state is right, publish it with --correct.", evidence).
		With("cut", c.Entry.Cut()).
		With("publishedCut", line.Entry.Cut())
}

func refuseCopiedEpoch(line Line, c Candidate) error {
	const problem = "%s has epoch %d at the source and %d here: it was rolled back or corrected there"
	return format.Refuse(HigherEpoch, problem, c.Entry, c.Epoch, line.Epoch).
		Suggest("To follow that decision, publish it with --correct.").
		With("epoch", line.Epoch).
		With("otherEpoch", c.Epoch)
}

// mayBeLeftOut reports whether a run goes on without a candidate that is refused.
// A withdrawn seed stops none, since a rollback also withdraws seeds whose logs were right.
func (c Candidate) mayBeLeftOut(refusal error) bool {
	switch format.Reason(refusal) {
	case OlderCut, SeedLeftOut:
		return c.Entry.IsSeed || c.Need != index.Required
	case index.Withdrawn, Held:
		return c.Entry.IsSeed || c.Need == index.Incidental
	}
	return false
}

// leftOut warns of a seed that later runs will leave out too.
func (c Candidate) leftOut(refusal error) Decision {
	e := format.Explain(refusal)
	d := Decision{Outcome: index.LeftOut, Why: e.Problem}
	if c.Entry.IsSeed && e.Fix != "" {
		d.Warnings = []format.Warning{{Reason: SeedLeftOut, Message: fmt.Sprintf("%s. %s", e.Problem, e.Fix)}}
	}
	return d
}

func warningOf(refusal error) format.Warning {
	e := format.Explain(refusal)
	return format.Warning{Reason: e.Reason, Message: strings.ReplaceAll(e.Problem, "\n  ", " ")}
}
