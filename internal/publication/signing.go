package publication

import (
	"time"

	"github.com/efgit/efgit/format/index"
)

// NextEpoch returns the epoch that the act begins after another.
func (a Act) NextEpoch(last int64) int64 { return max(last+1, a.RealTime.Unix()) }

// Disown starts a new epoch in place of one that nobody has signed, and that anyone may therefore have written.
// It builds on that one only if the clock has reached it. Otherwise it builds on the last that was signed.
func (s State) Disown(act Act, key string, signedEpoch int64) State {
	last := s.Line(key).Epoch
	if last > act.RealTime.Add(time.Minute).Unix() {
		last = 0
	}
	s = s.fork()
	s.setEpoch(key, act.NextEpoch(max(last, signedEpoch)))
	return s
}

// Renew gives a line the entry that was just made, in place of one that says something else of the same body.
func (s State) Renew(made index.Entry) (State, error) {
	line := s.Line(made.Key)
	if line.Entry.ContentHash() != made.ContentHash() {
		return s, nil
	}
	s = s.fork()
	err := s.setEntry(made.Key, made, line.Copied)
	return s, err
}
