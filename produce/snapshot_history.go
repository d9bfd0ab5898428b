package produce

import (
	"context"

	"github.com/efgit/efgit/format"
)

// writeHistory writes the blocks above the floor.
func (w *snapshotter) writeHistory(ctx context.Context) error {
	if w.floor == w.takenAt {
		return nil
	}
	written := make([]*scan, len(w.entities))
	for i := range w.entities {
		written[i] = startScan(ctx, w.changedAbove(&w.entities[i], lowerColumn, w.floor.Number))
		defer written[i].close()
	}
	meter := meter{report: w.progress, step: "reading history", from: w.floor.Number, to: w.takenAt.Number}
	defer meter.finish()
	err := w.eachBlock(ctx, w.floor.Number, w.takenAt.Number, func(block format.Block) error {
		meter.at(block.Number)
		return w.writeBlock(block, written)
	})
	if err != nil {
		return err
	}
	for i, left := range w.endings {
		if block, found := left.first(); found {
			return w.unrecorded(i, block)
		}
	}
	return nil
}

func (w *snapshotter) writeBlock(block format.Block, written []*scan) error {
	if err := w.out.Block(block); err != nil {
		return err
	}
	for i := range written {
		if err := w.writeChanges(i, block.Number, written[i]); err != nil {
			return err
		}
	}
	if block != w.ordinaryFloor {
		return nil
	}
	err := w.out.Flush()
	w.sizes.changes = w.document.size - w.sizes.floor
	return err
}

// writeChanges writes what one block did to one entity.
func (w *snapshotter) writeChanges(entity int, block int64, written *scan) error {
	ended := w.endings[entity].take(block)
	for ; ; written.skip() {
		row, err := written.peek()
		if err != nil {
			return err
		}
		v := version(row)
		if v == nil || v.lower() > block {
			break
		}
		if v.lower() < block {
			return w.unrecorded(entity, v.lower())
		}
		if v.upper() <= block {
			continue // superseded within its own block
		}
		if err := w.upsert(entity, v); err != nil {
			return err
		}
		ended.replace(v.id(&w.entities[entity]))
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
