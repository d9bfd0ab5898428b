package index

import (
	"fmt"
	"strings"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/internal/tool/jsjson"
)

// A Snapshot is a generation's entry.
type Snapshot struct {
	Stream      string       `json:"stream"`
	Processor   string       `json:"processor"`
	Body        string       `json:"body"`
	ContentHash string       `json:"contentHash"`
	TakenAt     format.Block `json:"takenAt"`
	Floor       int64        `json:"floor"`
	Cut         int64        `json:"cut"`
	SavedAt     string       `json:"savedAt"`
}

// A Seed is a stream's entry.
type Seed struct {
	Stream      string   `json:"stream"`
	Body        string   `json:"body"`
	ContentHash string   `json:"contentHash"`
	Coverage    Coverage `json:"coverage"`
	Events      int64    `json:"events"`
	SavedAt     string   `json:"savedAt"`
}

// Coverage is the range of blocks that a seed holds, both ends included.
type Coverage struct {
	FromBlock int64 `json:"fromBlock"`
	ToBlock   int64 `json:"toBlock"`
}

// Saved returns SavedAt as a time; the zero time if it is not one.
func (s Snapshot) Saved() time.Time { return parseTime(s.SavedAt) }

// Saved returns SavedAt as a time; the zero time if it is not one.
func (s Seed) Saved() time.Time { return parseTime(s.SavedAt) }

func parseTime(text string) time.Time {
	t, _ := time.Parse(time.RFC3339, text)
	return t
}

// members reads an entry, and notes each member that is missing or of another type.
type members struct {
	object *jsjson.Object
	bad    []string
}

func (m *members) snapshot() Snapshot {
	return Snapshot{
		Stream:      m.text("stream"),
		Processor:   m.text("processor"),
		Body:        m.text("body"),
		ContentHash: m.text("contentHash"),
		TakenAt: format.Block{
			Number:    m.integer("takenAt.number"),
			Hash:      m.text("takenAt.hash"),
			Timestamp: m.integer("takenAt.timestamp"),
		},
		Floor:   m.integer("floor"),
		Cut:     m.integer("cut"),
		SavedAt: m.text("savedAt"),
	}
}

func (m *members) seed() Seed {
	return Seed{
		Stream:      m.text("stream"),
		Body:        m.text("body"),
		ContentHash: m.text("contentHash"),
		Coverage:    Coverage{m.integer("coverage.fromBlock"), m.integer("coverage.toBlock")},
		Events:      m.integer("events"),
		SavedAt:     m.text("savedAt"),
	}
}

func (m *members) at(path string) any {
	if outer, inner, nested := strings.Cut(path, "."); nested {
		return m.object.Object(outer).Get(inner)
	}
	return m.object.Get(path)
}

func (m *members) text(path string) string {
	s, ok := m.at(path).(string)
	if !ok {
		m.bad = append(m.bad, path)
	}
	return s
}

func (m *members) integer(path string) int64 {
	n, ok := jsjson.Integer(m.at(path))
	if !ok {
		m.bad = append(m.bad, path)
	}
	return n
}

// A Flaw is an entry that lacks one of etherfold's members, or is not an object.
type Flaw struct {
	Key     string // the generation or the stream
	Problem string
}

// Flaws returns the entries that are not as etherfold writes them.
func (ix *Index) Flaws() []Flaw {
	var flaws []Flaw
	check := func(section string, read func(*members)) {
		for key, value := range ix.root.Object(section).All() {
			entry, _ := value.(*jsjson.Object)
			m := &members{object: entry}
			read(m)
			if entry == nil {
				flaws = append(flaws, Flaw{key, fmt.Sprintf("%s[%q] is not an object", section, key)})
			} else if m.bad != nil {
				bad := strings.Join(m.bad, ", ")
				flaws = append(flaws, Flaw{key, fmt.Sprintf("%s[%q] has no valid %s", section, key, bad)})
			}
		}
	}
	check(snapshots, func(m *members) { m.snapshot() })
	check(seeds, func(m *members) { m.seed() })
	return flaws
}
