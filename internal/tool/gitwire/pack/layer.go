package pack

import (
	"encoding/binary"
	"fmt"
	"io"
	"sort"
)

// A layer reads any part of the object that a delta makes of its base.
type layer struct {
	base           io.ReaderAt
	baseSize, size int64
	delta          []byte
	pieces         []piece // in order, with no gaps
}

// A piece is one instruction of a delta. An object of a delta has at most maxInMemory bytes.
type piece struct {
	end      uint32 // in the object
	from     uint32 // where it starts in the base, or in the delta
	inserted bool
}

var errBadDelta = fmt.Errorf("%w: a delta is malformed", ErrCorrupt)

// deltaSizes reads the start of a delta: the sizes of its base and its result, and how many bytes those took.
func deltaSizes(delta []byte) (baseSize, size int64, length int, err error) {
	base, n := binary.Uvarint(delta)
	result, m := binary.Uvarint(delta[max(n, 0):])
	if n <= 0 || m <= 0 {
		return 0, 0, 0, errBadDelta
	}
	if max(base, result) > maxInMemory {
		return 0, 0, 0, fmt.Errorf("%w: a delta is of an object of %d bytes", ErrCorrupt, max(base, result))
	}
	return int64(base), int64(result), n + m, nil
}

func parseLayer(delta []byte) (*layer, error) {
	baseSize, size, at, err := deltaSizes(delta)
	if err != nil {
		return nil, err
	}
	l := &layer{baseSize: baseSize, size: size, delta: delta}
	var end int64
	for at < len(delta) {
		code := delta[at]
		at++
		inserted := code&0x80 == 0
		from, length, limit := int64(at), int64(code), int64(len(delta))
		if inserted {
			at += int(code)
		} else {
			from, length, at = readCopy(code, delta, at)
			limit = baseSize
		}
		end += length
		if length == 0 || from+length > limit || end > size || l.cost() > maxInMemory {
			return nil, errBadDelta
		}
		l.pieces = append(l.pieces, piece{uint32(end), uint32(from), inserted})
	}
	if end != size {
		return nil, errBadDelta
	}
	return l, nil
}

// readCopy reads what follows a copy's code, whose bits say which bytes of offset and length are present.
// The length is 0 if the delta ends early.
func readCopy(code byte, delta []byte, at int) (offset, length int64, next int) {
	var fields [8]byte
	for bit := range 7 {
		if code&(1<<bit) == 0 {
			continue
		}
		if at == len(delta) {
			return 0, 0, at
		}
		fields[bit] = delta[at]
		at++
	}
	offset, length = int64(binary.LittleEndian.Uint32(fields[:4])), int64(binary.LittleEndian.Uint32(fields[4:]))
	if length == 0 {
		length = 0x10000
	}
	return offset, length, at
}

// cost is the memory that a layer holds.
func (l *layer) cost() int64 {
	const pieceSize = 12
	return int64(len(l.delta)) + pieceSize*int64(len(l.pieces))
}

func (l *layer) ReadAt(p []byte, offset int64) (n int, err error) {
	first := sort.Search(len(l.pieces), func(i int) bool { return int64(l.pieces[i].end) > offset })
	for i := first; n < len(p); i++ {
		if i == len(l.pieces) {
			return n, io.EOF
		}
		var start int64
		if i > 0 {
			start = int64(l.pieces[i-1].end)
		}
		here, next := offset+int64(n), l.pieces[i]
		part := p[n:][:min(int64(len(p)-n), int64(next.end)-here)]
		from := int64(next.from) + here - start
		if next.inserted {
			copy(part, l.delta[from:])
		} else if _, err := l.base.ReadAt(part, from); err != nil {
			return n, err
		}
		n += len(part)
	}
	return n, nil
}
