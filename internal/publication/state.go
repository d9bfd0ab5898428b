// Package publication holds the state of a publication as one value, and every rule by which it changes.
//
// The index, the ledger and the manifests are written from a [State]. Nothing but the functions here sets an
// entry, a hold, a withdrawal or an epoch, so a command can add a source of candidates and never a rule.
// Each function returns a new state and leaves the old one as it was. None does I/O: what it needs
// to know of a database or of the past, it asks of a [Witness] or a [Past] that the caller gives it.
//
// docs/design.md has the rules as tables.
package publication

import (
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/efgit/efgit/format/index"
)

// A State is all that a publication says. The zero State is that of an empty site.
type State struct {
	keys   []string // in the index's order
	lines  map[string]Line
	labels map[string]string
	pins   map[string]Pin

	// The list is as long as the history, so it is read only when a line's range cannot tell.
	readList  func() (*list, error)
	ownsList  bool // it may be changed in place
	listMoved bool // it differs from the one that was stored
}

// A Line is the state of one generation's snapshots, or of one stream's seeds.
type Line struct {
	Key   string      // the generation or the stream
	Entry index.Entry // none if the last seed was withdrawn
	Epoch int64
	Hold  *Hold // nil unless the generation was rolled back
	// Copied says that the entry came from a directory or a site, and that no rollback has followed.
	Copied    bool
	Withdrawn Range
}

// A Hold keeps a generation's entry where a rollback put it.
type Hold struct {
	Commit string         `json:"commit"` // the one that it was rolled back to
	Since  time.Time      `json:"since"`
	Note   string         `json:"note,omitempty"`
	Entry  index.Snapshot `json:"entry"`
}

// A Pin keeps a body on the site, whatever else becomes of it.
type Pin struct {
	Note  string    `json:"note,omitempty"`
	Since time.Time `json:"since"`
}

// Stored returns the state that was stored. It calls readWithdrawals at most once, and only when it must.
func Stored(
	lines []Line, labels map[string]string, pins map[string]Pin, readWithdrawals func() ([]Withdrawal, error),
) State {
	s := State{labels: labels, pins: pins, readList: listOnDemand(readWithdrawals)}.fork()
	for _, line := range lines {
		s.put(line)
	}
	return s
}

// Line returns a generation's or a stream's line, which has only its key if nothing was ever published there.
func (s State) Line(key string) Line {
	line := s.lines[key]
	line.Key = key
	return line
}

// Lines yields every line.
func (s State) Lines() iter.Seq[Line] {
	return func(yield func(Line) bool) {
		for _, key := range s.keys {
			if !yield(s.lines[key]) {
				return
			}
		}
	}
}

// Entries returns what the index has: the snapshots, and then the seeds.
func (s State) Entries() []index.Entry {
	var snapshots, seeds []index.Entry
	for line := range s.Lines() {
		switch {
		case !line.Entry.Exists():
		case line.Entry.IsSeed:
			seeds = append(seeds, line.Entry)
		default:
			snapshots = append(snapshots, line.Entry)
		}
	}
	return append(snapshots, seeds...)
}

// Labels returns the generation of each label.
func (s State) Labels() map[string]string { return maps.Clone(s.labels) }

// Pins returns the pins by content hash.
func (s State) Pins() map[string]Pin { return maps.Clone(s.pins) }

// Label points labels at a generation.
func (s State) Label(generation string, labels ...string) State {
	s = s.fork()
	for _, label := range labels {
		s.labels[label] = generation
	}
	return s
}

// Pin pins a body.
func (s State) Pin(contentHash string, pin Pin) State {
	s = s.fork()
	s.pins[contentHash] = pin
	return s
}

// Unpin ends a pin.
func (s State) Unpin(contentHash string) State {
	s = s.fork()
	delete(s.pins, contentHash)
	return s
}

// fork returns a copy that may be changed in place.
func (s State) fork() State {
	s.keys = slices.Clip(s.keys)
	s.lines, s.labels, s.pins = copyOf(s.lines), copyOf(s.labels), copyOf(s.pins)
	s.ownsList = false
	return s
}

func copyOf[V any](from map[string]V) map[string]V {
	to := make(map[string]V, len(from))
	maps.Copy(to, from)
	return to
}

func (s *State) put(line Line) {
	if _, known := s.lines[line.Key]; !known {
		s.keys = append(s.keys, line.Key)
	}
	s.lines[line.Key] = line
}

// setEntry is the one place that gives a line its entry, which may be none.
// A body that becomes the entry is no longer withdrawn.
func (s *State) setEntry(key string, entry index.Entry, copied bool) error {
	line := s.Line(key)
	line.Entry, line.Copied = entry, copied
	if line.Hold != nil {
		hold := *line.Hold
		hold.Entry = entry.Snapshot
		line.Hold = &hold
	}
	s.put(line)
	return s.reinstate(entry)
}

func (s *State) setHold(key string, hold *Hold) {
	line := s.Line(key)
	line.Hold = hold
	s.put(line)
}

func (s *State) setEpoch(key string, epoch int64) {
	line := s.Line(key)
	line.Epoch = epoch
	s.put(line)
}

// startEpoch uses the real time, so that the later act also wins where two copies have lost touch.
func (s *State) startEpoch(key string, act Act) {
	s.setEpoch(key, act.NextEpoch(s.Line(key).Epoch))
}
