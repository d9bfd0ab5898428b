package gitlayout

import (
	"context"
	"iter"
	"slices"
	"time"
)

// The flags of a record.
const (
	FlagForeign   = "foreign"    // efgit did not make the commit
	FlagEntryLost = "entry-lost" // the commit dropped the entry
	FlagRollback  = "rollback"   // the commit moved the entry to a lower cut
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

	Added        int    `json:"added,omitempty"`   // bodies that a commit with no entry added
	Removed      int    `json:"removed,omitempty"` // bodies
	Target       string `json:"target,omitempty"`  // the hash pinned, or the preview promoted
	Note         string `json:"note,omitempty"`
	SourceCommit string `json:"sourceCommit,omitempty"`
	Run          string `json:"run,omitempty"`
}

// Publishes reports whether the record is a generation's publication, and not a repair, a loss or a seed.
func (r Record) Publishes() bool {
	return r.Generation != "" && (r.Action == ActionPublish || r.Action == ActionPreview || r.Action == ActionPromote)
}

// A SeedNote is the seed that a record's commit published beside its snapshot.
type SeedNote struct {
	Cut  int64  `json:"cut"`
	Body string `json:"body"`
	Size int64  `json:"size,omitempty"`
}

// Log yields the publication's records up to this tip, newest first. It first
// fetches enough commits for the expected number of records, or all if that is 0.
func (t *Tip) Log(ctx context.Context, expected int) iter.Seq2[Record, error] {
	return recordsOf(t.events(ctx, 2*expected), func(e *event) bool { return e.Action != actionBodies })
}

// recordsOf yields the records of the events that keep accepts, as it leaves them.
func recordsOf(events iter.Seq2[event, error], keep func(*event) bool) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		for e, err := range events {
			if err != nil {
				yield(Record{}, err)
				return
			}
			if !keep(&e) {
				continue
			}
			for _, r := range e.records() {
				if !yield(r, nil) {
					return
				}
			}
		}
	}
}

// records gives a seed the record of the snapshot that it came with, if there is one.
func (e event) records() []Record {
	if len(e.Entries) == 0 {
		r := e.record(entryFact{})
		r.Added, r.Removed = len(e.Added), len(e.Removed)
		r.Size = totalSize(e.Added) + totalSize(e.Removed)
		return []Record{r}
	}
	var records []Record
	for _, f := range e.Entries {
		r := e.record(f)
		if f.Generation == "" {
			beside := slices.IndexFunc(
				records,
				func(other Record) bool { return other.Stream == r.Stream && slices.Equal(other.Flags, r.Flags) },
			)
			if beside >= 0 {
				records[beside].Seed = &SeedNote{f.Cut, f.Body, f.Size}
				continue
			}
		}
		records = append(records, r)
	}
	return records
}

func (e event) record(f entryFact) Record {
	r := Record{
		Time: e.Time, Commit: e.Commit, Action: e.Action, Preview: e.Preview,
		Generation: f.Generation, Stream: f.Stream, Processor: f.Processor, Cut: f.Cut, Body: f.Body, Size: f.Size,
		Flags: []string{}, Target: e.Target, Note: e.Note, SourceCommit: e.SourceCommit, Run: e.Run,
	}
	if e.Action == ActionRollback || e.Action == ActionRelease {
		r.Generation, r.Target = e.Target, ""
	}
	if e.Foreign {
		r.Flags = append(r.Flags, FlagForeign)
	}
	if f.Lost {
		r.Action, r.Flags = ActionRemove, append(r.Flags, FlagEntryLost)
	}
	if f.Lowered {
		r.Flags = append(r.Flags, FlagRollback)
	}
	return r
}

// Standing yields the indexes as they stood at a time: for each entry, the record that set it, newest first.
func (t *Tip) Standing(ctx context.Context, at time.Time) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		settled := map[place]bool{}
		removed := map[string]bool{}
		isStale := func(preview string, f entryFact) bool {
			p := place{preview, f.slot()}
			stale := settled[p] || f.Lost
			settled[p] = true
			return stale
		}
		recordsOf(t.events(ctx, wholeHistory), func(e *event) bool {
			if e.Time.After(at) || removed[e.Preview] {
				return false
			}
			removed[e.Preview] = e.removesPreview()
			e.Entries = slices.DeleteFunc(e.Entries, func(f entryFact) bool { return isStale(e.Preview, f) })
			return len(e.Entries) > 0
		})(yield)
	}
}

// A place is a slot of production's index or of a preview's.
type place struct {
	preview string
	slot    slot
}

func (e event) removesPreview() bool {
	return e.Preview != "" && (e.Action == ActionPreviewRemove || e.Action == ActionSweep)
}
