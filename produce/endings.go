package produce

import (
	"cmp"
	"encoding/binary"
	"maps"
	"slices"
	"strings"

	"github.com/efgit/efgit/internal/tool/sqlconn"
)

// endings are the ids of an entity's written versions that end in a block still
// to come. A table has no tombstones: a delete is a version that ends with none
// to replace it. Remembering them costs at most an id for each live row, and saves
// a look-up, at a random place in the file, for each version.
type endings struct {
	// byBlock packs each version as its _rowid, the length of its key, and the key.
	byBlock map[int64][]byte
	key     []byte
}

// appendKey joins an id's columns with NULs, which the writer has refused in them.
func appendKey(key []byte, id []sqlconn.Value) []byte {
	for _, column := range id {
		key = append(append(key, column.Bytes...), 0)
	}
	return key[:len(key)-1]
}

func (e *endings) add(block, rowid int64, id []sqlconn.Value) {
	if e.byBlock == nil {
		e.byBlock = map[int64][]byte{}
	}
	e.key = appendKey(e.key[:0], id)
	packed := binary.AppendVarint(e.byBlock[block], rowid)
	packed = binary.AppendUvarint(packed, uint64(len(e.key)))
	e.byBlock[block] = append(packed, e.key...)
}

// first returns the lowest block that has not been taken.
func (e *endings) first() (block int64, found bool) {
	if len(e.byBlock) == 0 {
		return 0, false
	}
	return slices.Min(slices.Collect(maps.Keys(e.byBlock))), true
}

// take returns, and forgets, the versions that end in a block.
func (e *endings) take(block int64) ended {
	packed := e.byBlock[block]
	if packed == nil {
		return ended{}
	}
	delete(e.byBlock, block)
	rowids, text := map[string]int64{}, string(packed)
	for at := 0; at < len(packed); {
		rowid, n := binary.Varint(packed[at:])
		length, m := binary.Uvarint(packed[at+n:])
		start := at + n + m
		at = start + int(length)
		rowids[text[start:at]] = rowid
	}
	return ended{rowids: rowids}
}

// ended are the versions that end in the block being written.
type ended struct {
	rowids map[string]int64 // by key
	key    []byte
}

// replace notes that the block has a new version of this id.
func (e *ended) replace(id []sqlconn.Value) {
	if len(e.rowids) > 0 {
		e.key = appendKey(e.key[:0], id)
		delete(e.rowids, string(e.key))
	}
}

// deleted returns the ids that were not replaced, in _rowid order.
func (e *ended) deleted() (ids [][]string) {
	if len(e.rowids) == 0 {
		return nil
	}
	byRowid := func(a, b string) int { return cmp.Compare(e.rowids[a], e.rowids[b]) }
	for _, key := range slices.SortedFunc(maps.Keys(e.rowids), byRowid) {
		ids = append(ids, strings.Split(key, "\x00"))
	}
	return ids
}
