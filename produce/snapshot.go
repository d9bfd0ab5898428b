package produce

import (
	"bytes"
	"context"
	"errors"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/digest"
	"github.com/efgit/efgit/format/snapshot"
)

// A snapshotter writes a state's snapshot, and reads each of its versions once.
type snapshotter struct {
	*state
	document *document
	out      *snapshot.Writer
	encoder  rowEncoder
	checks   rowChecks
	overlaps overlaps
	endings  []endings // by entity
	sum      digest.Sum
	sizes    sizes
}

func (s *state) head(savedAt time.Time) snapshot.Head {
	return snapshot.Head{
		Processor: s.generation.Processor,
		SavedAt:   format.Time(savedAt),
		TakenAt:   s.takenAt,
		Floor:     s.floor.Number,
		Cursor:    s.cursor.At(s.cut).String(),
	}
}

// writeSnapshot returns warnings about what it wrote.
func (s *state) writeSnapshot(ctx context.Context, doc *document, savedAt time.Time) ([]format.Warning, error) {
	head := s.head(savedAt)
	if err := s.checkHead(head); err != nil {
		return nil, err
	}
	w := &snapshotter{
		state:    s,
		document: doc,
		out:      snapshot.NewWriter(doc, head, s.entities),
		checks:   rowChecks{state: s, lineLimit: s.limits.OrDefault().Line},
		overlaps: overlaps{state: s},
		endings:  make([]endings, len(s.entities)),
	}
	defer w.overlaps.close()
	if err := s.undisturbed(ctx, func() error { return w.write(ctx) }); err != nil {
		return nil, err
	}
	s.scanned.Store(new(w.sum))
	warnings := w.checks.warnings()
	if w.sizes.outgrown() {
		warnings = append(warnings, s.floorOutgrown(w.sizes))
	}
	return warnings, nil
}

// checkHead refuses a head that a reader would not take, such as one whose cursor is out of order.
func (s *state) checkHead(head snapshot.Head) error {
	var text bytes.Buffer
	if err := snapshot.NewWriter(&text, head, s.entities).Flush(); err != nil {
		return err
	}
	_, err := snapshot.NewReader(&text, s.limits)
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
	if err := w.out.Flush(); err != nil {
		return err
	}
	w.document.beginShared()
	if err := w.overlaps.findSuspects(ctx); err != nil {
		return err
	}
	if err := w.writeFloor(ctx); err != nil {
		return err
	}
	w.sizes.floor = w.document.size
	if err := w.writeHistory(ctx); err != nil {
		return err
	}
	if err := w.out.Flush(); err != nil {
		return err
	}
	w.document.endShared()
	return w.overlaps.finish(ctx)
}

func (w *snapshotter) writeFloor(ctx context.Context) error {
	if err := w.out.Block(w.floor); err != nil {
		return err
	}
	for i := range w.entities {
		upsert := func(v version) error { return w.upsert(i, v) }
		if err := w.eachLive(ctx, &w.entities[i], w.floor.Number, w.floor.Number, upsert); err != nil {
			return err
		}
	}
	return w.out.Flush()
}

func (w *snapshotter) upsert(entity int, v version) error {
	declaration := &w.entities[entity]
	line, err := w.encoder.encode(declaration, v)
	if err != nil {
		return unpublishable(declaration, v, err)
	}
	if err := w.checks.add(entity, v, line); err != nil {
		return err
	}
	if err := w.overlaps.add(entity, v); err != nil {
		return err
	}
	if v.upper() <= w.takenAt.Number {
		w.endings[entity].add(v.upper(), v.rowid(), v.id(declaration))
	} else {
		w.sum = w.sum.Plus(w.encoder.Line(declaration.Name, line))
		w.sizes.live += int64(len(line))
	}
	return w.out.UpsertLine(entity, line)
}
