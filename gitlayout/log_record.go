package gitlayout

import (
	"cmp"
	"slices"
	"time"

	"github.com/efgit/efgit/format/index"
)

// The flags of a record.
const (
	FlagForeign   = "foreign"    // efgit did not make the commit
	FlagEntryLost = "entry-lost" // the commit dropped the entry
	FlagRollback  = "rollback"   // the commit moved the entry to a lower cut
	FlagCorrected = "corrected"  // the run had --correct
	FlagWithdrawn = "withdrawn"  // the body has been declared wrong since
)

// A Record is one thing that a commit did. Most set a generation's entry. One that
// sets only a seed has no generation, and one such as a prune has no entry at all.
type Record struct {
	Time       time.Time `json:"time"`
	Commit     string    `json:"commit"`
	Action     string    `json:"action"`
	Preview    string    `json:"preview,omitempty"`
	Generation string    `json:"generation"`
	Stream     string    `json:"stream"`
	Processor  string    `json:"processor"`
	Cut        int64     `json:"cut"`
	Body       string    `json:"body"`           // as the index names it
	Size       int64     `json:"size,omitempty"` // of the body if this push added it, or of all that was removed
	Seed       *SeedNote `json:"seed,omitempty"` // published with this snapshot
	Flags      []string  `json:"flags"`

	Labels       []string `json:"labels,omitempty"`      // that the run pointed at the generation
	Withdrew     int      `json:"withdrew,omitempty"`    // snapshots and seeds that the commit withdrew
	Epoch        int64    `json:"epoch,omitempty"`       // that the commit began for this generation or seed
	OtherEpochs  []Epoch  `json:"otherEpochs,omitempty"` // that it began for those that have no record
	Added        int      `json:"added,omitempty"`       // bodies that a commit with no entry added
	Removed      int      `json:"removed,omitempty"`     // bodies
	Target       string   `json:"target,omitempty"`      // the hash pinned, or the preview promoted
	Note         string   `json:"note,omitempty"`
	SourceCommit string   `json:"sourceCommit,omitempty"`
	Run          string   `json:"run,omitempty"`

	Author string `json:"author,omitempty"` // "Name <email>"
	Signed *bool  `json:"signed,omitempty"` // whether the commit has a signature; nil if its author is not known either
}

// Key returns the record's generation, or the stream of its seed.
func (r Record) Key() string { return cmp.Or(r.Generation, r.Stream) }

// Publishes reports whether the record is a generation's publication, and not a repair, a loss or a seed.
func (r Record) Publishes() bool {
	return r.Generation != "" && (r.Action == ActionPublish || r.Action == ActionPreview || r.Action == ActionPromote)
}

// A SeedNote is the seed that a record's commit published beside its snapshot.
type SeedNote struct {
	Cut       int64  `json:"cut"`
	Body      string `json:"body"`
	Size      int64  `json:"size,omitempty"`
	Withdrawn bool   `json:"withdrawn,omitempty"`
}

// Records returns a record for each entry, but notes a seed on the record of the snapshot that it came with.
// An upgrade that changed nothing for a tab has none.
func (e Event) Records() []Record {
	if e.Action == ActionBodies || e.Action == ActionUpgrade && len(e.Entries)+len(e.Epochs) == 0 {
		return nil
	}
	var records []Record
	if e.needsRecordOfItsOwn() {
		r := e.record(Fact{Revision: index.Revision{Generation: e.targetGeneration()}})
		r.Added, r.Removed = len(e.Added), len(e.Removed)
		r.Size = TotalSize(e.Added) + TotalSize(e.Removed)
		records = append(records, r)
	}
	for _, f := range e.Entries {
		r := e.record(f)
		at := -1
		if f.IsSeed() {
			cameWith := func(other Record) bool {
				return other.Stream == r.Stream && other.Action == r.Action && slices.Equal(other.Flags, r.Flags)
			}
			at = slices.IndexFunc(records, cameWith)
		}
		if at >= 0 {
			records[at].Seed = &SeedNote{Cut: f.Cut, Body: f.Body, Size: f.Size}
		} else {
			records = append(records, r)
		}
	}
	records[0].Withdrew = e.Withdrawn
	for _, epoch := range e.Epochs {
		if at := slices.IndexFunc(records, func(r Record) bool { return r.Key() == epoch.Key }); at >= 0 {
			records[at].Epoch = epoch.Epoch
		} else {
			records[0].OtherEpochs = append(records[0].OtherEpochs, epoch)
		}
	}
	return records
}

// needsRecordOfItsOwn reports whether the event sets no entry, or acts on a generation and sets only a seed.
func (e Event) needsRecordOfItsOwn() bool {
	if len(e.Entries) == 0 {
		return true
	}
	setsSnapshot := slices.ContainsFunc(e.Entries, func(f Fact) bool { return !f.IsSeed() })
	return !setsSnapshot && e.targetGeneration() != "" && e.Action != ActionPublish
}

func (e Event) record(f Fact) Record {
	r := Record{
		Time: e.Time, Commit: e.Commit, Action: e.Action, Preview: e.Preview,
		Generation: f.Generation, Stream: f.Stream, Processor: f.Processor, Cut: f.Cut, Body: f.Body, Size: f.Size,
		Flags: []string{}, Note: e.Note, SourceCommit: e.SourceCommit, Run: e.Run,
	}
	if e.Author != "" {
		r.Author, r.Signed = e.Author, new(e.Signed)
	}
	if e.targetGeneration() == "" {
		r.Target = e.Target
	}
	if f.Generation == e.Generation() || len(e.Entries) == 1 {
		r.Labels = e.Labels
	}
	if e.Foreign {
		r.Flags = append(r.Flags, FlagForeign)
	}
	if f.Lost {
		r.Action = ActionRemove
	}
	if f.Lost && e.Foreign {
		r.Flags = append(r.Flags, FlagEntryLost)
	}
	if f.Lowered {
		r.Flags = append(r.Flags, FlagRollback)
	}
	if e.Corrected {
		r.Flags = append(r.Flags, FlagCorrected)
	}
	return r
}

// targetGeneration returns the event's target, if that is a generation.
func (e Event) targetGeneration() string {
	switch e.Action {
	case ActionPublish, ActionRollback, ActionRelease, ActionLabel, ActionWithdraw, ActionSign:
		return e.Target
	}
	return ""
}

// Generation returns the generation that the event labels, corrects or holds.
func (e Event) Generation() string {
	if e.targetGeneration() == "" && len(e.Entries) > 0 {
		return e.Entries[0].Generation
	}
	return e.targetGeneration()
}
