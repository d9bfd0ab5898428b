package rowstore

import (
	"cmp"
	"encoding/binary"
)

// A Ref stands for one version of a row.
type Ref struct {
	id     [2]uint64 // the fingerprint of the entity's name and the id, which is the same in every store
	offset int64     // of the row's values in the store
	size   int64     // 0 for a delete
	fields uint64    // the fingerprint of the fields' values
	entity int       // an index into the snapshot's declarations
}

// CompareWritten orders the rows of one store as their document has them.
func (r Ref) CompareWritten(other Ref) int { return cmp.Compare(r.offset, other.offset) }

// SameFields reports whether two rows have the same values beside their ids, in the same order.
func (r Ref) SameFields(other Ref) bool { return r.fields == other.fields }

func (r Ref) compareID(other Ref) int {
	return cmp.Or(cmp.Compare(r.id[0], other.id[0]), cmp.Compare(r.id[1], other.id[1]))
}

// A record is a Ref for sorting: by id, and then as written. A delete takes
// no room, so it has the offset of what was written next, and its size puts it first.
type record [5]uint64

const (
	recordSize = int64(len(record{})) * 8
	entityBits = 24
)

func (r Ref) record() record {
	return record{r.id[0], r.id[1], uint64(r.offset), uint64(r.size)<<entityBits | uint64(r.entity), r.fields}
}

func (r record) ref() Ref {
	return Ref{
		id:     [2]uint64(r[:2]),
		offset: int64(r[2]),
		size:   int64(r[3] >> entityBits),
		fields: r[4],
		entity: int(r[3] % (1 << entityBits)),
	}
}

func (t *tape) writeRef(r Ref) error {
	var data [recordSize]byte
	for i, word := range r.record() {
		binary.LittleEndian.PutUint64(data[8*i:], word)
	}
	return t.write(data[:])
}

// refAt returns the nth Ref of a tape of them.
func (w *window) refAt(n int) (Ref, error) {
	data, err := w.at(int64(n)*recordSize, recordSize)
	if err != nil {
		return Ref{}, err
	}
	var r record
	for i := range r {
		r[i] = binary.LittleEndian.Uint64(data[8*i:])
	}
	return r.ref(), nil
}
