package publication

import (
	"maps"
	"slices"
	"sync"

	"github.com/efgit/efgit/format/index"
)

// A Withdrawal is the snapshots of one generation, or the seeds of one stream, that one act declared wrong.
// A body may be in several.
type Withdrawal struct {
	Key    string           `json:"key"`
	Epoch  int64            `json:"epoch"`  // that the act began
	Bodies []index.Revision `json:"bodies"` // in the order of their publication
}

// A Range sums up all of a line's withdrawals. Each withdrawn body has a cut in it, but a body in it may be good.
type Range struct {
	FromCut, ToCut int64
	Count          int
	Newest         index.Revision // the last that was published, if that is known
}

type list struct {
	byKey  map[string][]Withdrawal
	hashes map[string]bool
}

func listOnDemand(read func() ([]Withdrawal, error)) func() (*list, error) {
	return sync.OnceValues(func() (*list, error) {
		withdrawals, err := read()
		l := &list{byKey: map[string][]Withdrawal{}, hashes: map[string]bool{}}
		for _, w := range withdrawals {
			l.add(w)
		}
		return l, err
	})
}

func (l *list) add(w Withdrawal) {
	l.byKey[w.Key] = append(slices.Clip(l.byKey[w.Key]), w)
	for _, body := range w.Bodies {
		l.hashes[body.ContentHash] = true
	}
}

func (s State) list() (*list, error) {
	if s.readList == nil {
		return new(list), nil
	}
	return s.readList()
}

// IsWithdrawn reports whether the operator has declared a snapshot or a seed wrong.
// It needs only the revision's key, cut and content hash. Given the hash alone, it always reads the list.
func (s State) IsWithdrawn(r index.Revision) (bool, error) {
	w := s.lines[r.Key()].Withdrawn
	inRange := w.Count > 0 && w.FromCut <= r.Cut && r.Cut <= w.ToCut
	switch {
	case r.ContentHash == "", r.Key() != "" && !inRange:
		return false, nil
	case r.ContentHash == w.Newest.ContentHash:
		return true, nil
	}
	l, err := s.list()
	return err == nil && l.hashes[r.ContentHash], err
}

// WithdrawnHashes returns the content hash of every withdrawn body. It always reads the list.
func (s State) WithdrawnHashes() (map[string]bool, error) {
	l, err := s.list()
	if err != nil {
		return nil, err
	}
	return maps.Clone(l.hashes), nil
}

// Withdrawals returns every withdrawal.
func (s State) Withdrawals() ([]Withdrawal, error) {
	l, err := s.list()
	if err != nil {
		return nil, err
	}
	var all []Withdrawal
	for _, key := range slices.Sorted(maps.Keys(l.byKey)) {
		all = append(all, l.byKey[key]...)
	}
	return all, nil
}

// WithdrawalsChanged reports whether the withdrawals are others than those that were stored.
func (s State) WithdrawalsChanged() bool { return s.listMoved }

// withdrawalsOf reads the list only for a line that has any.
func (s State) withdrawalsOf(key string) ([]Withdrawal, error) {
	if s.lines[key].Withdrawn.Count == 0 {
		return nil, nil
	}
	l, err := s.list()
	if err != nil {
		return nil, err
	}
	return l.byKey[key], nil
}

// changeWithdrawals is the one place that changes the list, and with it a line's range.
func (s *State) changeWithdrawals(key string, change func(*list)) error {
	l, err := s.list()
	if err != nil {
		return err
	}
	if !s.ownsList {
		l = &list{byKey: copyOf(l.byKey), hashes: copyOf(l.hashes)}
		s.readList = func() (*list, error) { return l, nil }
		s.ownsList, s.listMoved = true, true
	}
	change(l)
	line := s.Line(key)
	line.Withdrawn = rangeOf(l.byKey[key])
	s.put(line)
	return nil
}

func rangeOf(withdrawals []Withdrawal) Range {
	var bodies []index.Revision
	for _, w := range withdrawals {
		bodies = append(bodies, w.Bodies...)
	}
	var r Range
	for i, body := range index.FirstOfEach(bodies) {
		if i == 0 {
			r.FromCut, r.ToCut = body.Cut, body.Cut
		}
		r.FromCut, r.ToCut = min(r.FromCut, body.Cut), max(r.ToCut, body.Cut)
		r.Count++
		if !body.Time.Before(r.Newest.Time) {
			r.Newest = body
		}
	}
	return r
}

// withdraw declares bodies wrong, in the epoch that their line now has. It returns those that were not withdrawn before.
func (s *State) withdraw(key string, bodies []index.Revision) (added []index.Revision, err error) {
	if len(bodies) == 0 {
		return nil, nil
	}
	w := Withdrawal{Key: key, Epoch: s.Line(key).Epoch}
	err = s.changeWithdrawals(key, func(l *list) {
		for _, body := range index.FirstOfEach(bodies) {
			if !l.hashes[body.ContentHash] {
				added = append(added, body)
			}
			w.Bodies = append(w.Bodies, body.Brief())
		}
		l.add(w)
	})
	return added, err
}

// reinstate takes an entry's body out of every withdrawal.
func (s *State) reinstate(entry index.Entry) error {
	withdrawn, err := s.IsWithdrawn(entry.Revision())
	if err != nil || !withdrawn {
		return err
	}
	return s.changeWithdrawals(entry.Key, func(l *list) {
		var kept []Withdrawal
		for _, w := range l.byKey[entry.Key] {
			w = w.without(entry)
			if len(w.Bodies) > 0 {
				kept = append(kept, w)
			}
		}
		l.byKey[entry.Key] = kept
		delete(l.hashes, entry.ContentHash())
	})
}

func (w Withdrawal) without(entry index.Entry) Withdrawal {
	isEntry := func(body index.Revision) bool { return body.ContentHash == entry.ContentHash() }
	w.Bodies = slices.DeleteFunc(slices.Clone(w.Bodies), isEntry)
	return w
}

// addWithdrawals gives a line those of another copy's withdrawals that it lacks, but for the entry that it is to have.
func (s *State) addWithdrawals(other State, key string, entry index.Entry) error {
	if a, b := s.Line(key), other.Line(key); a.Epoch == b.Epoch && a.Withdrawn == b.Withdrawn {
		return nil
	}
	theirs, err := other.withdrawalsOf(key)
	if err != nil {
		return err
	}
	ours, err := s.withdrawalsOf(key)
	if err != nil {
		return err
	}
	for _, w := range theirs {
		w = w.without(entry)
		if len(w.Bodies) == 0 || slices.ContainsFunc(ours, w.isPartOf) {
			continue
		}
		if err := s.changeWithdrawals(key, func(l *list) { l.add(w) }); err != nil {
			return err
		}
	}
	return nil
}

func (w Withdrawal) isPartOf(other Withdrawal) bool {
	has := map[string]bool{}
	for _, body := range other.Bodies {
		has[body.ContentHash] = true
	}
	isMissing := func(body index.Revision) bool { return !has[body.ContentHash] }
	return w.Epoch == other.Epoch && !slices.ContainsFunc(w.Bodies, isMissing)
}

// WithdrawnState returns a withdrawn body whose state a witness gives, or nil.
//
// Of each withdrawal it asks about the newest body between two cuts, since a rollback that went too far
// also withdrew right ones. The database that it was made against gives them all, and a good one only the first.
func (s State) WithdrawnState(key string, witness Witness, above, through int64) (*index.Revision, error) {
	if w := s.Line(key).Withdrawn; w.ToCut <= above || through < w.FromCut {
		return nil, nil
	}
	withdrawals, err := s.withdrawalsOf(key)
	if err != nil {
		return nil, err
	}
	var newest []index.Revision
	for _, w := range withdrawals {
		for _, body := range slices.Backward(w.Bodies) {
			if above < body.Cut && body.Cut <= through {
				newest = append(newest, body)
				break
			}
		}
	}
	if len(newest) == 0 {
		return nil, nil
	}
	verdicts, err := witness.Judge(newest)
	if at := slices.Index(verdicts, index.Agrees); at >= 0 && err == nil {
		return &newest[at], nil
	}
	return nil, err
}
