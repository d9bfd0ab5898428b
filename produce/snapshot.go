package produce

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/snapshot"
	"github.com/efgit/efgit/internal/sqlconn"
)

// A snapshotter writes a state's snapshot, and reads each of its versions once.
type snapshotter struct {
	*state
	out      *snapshot.Writer
	progress Progress
	endings  []endings // by entity
	row      []snapshot.Stored
}

func (s *state) writeSnapshot(ctx context.Context, out io.Writer, savedAt time.Time, progress Progress) error {
	head := snapshot.Head{
		Processor: s.generation.Processor, SavedAt: format.Time(savedAt),
		TakenAt: s.takenAt, Floor: s.floor.Number, Cursor: s.cursor.At(s.cut).String(),
	}
	w := &snapshotter{
		state:    s,
		out:      snapshot.NewWriter(out, head, s.entities),
		progress: progress,
		endings:  make([]endings, len(s.entities)),
	}
	return s.steady(ctx, func() error {
		if err := w.writeFloor(ctx); err != nil {
			return err
		}
		if err := w.writeHistory(ctx); err != nil {
			return err
		}
		return w.out.Flush()
	})
}

func (w *snapshotter) writeFloor(ctx context.Context) error {
	if err := w.out.Block(w.floor); err != nil {
		return err
	}
	for i, entity := range w.entities {
		lowest, highest, err := w.rowids(ctx, entity)
		if err != nil {
			return err
		}
		meter := meter{report: w.progress, step: "reading " + entity.Name, from: lowest, to: highest}
		err = scanAll(ctx, w.liveAtFloor(entity, lowest), func(version []sqlconn.Value) error {
			meter.at(version[rowidColumn].Int)
			return w.upsert(i, version)
		})
		meter.finish()
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *snapshotter) writeHistory(ctx context.Context) error {
	if w.floor == w.takenAt {
		return nil
	}
	written := make([]*scan, len(w.entities))
	for i, entity := range w.entities {
		written[i] = startScan(ctx, w.writtenAboveFloor(entity))
		defer written[i].close()
	}
	meter := meter{report: w.progress, step: "reading history", from: w.floor.Number, to: w.takenAt.Number}
	defer meter.finish()
	err := scanAll(ctx, w.blocksAboveFloor, func(row []sqlconn.Value) error {
		block, err := w.blockOf(row)
		if err == nil {
			meter.at(block.Number)
			err = w.out.Block(block)
		}
		for i := 0; i < len(written) && err == nil; i++ {
			err = w.writeChanges(i, block.Number, written[i])
		}
		return err
	})
	for i, left := range w.endings {
		if block, found := left.first(); found && err == nil {
			err = w.unrecorded(i, block)
		}
	}
	return err
}

// writeChanges writes what one block did to one entity.
func (w *snapshotter) writeChanges(entity int, block int64, written *scan) error {
	ended := w.endings[entity].take(block)
	for ; ; written.skip() {
		version, err := written.peek()
		if err != nil {
			return err
		}
		if version == nil || version[lowerColumn].Int > block {
			break
		}
		if lower := version[lowerColumn]; lower.Class != sqlconn.Integer || lower.Int < block {
			return w.unrecorded(entity, lower.Int)
		}
		if upper := version[upperColumn]; upper.Class != sqlconn.Null && upper.Int <= block {
			continue // superseded within its own block
		}
		if err := w.upsert(entity, version); err != nil {
			return err
		}
		ended.replace(w.id(entity, version))
	}
	for _, id := range ended.deleted() {
		if err := w.out.Delete(entity, id); err != nil {
			return err
		}
	}
	return nil
}

func (w *snapshotter) unrecorded(entity int, block int64) error {
	return w.inconsistent("entity %q changes in block %d, which is not recorded", w.entities[entity].Name, block)
}

func (w *snapshotter) id(entity int, version []sqlconn.Value) []sqlconn.Value {
	return version[firstDeclaredColumn:][:len(w.entities[entity].ID)]
}

var storages = [...]snapshot.Storage{
	sqlconn.Integer: snapshot.Integer,
	sqlconn.Real:    snapshot.Real,
	sqlconn.Text:    snapshot.Text,
	sqlconn.Blob:    snapshot.Blob,
}

func (w *snapshotter) upsert(entity int, version []sqlconn.Value) error {
	w.row = w.row[:0]
	for _, v := range version[firstDeclaredColumn:] {
		w.row = append(w.row, snapshot.Stored{As: storages[v.Class], Integer: v.Int, Real: v.Float(), Bytes: v.Bytes})
	}
	if err := w.out.Upsert(entity, w.row); err != nil {
		return w.rowError(entity, version, err)
	}
	if upper := version[upperColumn]; upper.Class != sqlconn.Null && upper.Int <= w.takenAt.Number {
		w.endings[entity].add(upper.Int, version[rowidColumn].Int, w.id(entity, version))
	}
	return nil
}

func (w *snapshotter) rowError(entity int, version []sqlconn.Value, err error) error {
	bad, ok := errors.AsType[*snapshot.ValueError](err)
	if !ok {
		return err
	}
	var id []string
	for _, v := range w.id(entity, version) {
		id = append(id, string(v.Bytes))
	}
	name, rowid := w.entities[entity].Name, version[rowidColumn].Int
	return format.Refuse(UnpublishableValue, "in the row %.200q of entity %s (_rowid %d, written in block %d), %v", id, name, rowid, version[lowerColumn].Int, bad).
		Suggest("Correct the handler that wrote it, or the field's type, and fold again.").
		With("entity", name).
		With("id", id).
		With("column", bad.Column).
		With("rowid", rowid)
}
