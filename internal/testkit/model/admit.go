package model

import (
	"cmp"
	"slices"
)

// A Candidate is a body and its witness.
type Candidate struct {
	Body
	Saved   int64 // 0 unless it has a time of its own
	Witness Witness

	OnlyWitness bool  // for a correction: a database's logs, of which no seed is asked for
	Copied      bool  // it comes by --from
	Epoch       int64 // at the site that it comes from
	Unnamed     bool  // it comes by --from with no -p
	OfAnother   bool  // -p names another processor
}

// An Answer is what becomes of one candidate.
type Answer struct {
	Rule    string // that decided
	Outcome string // published, unchanged, skipped, left-out or refused
	Reason  string // of a refusal; for one that is published, of its warning
}

func refused(rule, reason string) Answer { return Answer{rule, "refused", reason} }

// Offer puts candidates before the rules in turn. A refusal is the last answer, and leaves the site as it was.
func (s Site) Offer(act Act, candidates ...Candidate) (Site, []Answer) {
	next := s.clone()
	var answers []Answer
	for _, c := range candidates {
		line, answer := next[c.Key].offer(act, c)
		if c.isLeftOutAfter(answer) {
			answer = Answer{Rule: answer.Rule + ", left out", Outcome: "left-out"}
		}
		answers = append(answers, answer)
		if answer.Outcome == "refused" {
			return s, answers
		}
		if len(line.Past) > 0 || line.Epoch > 0 {
			next[c.Key] = line
		}
	}
	return next, answers
}

func (c Candidate) isLeftOutAfter(a Answer) bool {
	switch {
	case a.Outcome != "refused":
		return false
	case a.Reason == "older-cut", a.Reason == "seed-left-out":
		return c.IsSeed() || c.Unnamed || c.OfAnother
	case a.Reason == "withdrawn", a.Reason == "held":
		return c.IsSeed() || c.OfAnother
	}
	return false
}

func (l Line) offer(act Act, c Candidate) (Line, Answer) {
	if l.isBehind(c.Key, act.Mirrors) {
		return l, refused("a mirror's epoch", "higher-epoch")
	}
	if act.Correct {
		return l.correct(act, c)
	}
	answer := l.rule(act, c)
	if answer.Outcome != "refused" && len(l.rivals(act, c)) > 0 {
		return l, refused("a mirror's entry", "contradicts")
	}
	if answer.Outcome != "published" {
		return l, answer
	}
	if c.Cut < l.Entry.Cut {
		l.Epoch = act.newEpoch(l)
	}
	return l.take(act, c), answer
}

func (l Line) take(act Act, c Candidate) Line {
	return l.enter(Record{Entry: Entry{c.Body, cmp.Or(c.Saved, act.Now)}}, c.Copied)
}

// rule is the table of Admit: the first rule that applies is the answer.
func (l Line) rule(act Act, c Candidate) Answer {
	cannotTell := l.Entry.Exists() && !c.Witness.CanTell(l.Entry.Body)
	switch tooShort := l.tooShort(act, c); {
	case c.Body == l.Entry.Body:
		return Answer{Rule: "1", Outcome: "unchanged"}
	case l.Held:
		return refused("2", "held")
	case tooShort != "":
		return refused("3", tooShort)
	case l.isIdle(act, c):
		return Answer{Rule: "4", Outcome: "skipped"}
	case c.Epoch > l.Epoch:
		return refused("the source's epoch", "higher-epoch")
	case l.Entry.Exists() && c.Witness.Differs(l.Entry.Body):
		return refused("5", "contradicts")
	case l.givesWithdrawn(c):
		return refused("6", "withdrawn")
	case cannotTell && c.Copied && l.Copied:
		return Answer{"7", "published", "not-compared"}
	case c.Cut < l.Entry.Cut:
		return Answer{"--allow-older", "published", "not-compared"}
	case cannotTell:
		return refused("8", "not-compared")
	}
	return Answer{Rule: "9", Outcome: "published"}
}

// tooShort returns the reason of rule 3, or "". --allow-older is not for seeds.
func (l Line) tooShort(act Act, c Candidate) string {
	switch {
	case c.Cut < l.Entry.Cut && (c.IsSeed() || !act.AllowOlder):
		return "older-cut"
	case l.Entry.IsSeed() && c.From > l.Entry.From:
		return "seed-left-out"
	}
	return ""
}

// isIdle is rule 4. An entry from the future is not young.
func (l Line) isIdle(act Act, c Candidate) bool {
	age := act.Now - l.Entry.Saved
	switch {
	case !l.Entry.Exists() || age < 0:
		return false
	case c.IsSeed():
		return age < act.SeedEvery
	}
	return age < act.SkipIdle && TakenAt(c.Cut) == TakenAt(l.Entry.Cut) && c.From == l.Entry.From
}

// givesWithdrawn is rule 6. An entry does not vouch for a candidate below it, nor for one that is itself withdrawn.
func (l Line) givesWithdrawn(c Candidate) bool {
	above := l.Entry.Cut
	if c.Cut < above {
		above = 0
	}
	for _, w := range l.Withdrawals {
		var newest Body
		for _, b := range w.Bodies {
			if above < b.Cut && b.Cut <= c.Cut {
				newest = b
			}
		}
		if newest.Exists() && c.Witness.Agrees(newest) {
			return true
		}
	}
	return l.IsWithdrawn(c.Body)
}

func (l Line) isBehind(key string, mirrors []Site) bool {
	return slices.ContainsFunc(mirrors, func(mirror Site) bool { return mirror[key].Epoch > l.Epoch })
}

// rivals returns the entries that mirrors have published alone in this epoch, and that the witness contradicts.
func (l Line) rivals(act Act, c Candidate) (bodies []Body) {
	for _, mirror := range act.Mirrors {
		theirs := mirror[c.Key].Entry.Body
		if mirror[c.Key].Epoch == l.Epoch && theirs.Exists() && theirs != l.Entry.Body && c.Witness.Differs(theirs) {
			bodies = append(bodies, theirs)
		}
	}
	return bodies
}
