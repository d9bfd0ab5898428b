package publication

import (
	"slices"

	"github.com/efgit/efgit/format/index"
)

// A Target is the point of the past that a generation is rolled back to.
type Target struct {
	Commit   string
	Note     string
	Snapshot index.Entry
	Seed     index.Entry // of its stream; none if there was no sound one
	// Later are the snapshots of the generation and the seeds of its stream that came after it, oldest first.
	Later []index.Revision
}

// Rollback puts back a past entry, withdraws the later ones and the stream's later seeds, and holds the generation.
// It also returns what was not withdrawn before.
func (s State) Rollback(act Act, to Target) (State, []index.Revision, error) {
	line := s.Line(to.Snapshot.Key)
	if line.Hold != nil && line.Entry.Same(to.Snapshot) {
		return s, nil, nil
	}
	s = s.fork()
	undoesRollback, err := s.IsWithdrawn(to.Snapshot.Revision())
	if err != nil {
		return State{}, nil, err
	}
	s.startEpoch(line.Key, act)
	snapshots, err := s.withdrawLater(act, line.Key, to.Snapshot, to)
	if err != nil {
		return State{}, nil, err
	}
	s.setHold(line.Key, &Hold{Commit: to.Commit, Since: act.Now, Note: to.Note})
	if err := s.setEntry(line.Key, to.Snapshot, false); err != nil {
		return State{}, nil, err
	}
	seeds, err := s.rollBackSeed(act, to, undoesRollback)
	return s, append(snapshots, seeds...), err
}

// rollBackSeed brings back a withdrawn seed only along with its withdrawn snapshot.
// Otherwise it was another generation's rollback that withdrew it.
func (s *State) rollBackSeed(act Act, to Target, undoesRollback bool) ([]index.Revision, error) {
	stream := to.Snapshot.Snapshot.Stream
	before := s.Line(stream)
	withdrawn, err := s.IsWithdrawn(to.Seed.Revision())
	if err != nil {
		return nil, err
	}
	comesBack := to.Seed.Exists() && (!withdrawn || undoesRollback)
	if len(s.later(act, stream, to.Seed, to)) > 0 || comesBack && !before.Entry.Same(to.Seed) {
		s.startEpoch(stream, act)
	}
	added, err := s.withdrawLater(act, stream, to.Seed, to)
	if err != nil {
		return nil, err
	}
	if comesBack {
		return added, s.setEntry(stream, to.Seed, false)
	}
	return added, s.replaceWithdrawnSeed(act, stream)
}

func (s *State) withdrawLater(act Act, key string, good index.Entry, to Target) ([]index.Revision, error) {
	later := s.later(act, key, good, to)
	if err := act.learnDigests(later); err != nil {
		return nil, err
	}
	return s.withdraw(key, later)
}

// later returns a line's bodies after the target, with those that a mirror has published alone.
// It includes bodies that are withdrawn already, so that the withdrawal ends in the newest of them all.
func (s State) later(act Act, key string, good index.Entry, to Target) []index.Revision {
	later := slices.Clone(to.Later)
	entries := []index.Entry{s.Line(key).Entry}
	for _, mirror := range act.Mirrors {
		entries = append(entries, mirror.State.Line(key).Entry)
	}
	for _, entry := range entries {
		if entry.Exists() && entry.Cut() > max(good.Cut(), to.Snapshot.Cut()) {
			later = append(later, revisionOf(entry))
		}
	}
	return slices.DeleteFunc(index.FirstOfEach(later), func(r index.Revision) bool {
		return r.Key() != key || r.ContentHash == good.ContentHash()
	})
}

// replaceWithdrawnSeed keeps a withdrawn seed from being the entry: the newest good one takes its place, or else none.
func (s *State) replaceWithdrawnSeed(act Act, stream string) error {
	withdrawn, err := s.IsWithdrawn(s.Line(stream).Entry.Revision())
	if err != nil || !withdrawn {
		return err
	}
	revisions, err := act.revisions(stream)
	if err != nil {
		return err
	}
	for _, r := range slices.Backward(revisions) {
		withdrawn, err := s.IsWithdrawn(r)
		if err != nil {
			return err
		}
		if withdrawn {
			continue
		}
		good, err := act.Past.Entry(r)
		if err != nil {
			return err
		}
		if good.Exists() {
			return s.setEntry(stream, good, false)
		}
	}
	return s.setEntry(stream, index.Entry{}, false)
}

// Release ends a generation's hold. What was withdrawn stays so.
func (s State) Release(generation string) State {
	if s.Line(generation).Hold == nil {
		return s
	}
	s = s.fork()
	s.setHold(generation, nil)
	return s
}

// BeforeEpochs is the epoch of a line that has withdrawals, in a layout that had no epochs.
// So a copy that has withdrawn something is ahead of one that has not.
const BeforeEpochs = 1

// Rise brings the state of a layout that had no epochs under today's rules.
// A tab may hold a body that was withdrawn then, so each line that has any takes a new epoch.
func (s State) Rise(act Act) (State, error) {
	s = s.fork()
	for _, key := range s.keys {
		line := s.lines[key]
		if line.Epoch != BeforeEpochs {
			continue
		}
		s.startEpoch(key, act)
		if !line.Entry.IsSeed {
			continue
		}
		if err := s.replaceWithdrawnSeed(act, key); err != nil {
			return State{}, err
		}
	}
	return s, nil
}
