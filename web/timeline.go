package web

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
)

// A publish rewrites only the timeline's head. A full head is sealed into a
// numbered chunk, and chunks are in folders, because git rewrites a folder's
// whole listing to add a file to it. page/history.js reads this layout.
const (
	timelineFile    = folder + "/timeline.json"
	chunkEvents     = 100
	chunksPerFolder = 100
)

// An Event is one publication of a generation's snapshot, or an operator's act on its entry.
type Event struct {
	Time       time.Time `json:"time"`
	Generation string    `json:"generation"`
	Cut        int64     `json:"cut"`
	// Action is "" for a publication, and else "rollback" or "release".
	Action string `json:"action,omitempty"`
	// Hash is the start of a publication's content hash, as [format.Short] gives it.
	// By it the page tells which are withdrawn.
	Hash string `json:"hash,omitempty"`
}

type timeline struct {
	Chunks uint    `json:"chunks"` // that precede Events
	Events []Event `json:"events"`
}

// publicationsOf returns an event for each snapshot that a merge published.
func publicationsOf(merged *index.Result) []Event {
	var events []Event
	for _, snapshot := range merged.Snapshots {
		if snapshot.Outcome != index.Published {
			continue
		}
		events = append(events, Event{
			Time:       snapshot.Entry.Saved().UTC(),
			Generation: snapshot.Key,
			Cut:        snapshot.Entry.Cut,
			Hash:       format.Short(snapshot.Entry.ContentHash),
		})
	}
	return events
}

// extendTimeline returns the files that add events to the site's timeline.
func (p page) extendTimeline(ctx context.Context, site index.Site, events []Event) ([]index.File, error) {
	head, exists, err := readTimeline(ctx, site)
	if err != nil {
		return nil, err
	}
	if !exists && p.past != nil {
		past, err := p.past(ctx)
		if err != nil {
			return nil, err
		}
		head.Events = append(head.Events, past...)
		slices.SortStableFunc(head.Events, func(a, b Event) int { return a.Time.Compare(b.Time) })
	}
	if exists && len(events) == 0 {
		return nil, nil
	}
	head.Events = append(head.Events, events...)
	return head.files()
}

func readTimeline(ctx context.Context, site index.Site) (head timeline, exists bool, err error) {
	text, exists, err := read(ctx, site, timelineFile)
	if err != nil || !exists {
		return timeline{Events: []Event{}}, false, err
	}
	if json.Unmarshal(text, &head) != nil || head.Events == nil {
		return head, true, format.Refuse(UnreadableTimeline, "%s is not a timeline that efgit wrote", timelineFile).
			Suggest("Remove that file, and the next publish starts it again.").
			With("path", timelineFile)
	}
	return head, true, nil
}

// files returns the chunks that the events fill, and then the head.
func (t timeline) files() ([]index.File, error) {
	var files []index.File
	for len(t.Events) > chunkEvents {
		path := fmt.Sprintf("%s/timeline/%d/%d.json", folder, t.Chunks/chunksPerFolder, t.Chunks)
		chunk, err := timeline{t.Chunks, t.Events[:chunkEvents]}.file(path)
		if err != nil {
			return nil, err
		}
		files = append(files, chunk)
		t = timeline{t.Chunks + 1, t.Events[chunkEvents:]}
	}
	head, err := t.file(timelineFile)
	return append(files, head), err
}

func (t timeline) file(path string) (index.File, error) {
	data, err := json.Marshal(t)
	return index.FileOf(path, append(data, '\n')), err
}
