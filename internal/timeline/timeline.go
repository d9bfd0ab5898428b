// Package timeline keeps the records of the log in files that the page can read. It does not look into a record.
//
// A run rewrites only the head. A full head is sealed into a numbered chunk, and chunks are in folders,
// because git rewrites a folder's whole listing to add a file to it. web/page/history.js reads this layout.
package timeline

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/layout"
)

// Path is that of the head, relative to the index.
const Path = layout.PageDir + "/timeline.json"

// Unreadable means that a directory's efgit-page/timeline.json is damaged. Remove it, and the next run starts it
// again.
const Unreadable = "unreadable-timeline"

const (
	chunksDir       = layout.PageDir + "/timeline"
	chunkRecords    = 100
	chunksPerFolder = 100
	currentFormat   = 2
)

// A Head is the latest part of a timeline.
type Head struct {
	Format int  `json:"format"` // 0 in the timeline of an earlier page, which had events of its own
	Chunks uint `json:"chunks"` // that precede Events
	// Through is the commit up to which the branch's log has been read; "" if it has not been.
	Through string `json:"through,omitempty"`
	// Pending counts the last events, which are of the push that wrote this file. A commit cannot
	// hold its own id, so they have none until the next push reads them from the log.
	Pending uint              `json:"pending,omitempty"`
	Events  []json.RawMessage `json:"events"` // records, oldest first
}

// New returns the head of an empty timeline.
func New() Head { return Head{Format: currentFormat} }

// Holds reports whether a path, relative to the index, is one of a timeline's.
func Holds(path string) bool {
	_, isChunk := layout.Under(chunksDir, path)
	return isChunk || path == Path
}

// Read returns the head of a site's timeline, which is empty if it has none.
func Read(ctx context.Context, site index.Source) (Head, error) {
	file, err := site.Open(ctx, Path)
	if errors.Is(err, fs.ErrNotExist) {
		return Head{}, nil
	}
	if err != nil {
		return Head{}, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, format.Limits{}.OrDefault().Index))
	if err != nil {
		return Head{}, err
	}
	var head Head
	err = json.Unmarshal(bytes.TrimPrefix(text, []byte("\ufeff")), &head)
	if err != nil || head.Events == nil || head.Pending > uint(len(head.Events)) {
		return Head{}, format.Refuse(Unreadable, "%s is not a timeline that efgit wrote", Path).
			Suggest("Remove that file, and the next publish starts it again.").
			With("path", Path)
	}
	return head, nil
}

// IsCurrent reports whether the timeline exists, and is of the page that this release writes.
func (h Head) IsCurrent() bool { return h.Format == currentFormat }

// Start returns a new head, unless the site has a current one. On a branch, the push that writes it fills it from the log.
func Start(ctx context.Context, site index.Source) ([]index.File, error) {
	head, err := Read(ctx, site)
	if head.IsCurrent() || err != nil && format.Reason(err) != Unreadable {
		return nil, err
	}
	return Head{Chunks: head.Chunks, Events: head.Events}.Files()
}

// Settled returns the head without its pending events.
func (h Head) Settled() Head {
	h.Events, h.Pending = h.Events[:uint(len(h.Events))-h.Pending], 0
	return h
}

// Add appends a record.
func (h *Head) Add(record any) error {
	text, err := json.Marshal(record)
	h.Events = append(h.Events, text)
	return err
}

// Files returns the chunks that the settled events fill, and then the head.
func (h Head) Files() ([]index.File, error) {
	var files []index.File
	for len(h.Events) > chunkRecords && len(h.Settled().Events) >= chunkRecords {
		path := fmt.Sprintf("%s/%d/%d.json", chunksDir, h.Chunks/chunksPerFolder, h.Chunks)
		chunk, err := Head{Chunks: h.Chunks, Events: h.Events[:chunkRecords]}.file(path)
		if err != nil {
			return nil, err
		}
		files = append(files, chunk)
		h.Chunks++
		h.Events = h.Events[chunkRecords:]
	}
	head, err := h.file(Path)
	return append(files, head), err
}

func (h Head) file(path string) (index.File, error) {
	h.Format = currentFormat
	if h.Events == nil {
		h.Events = []json.RawMessage{}
	}
	data, err := json.Marshal(h)
	return index.FileOf(path, append(data, '\n')), err
}
