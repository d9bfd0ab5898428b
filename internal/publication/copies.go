package publication

import (
	"maps"
	"slices"
	"strings"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
)

// Adopt joins another copy's state to this one. It takes each line that is missing here or has a higher
// epoch there, with its hold, and the withdrawals of both. Within one epoch it replaces nothing.
func (s State) Adopt(other State) (State, error) {
	s = s.fork()
	for theirs := range other.Lines() {
		ours := s.Line(theirs.Key)
		isMissing := !ours.Entry.Exists() && ours.Epoch == theirs.Epoch
		if err := s.join(other, theirs.Key, isMissing || theirs.Epoch > ours.Epoch); err != nil {
			return State{}, err
		}
	}
	s.labels, s.pins = overlay(other.labels, s.labels), overlay(other.pins, s.pins)
	return s, nil
}

// AdoptMissing takes from a site only the lines that this state has never had. Every entry of the site
// must then go through Admit, which gives those that were adopted the places of their bodies here.
func (s State) AdoptMissing(site State) (State, error) {
	s = s.fork()
	adopted := map[string]bool{}
	for theirs := range site.Lines() {
		if _, known := s.lines[theirs.Key]; known {
			continue
		}
		adopted[theirs.Key] = true
		if err := s.join(site, theirs.Key, true); err != nil {
			return State{}, err
		}
		entry := s.Line(theirs.Key).Entry.At("")
		if err := s.setEntry(theirs.Key, entry, theirs.Hold == nil); err != nil {
			return State{}, err
		}
	}
	for label, generation := range site.labels {
		if adopted[generation] && s.labels[label] == "" {
			s.labels[label] = generation
		}
	}
	return s, nil
}

// Follow gives a mirror the state of the first repository. The mirror keeps
// only an entry that the first lacks, or that is ahead in the same epoch.
func (s State) Follow(first State) (State, error) {
	if err := first.CheckMirrors([]Mirror{{Name: "the mirror", State: s}}); err != nil {
		return State{}, err
	}
	s = s.fork()
	for theirs := range first.Lines() {
		ours := s.Line(theirs.Key)
		isAhead := ours.Epoch == theirs.Epoch && ours.Entry.Cut() > theirs.Entry.Cut()
		if err := s.join(first, theirs.Key, !isAhead); err != nil {
			return State{}, err
		}
	}
	s.labels, s.pins = overlay(s.labels, first.labels), copyOf(first.pins)
	return s, nil
}

func overlay[V any](under, over map[string]V) map[string]V {
	both := copyOf(under)
	maps.Copy(both, over)
	return both
}

// join gives a line the withdrawals of another copy, and if asked its entry, hold and epoch.
func (s *State) join(other State, key string, takeTheirs bool) error {
	ours, theirs := s.Line(key), other.Line(key)
	// Layouts that had no epochs show only by a withdrawal which copy has the later decision.
	if !takeTheirs && ours.Epoch == BeforeEpochs && theirs.Epoch == BeforeEpochs {
		withdrawn, err := other.IsWithdrawn(ours.Entry.Revision())
		if err != nil {
			return err
		}
		takeTheirs = withdrawn
	}
	if !takeTheirs {
		return s.addWithdrawals(other, key, ours.Entry)
	}
	// They also left a withdrawn seed in the index. To take it would declare it good.
	withdrawn, err := other.IsWithdrawn(theirs.Entry.Revision())
	if err != nil {
		return err
	}
	if withdrawn {
		theirs.Entry = index.Entry{}
	}
	if err := s.addWithdrawals(other, key, theirs.Entry); err != nil {
		return err
	}
	s.setEpoch(key, theirs.Epoch)
	s.setHold(key, theirs.Hold)
	return s.setEntry(key, theirs.Entry, theirs.Copied)
}

// Recover puts back entries that another tool took away, from the lines that had them.
// It leaves out those that are withdrawn, and gives each held generation the entry that its rollback chose.
func (s State) Recover(act Act, lost []Line) (State, error) {
	s = s.fork()
	for _, line := range lost {
		withdrawn, err := s.IsWithdrawn(line.Entry.Revision())
		if err == nil && !withdrawn && s.Line(line.Key).Hold == nil {
			err = s.setEntry(line.Key, line.Entry, line.Copied)
		}
		if err != nil {
			return State{}, err
		}
	}
	digests := map[string]string{}
	for _, line := range lost {
		digests[line.Entry.ContentHash()] = line.Entry.Digest
	}
	for _, key := range s.keys {
		line := s.lines[key]
		var err error
		switch {
		case line.Entry.IsSeed:
			err = s.replaceWithdrawnSeed(act, key)
		case line.Hold != nil && line.Hold.Entry != line.Entry.Snapshot:
			held := index.Entry{Key: key, Snapshot: line.Hold.Entry, Digest: digests[line.Hold.Entry.ContentHash]}
			err = s.setEntry(key, held, false)
		default:
			err = s.checkNotWithdrawnEntry(line.Entry)
		}
		if err != nil {
			return State{}, err
		}
	}
	return s, nil
}

func (s State) checkNotWithdrawnEntry(entry index.Entry) error {
	withdrawn, err := s.IsWithdrawn(entry.Revision())
	if err != nil || !withdrawn {
		return err
	}
	const problem = "the snapshot of %s at cut %d is withdrawn, and there is no good entry to put in its place"
	return format.Refuse(index.Withdrawn, problem, entry, entry.Cut()).
		Suggest("Put a good entry into the index with git, and run this again.").
		With("generation", entry.Key)
}

// Without returns the state less some of its lines, for a copy whose entries there are of no use.
func (s State) Without(keys map[string]bool) State {
	s = s.fork()
	s.keys = slices.DeleteFunc(slices.Clone(s.keys), func(key string) bool { return keys[key] })
	maps.DeleteFunc(s.lines, func(key string, _ Line) bool { return keys[key] })
	return s
}

// ToProduction is the way from a preview's folder to production's.
const ToProduction = "../../"

// FollowWithdrawals makes a preview follow production's withdrawals of the bodies that it borrows.
// Production's own entry takes the place of each, in a new epoch that is the same on every mirror.
func (s State) FollowWithdrawals(production State) (State, error) {
	s = s.fork()
	for _, key := range s.keys {
		borrowed := s.lines[key].Entry
		withdrawn, err := production.IsWithdrawn(borrowed.Revision())
		if err != nil {
			return State{}, err
		}
		if !withdrawn || !strings.HasPrefix(borrowed.Body(), ToProduction) {
			continue
		}
		s.setEpoch(key, max(s.lines[key].Epoch+1, production.Line(key).Epoch))
		good := production.Line(key).Entry
		if good.Exists() {
			good = good.At(ToProduction + good.Body())
		}
		if err := s.setEntry(key, good, false); err != nil {
			return State{}, err
		}
	}
	return s, nil
}

// CheckMirrors refuses to decide anything while a mirror has a decision that this state lacks.
func (s State) CheckMirrors(mirrors []Mirror) error {
	for line := range s.Lines() {
		if err := checkEpochs(line, mirrors); err != nil {
			return err
		}
	}
	return nil
}

func checkEpochs(line Line, mirrors []Mirror) error {
	for _, mirror := range mirrors {
		theirs := mirror.State.Line(line.Key)
		if theirs.Epoch <= line.Epoch {
			continue
		}
		const problem = "%s was rolled back or corrected on %s alone: it has epoch %d there, and %d on the first repository"
		return format.Refuse(HigherEpoch, problem, line.Key, mirror.Name, theirs.Epoch, line.Epoch).
			Suggest("Give the first repository that decision with `efgit restore --from-repo`, and run this again.").
			With("epoch", line.Epoch).
			With("otherEpoch", theirs.Epoch)
	}
	return nil
}

// A rival is a mirror's entry that a witness contradicts.
type rival struct {
	mirror        string
	entry         index.Entry
	contradiction format.Explanation
}

// contradictedMirrors compares a witness with each entry that a mirror has in the same epoch, and this state has not.
func (s State) contradictedMirrors(act Act, c Candidate) ([]rival, error) {
	var rivals []rival
	ours := s.Line(c.Entry.Key)
	for _, mirror := range act.Mirrors {
		theirs := mirror.State.Line(ours.Key)
		if theirs.Epoch != ours.Epoch || !theirs.Entry.Exists() ||
			theirs.Entry.ContentHash() == ours.Entry.ContentHash() {
			continue
		}
		switch err := c.Witness.Compare(theirs.Entry); {
		case format.Reason(err) == index.Contradicts:
			rivals = append(rivals, rival{mirror.Name, theirs.Entry, format.Explain(err)})
		case err != nil && format.Reason(err) != index.NotCompared:
			return nil, err
		}
	}
	return rivals, nil
}

func (s State) checkMirrorsAgree(act Act, c Candidate) error {
	rivals, err := s.contradictedMirrors(act, c)
	if err != nil || len(rivals) == 0 {
		return err
	}
	e := rivals[0].contradiction
	return &format.Refusal{
		Reason:  e.Reason,
		Problem: "on " + rivals[0].mirror + ", " + e.Problem,
		Fix:     e.Fix,
		Values:  e.Values,
	}
}
