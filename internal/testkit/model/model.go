// Package model is the oracle of the tests that play random histories: it says what a publication must be after
// each act. Package publication plays them on its pure functions, and this package's own test on real repositories.
//
// It follows the tables in docs/design.md and imports nothing of efgit, so it cannot share a mistake with the code
// that it judges. It is plain and slow: it keeps every body for ever, and searches lists.
package model

import (
	"maps"
	"slices"
)

// A Body is a snapshot or a seed. Two are the same bytes if they are equal. The zero Body is none.
type Body struct {
	Key  string // a generation such as "a1", or a stream such as "a"
	From int64  // a snapshot's floor, or a seed's first block
	Cut  int64
	Flaw int64 // the block of the mistake that it shows; 0 if it is right
}

// Exists is false for the zero Body.
func (b Body) Exists() bool { return b.Key != "" }

// IsSeed reports whether the body is a stream's.
func (b Body) IsSeed() bool { return b.Exists() && b.Key == StreamOf(b.Key) }

// StreamOf returns the stream of a generation.
func StreamOf(generation string) string { return generation[:1] }

// An Entry is a body with the time at which it was saved, in hours.
type Entry struct {
	Body
	Saved int64
}

// A Record says that an entry was in the index.
type Record struct {
	Entry
	PutBack bool // it was not published then, but came back
}

// A Withdrawal is what one act declared wrong, in the order of publication.
type Withdrawal struct {
	Epoch  int64
	Bodies []Body
}

// A Line is all that a site says of one generation, or of one stream's seeds.
type Line struct {
	Entry       Entry
	Copied      bool // the entry came by --from, and no rollback has followed
	Epoch       int64
	Held        bool
	Withdrawals []Withdrawal
	Past        []Record // oldest first
}

// A Site is one copy of a publication, by generation and stream. No method changes it: each returns a new one.
type Site map[string]Line

// An Act is the circumstances of one command.
type Act struct {
	Now      int64 // in hours
	RealTime int64 // in seconds

	SkipIdle, SeedEvery int64 // in hours
	AllowOlder, Correct bool

	Mirrors []Site
	IsLost  func(Body) bool // whether no copy of a past seed is left
}

// newEpoch returns the greater of the last epoch plus one and the real time.
func (a Act) newEpoch(l Line) int64 { return max(l.Epoch+1, a.RealTime) }

func (s Site) clone() Site {
	next := Site{}
	maps.Copy(next, s)
	return next
}

// IsWithdrawn reports whether any act has withdrawn the body.
func (l Line) IsWithdrawn(b Body) bool {
	return slices.ContainsFunc(l.Withdrawals, func(w Withdrawal) bool { return slices.Contains(w.Bodies, b) })
}

// Withdrawn returns each withdrawn body once.
func (l Line) Withdrawn() (bodies []Body) {
	for _, w := range l.Withdrawals {
		bodies = addNew(bodies, w.Bodies...)
	}
	return bodies
}

func addNew(bodies []Body, more ...Body) []Body {
	for _, b := range more {
		if !slices.Contains(bodies, b) {
			bodies = append(bodies, b)
		}
	}
	return bodies
}

// published returns each body that was ever the entry, as it first was, oldest first.
func (l Line) published() (entries []Entry) {
	for _, r := range l.Past {
		if !slices.ContainsFunc(entries, func(e Entry) bool { return e.Body == r.Body }) {
			entries = append(entries, r.Entry)
		}
	}
	return entries
}

// enter sets the entry, which may be none. A body that becomes the entry is no longer withdrawn.
func (l Line) enter(r Record, copied bool) Line {
	if r.Exists() && r.Entry != l.Entry {
		l.Past = append(slices.Clip(l.Past), r)
	}
	l.Entry, l.Copied = r.Entry, copied
	var kept []Withdrawal
	for _, w := range l.Withdrawals {
		if rest := w.without(r.Body); len(rest.Bodies) > 0 {
			kept = append(kept, rest)
		}
	}
	l.Withdrawals = kept
	return l
}

func (w Withdrawal) without(b Body) Withdrawal {
	w.Bodies = slices.DeleteFunc(slices.Clone(w.Bodies), func(other Body) bool { return other == b })
	return w
}

// withdraw declares bodies wrong, in the line's epoch.
func (l Line) withdraw(bodies []Body) Line {
	if len(bodies) > 0 {
		l.Withdrawals = append(slices.Clip(l.Withdrawals), Withdrawal{l.Epoch, bodies})
	}
	return l
}

// withGoodSeed gives the place of a withdrawn seed to the newest good one, or else to none.
func (l Line) withGoodSeed(act Act) Line {
	if !l.Entry.IsSeed() || !l.IsWithdrawn(l.Entry.Body) {
		return l
	}
	for _, seed := range slices.Backward(l.published()) {
		if !l.IsWithdrawn(seed.Body) && !act.IsLost(seed.Body) {
			return l.enter(Record{seed, true}, false)
		}
	}
	return l.enter(Record{}, false)
}
