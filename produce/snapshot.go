package produce

import (
	"bytes"
	"context"
	"errors"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/digest"
	"github.com/efgit/efgit/format/snapshot"
	"github.com/efgit/efgit/internal/tool/sqlconn"
)

// A snapshotter writes a state's snapshot, and reads each of its versions once.
type snapshotter struct {
	*state
	document  *document
	out       *snapshot.Writer
	encoder   rowEncoder
	lineLimit int64
	strays    strays
	overlaps  overlaps
	endings   []endings // by table
	key       []byte    // of the last version that needed one
	sum       digest.Sum
	sizes     sizes
}

func (s *state) head() snapshot.Head {
	return snapshot.Head{
		Processor: s.generation.Processor,
		SavedAt:   format.Time(s.savedAt),
		TakenAt:   s.takenAt,
		Floor:     s.floor.Number,
		Cursor:    s.cursor.At(s.cut).String(),
	}
}

// writeSnapshot returns the state digest, and warnings about what it wrote.
func (s *state) writeSnapshot(ctx context.Context, doc *document) (digest.Sum, []format.Warning, error) {
	head := s.head()
	if err := s.checkHead(head); err != nil {
		return digest.Sum{}, nil, err
	}
	w := &snapshotter{
		state:     s,
		document:  doc,
		out:       snapshot.NewWriter(doc, head, s.entities),
		lineLimit: s.options.Limits.OrDefault().Line,
		overlaps:  overlaps{state: s},
	}
	defer w.overlaps.lives.Close()
	for range s.tables {
		w.endings = append(w.endings, endings{})
	}
	err := s.undisturbed(ctx, func() error { return w.write(ctx) })
	warnings := w.strays.warnings()
	if w.sizes.outgrown() {
		warnings = append(warnings, s.floorOutgrown(w.sizes))
	}
	return w.sum, warnings, err
}

// checkHead refuses a head that a reader would not take, such as one whose cursor is out of order.
func (s *state) checkHead(head snapshot.Head) error {
	var text bytes.Buffer
	if err := snapshot.NewWriter(&text, head, s.entities).Flush(); err != nil {
		return err
	}
	_, err := snapshot.NewReader(&text, s.options.Limits)
	refusal, refused := errors.AsType[*format.Refusal](err)
	if !refused {
		return err
	}
	if refusal.Reason == format.TooLarge {
		refusal.Problem = "in the snapshot's head, " + refusal.Problem
		return refusal
	}
	return s.inconsistent("the snapshot's head would not be valid: %s", refusal.Problem)
}

func (w *snapshotter) write(ctx context.Context) error {
	if err := w.overlaps.findSuspects(ctx); err != nil {
		return err
	}
	err := w.document.share(w.out.Flush, func() error {
		if err := w.writeFloor(ctx); err != nil {
			return err
		}
		w.sizes.floor = w.document.size
		return w.writeHistory(ctx)
	})
	if err != nil {
		return err
	}
	return w.overlaps.finish(ctx)
}

func (w *snapshotter) writeFloor(ctx context.Context) error {
	if err := w.out.Block(w.floor); err != nil {
		return err
	}
	if err := w.eachLive(ctx, w.floor.Number, w.floor.Number, w.upsert); err != nil {
		return err
	}
	return w.out.Flush()
}

// upsert writes a version, unless `verify` would reject it.
func (w *snapshotter) upsert(v version) error {
	line, err := w.encoder.encode(v)
	lower, upper := v.row[lowerColumn].Class, v.row[upperColumn].Class
	switch {
	case err != nil:
		return unpublishable(v, err)
	case lower != sqlconn.Integer || upper != sqlconn.Integer && upper != sqlconn.Null:
		return w.inconsistent("%s has a _lower or an _upper that is not an integer", v)
	case int64(len(line)) > w.lineLimit:
		const problem = "%s makes a line of %d bytes, and readers take at most %d"
		return format.Refuse(format.TooLarge, problem, v, len(line), w.lineLimit).
			Suggest("Correct the handler that wrote it, or raise --max-line-size here and for every reader.").
			With("entity", v.Name).
			With("id", v.id()).
			With("limit", w.lineLimit)
	}
	w.strays.add(v)
	if err := w.overlaps.add(v); err != nil {
		return err
	}
	if v.upper() <= w.takenAt.Number {
		w.key = v.appendKey(w.key[:0])
		w.endings[v.position].add(v.upper(), v.rowid(), w.key)
	} else {
		w.sum = w.sum.Plus(w.encoder.Line(v.Name, line))
		w.sizes.live += int64(len(line))
	}
	return w.out.UpsertLine(v.position, line)
}

// unpublishable names the row of a value that a snapshot cannot carry.
func unpublishable(v version, err error) error {
	bad, ok := errors.AsType[*snapshot.ValueError](err)
	if !ok {
		return err
	}
	return format.Refuse(UnpublishableValue, "in %s, %v", v, bad).
		Suggest("Correct the handler that wrote it, or the field's type, and fold again.").
		With("entity", v.Name).
		With("id", v.id()).
		With("column", bad.Column).
		With("rowid", v.rowid())
}
