package gitlayout

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/layout"
	"github.com/efgit/efgit/internal/tool/gittree"
)

// A summary is the log of the commits that a compaction archived: gzipped JSON
// lines, an Archive first and then the events, newest first.

// An Archive is where a compaction saved the branch's history.
type Archive struct {
	Tip    string `json:"tip"` // the last commit before the compaction
	Repo   string `json:"repo"`
	Branch string `json:"branch"`
}

// walkSummary visits the archived events; none if the publication has no summary.
func (t *Tip) walkSummary(ctx context.Context, visit func(Event) error) error {
	b, file := t.Branch, t.Branch.Layout.Summary()
	blob, err := t.Git.Blob(ctx, file)
	if err != nil || blob.IsZero() {
		return err
	}
	r, size, err := b.Git.Blob(ctx, blob)
	if err == nil {
		defer r.Close()
		err = readSummary(r, size, b.Options.Limits, visit)
	}
	if err != nil {
		return fmt.Errorf("reading %s: %w", file, err)
	}
	return nil
}

// readSummary bounds each line, and the values of them all, since a reader keeps every event.
// A real event has a commit's id, which no compression shrinks, so it has fewer values than compressed bytes.
func readSummary(r io.Reader, size int64, limits format.Limits, visit func(Event) error) error {
	inflated, err := gzip.NewReader(r)
	if err != nil {
		return err
	}
	// With the default limit on an index, this leaves room for a century of
	// hourly publications, and for one commit that lists twenty years of bodies.
	indexSize := limits.OrDefault().Index
	lines := bufio.NewScanner(format.Cap(inflated, 64*indexSize, layout.SummaryName, "--max-index-size"))
	lines.Buffer(nil, int(4*indexSize))
	valuesLeft := int64(format.MostValues(limits)) + size
	for isArchive := true; lines.Scan(); isArchive = false {
		valuesLeft -= 1 + int64(bytes.Count(lines.Bytes(), []byte(",")))
		if valuesLeft < 0 {
			return summaryTooLarge("holds too many values for its size")
		}
		var e Event
		if err := json.Unmarshal(lines.Bytes(), &e); err != nil {
			return cmp.Or(lines.Err(), err) // a failure to read cuts the last line short
		}
		for i, f := range e.Entries {
			e.Entries[i].ContentHash = index.HashOf(f.Body)
		}
		if isArchive {
			continue
		}
		if err := visit(e); err != nil {
			return err
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return summaryTooLarge("has a line that is too long")
	}
	return lines.Err()
}

func summaryTooLarge(how string) error {
	return format.Refuse(format.TooLarge, "%s %s", layout.SummaryName, how).
		Suggest("If that is expected, raise --max-index-size, with which this limit grows.")
}

// Summarize returns the summary of everything up to the tip.
func (t *Tip) Summarize(ctx context.Context, archive Archive) ([]byte, error) {
	var data bytes.Buffer
	deflated := gzip.NewWriter(&data)
	encoder := json.NewEncoder(deflated)
	if err := encoder.Encode(archive); err != nil {
		return nil, err
	}
	if err := t.walk(ctx, gittree.Whole, func(e Event) error { return encoder.Encode(e) }); err != nil {
		return nil, err
	}
	err := deflated.Close()
	return data.Bytes(), err
}
