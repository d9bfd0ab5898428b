package gitlayout

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"

	"github.com/klauspost/compress/gzip"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/internal/layout"
)

// A summary is the log of the commits that a compaction archived: gzipped JSON
// lines, an Archive first and then the events, newest first.

// An Archive is where a compaction saved the branch's history.
type Archive struct {
	Tip    string `json:"tip"` // the last commit before the compaction
	Repo   string `json:"repo"`
	Branch string `json:"branch"`
}

// summary yields the archived events; none if the publication has no summary.
func (t *Tip) summary(ctx context.Context) iter.Seq2[event, error] {
	return func(yield func(event, error) bool) {
		r, err := t.open(ctx, t.b.layout.Summary())
		if errors.Is(err, fs.ErrNotExist) {
			return
		}
		if err == nil {
			defer r.Close()
			err = readSummary(r, t.b.options.Limits, func(e event) bool { return yield(e, nil) })
		}
		if err != nil {
			yield(event{}, fmt.Errorf("reading %s: %w", t.b.layout.Summary(), err))
		}
	}
}

func readSummary(r io.Reader, limits format.Limits, yield func(event) bool) error {
	inflated, err := gzip.NewReader(r)
	if err != nil {
		return err
	}
	// With the default limit on an index, this leaves room for a century of hourly publications.
	limit := 64 * limits.OrDefault().Index
	decoder := json.NewDecoder(format.Cap(inflated, limit, layout.SummaryName, "--max-index-size"))
	if err := decoder.Decode(new(Archive)); err != nil {
		return err
	}
	for {
		var e event
		err := decoder.Decode(&e)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if !yield(e) {
			return nil
		}
	}
}

// summarize returns the summary of everything up to the tip.
func (t *Tip) summarize(ctx context.Context, archive Archive) ([]byte, error) {
	var data bytes.Buffer
	deflated := gzip.NewWriter(&data)
	encoder := json.NewEncoder(deflated)
	if err := encoder.Encode(archive); err != nil {
		return nil, err
	}
	for e, err := range t.events(ctx, wholeHistory) {
		if err == nil {
			err = encoder.Encode(e)
		}
		if err != nil {
			return nil, err
		}
	}
	err := deflated.Close()
	return data.Bytes(), err
}
