package produce

import (
	"cmp"
	"context"
	"encoding/binary"
	"maps"
	"slices"
	"strings"

	"github.com/efgit/efgit/format"
)

// writeHistory writes the blocks above the floor.
func (w *snapshotter) writeHistory(ctx context.Context) error {
	if w.floor == w.takenAt {
		return nil
	}
	written := make([]*reader, len(w.tables))
	for i, t := range w.tables {
		// One page ahead keeps memory low, however many tables are merged.
		written[i] = w.db.startReader(ctx, w.changedAbove(t, lowerColumn, w.floor.Number), 1)
		defer written[i].close()
	}
	err := w.eachBlock(ctx, w.floor.Number, w.takenAt.Number, func(block format.Block) error {
		return w.writeBlock(block, written)
	})
	if err != nil {
		return err
	}
	for i, left := range w.endings {
		if len(left) > 0 {
			return w.unrecorded(w.tables[i], slices.Min(slices.Collect(maps.Keys(left))))
		}
	}
	return nil
}

func (w *snapshotter) writeBlock(block format.Block, written []*reader) error {
	if err := w.out.Block(block); err != nil {
		return err
	}
	for i, t := range w.tables {
		if err := w.writeChanges(t, block.Number, written[i]); err != nil {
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
func (w *snapshotter) writeChanges(t *table, block int64, written *reader) error {
	ended := w.endings[t.position].take(block)
	for ; ; written.skip() {
		row, err := written.peek()
		if err != nil {
			return err
		}
		v := version{t, row}
		if row == nil || v.lower() > block {
			break
		}
		if v.lower() < block {
			return w.unrecorded(t, v.lower())
		}
		if v.upper() <= block {
			continue // superseded within its own block
		}
		if err := w.upsert(v); err != nil {
			return err
		}
		w.key = v.appendKey(w.key[:0])
		delete(ended, string(w.key))
	}
	if len(ended) == 0 {
		return nil
	}
	byRowid := func(a, b string) int { return cmp.Compare(ended[a], ended[b]) }
	for _, key := range slices.SortedFunc(maps.Keys(ended), byRowid) {
		if err := w.out.Delete(t.position, strings.Split(key, "\x00")); err != nil {
			return err
		}
	}
	return nil
}

func (w *snapshotter) unrecorded(t *table, block int64) error {
	return w.inconsistent("entity %q changes in block %d, which is not recorded", t.Name, block)
}

// endings are the ids of an entity's written versions that end in a block still
// to come. A table has no tombstones: a delete is a version that ends with none
// to replace it. Remembering them costs at most an id for each live row, and saves
// a look-up, at a random place in the file, for each version.
//
// Each block packs a version as its _rowid, the length of its key, and the key.
type endings map[int64][]byte

func (e endings) add(block, rowid int64, key []byte) {
	packed := binary.AppendVarint(e[block], rowid)
	packed = binary.AppendUvarint(packed, uint64(len(key)))
	e[block] = append(packed, key...)
}

// take forgets the versions that end in a block, and returns the _rowid of each by its key.
func (e endings) take(block int64) map[string]int64 {
	packed := e[block]
	if packed == nil {
		return nil
	}
	delete(e, block)
	rowids, text := map[string]int64{}, string(packed)
	for at := 0; at < len(packed); {
		rowid, n := binary.Varint(packed[at:])
		length, m := binary.Uvarint(packed[at+n:])
		start := at + n + m
		at = start + int(length)
		rowids[text[start:at]] = rowid
	}
	return rowids
}
