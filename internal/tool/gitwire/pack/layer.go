package pack

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"io/fs"
	"sort"
	"sync"

	"github.com/klauspost/compress/zlib"

	"github.com/efgit/efgit/internal/tool/scratch"
)

// A large object that is stored as a delta is never built in memory. The deltas of its chain
// are layers over the one entry at its end, which is inflated into a temporary file.

// seekable is what a layer needs of its base.
type seekable interface {
	io.ReaderAt
	io.Closer
}

// A layer reads any part of the object that a delta makes of its base.
type layer struct {
	base           seekable
	baseSize, size int64
	delta          []byte
	pieces         []piece // in order, with no gaps
	offset         int64   // of the next Read
}

// A piece is one instruction of a delta. An object of a delta has at most maxInMemory bytes.
type piece struct {
	start, end uint32 // in the object
	from       uint32 // where it starts in the base, or in the delta
	inserted   bool
}

var errBadDelta = fmt.Errorf("%w: a delta is malformed", errCorrupt)

func parseLayer(delta []byte) (*layer, error) {
	baseSize, n := binary.Uvarint(delta)
	size, m := binary.Uvarint(delta[max(n, 0):])
	if n <= 0 || m <= 0 {
		return nil, errBadDelta
	}
	if max(baseSize, size) > maxInMemory {
		return nil, fmt.Errorf("%w: a delta is of an object of %d bytes", errCorrupt, max(baseSize, size))
	}
	l := &layer{baseSize: int64(baseSize), size: int64(size), delta: delta}
	var end int64
	for at := n + m; at < len(delta); {
		code := delta[at]
		at++
		inserted := code&0x80 == 0
		from, length, limit := int64(at), int64(code), int64(len(delta))
		if inserted {
			at += int(code)
		} else {
			from, length, at = readCopy(code, delta, at)
			limit = l.baseSize
		}
		if length == 0 || from+length > limit || end+length > l.size || l.cost() > maxInMemory {
			return nil, errBadDelta
		}
		l.pieces = append(l.pieces, piece{uint32(end), uint32(end + length), uint32(from), inserted})
		end += length
	}
	if end != l.size {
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
	return offset, cmp.Or(length, 0x10000), at
}

// cost is the memory that a layer counts for. Even a tiny one counts for a share, so that a cycle of deltas
// runs out of room after 8,192 layers. That is twice the longest chain that git writes.
func (l *layer) cost() int64 {
	const pieceSize, least = 16, maxInMemory / 8192
	return max(int64(len(l.delta)+pieceSize*len(l.pieces)), least)
}

func (l *layer) ReadAt(p []byte, offset int64) (n int, err error) {
	first := sort.Search(len(l.pieces), func(i int) bool { return int64(l.pieces[i].end) > offset })
	for i := first; n < len(p); i++ {
		if i == len(l.pieces) {
			return n, io.EOF
		}
		here, next := offset+int64(n), l.pieces[i]
		part := p[n:][:min(int64(len(p)-n), int64(next.end)-here)]
		from := int64(next.from) + here - int64(next.start)
		if next.inserted {
			copy(part, l.delta[from:])
		} else if got, err := l.base.ReadAt(part, from); got < len(part) {
			return n, fmt.Errorf("reading the base of a delta: %w", err)
		}
		n += len(part)
	}
	return n, nil
}

func (l *layer) Read(p []byte) (int, error) {
	n, err := l.ReadAt(p, l.offset)
	l.offset += int64(n)
	return n, err
}

func (l *layer) Close() error { return l.base.Close() }

// A zlib reader costs more to make than to run on a commit or a tree.
var inflaters sync.Pool

// An inflater reads an entry's data: in order, or else at any place.
type inflater struct {
	z    io.Reader // nil once closed
	file *scratch.File
	err  error // of filling the file
}

// inflate reads one zlib stream, and nothing past its end.
func inflate(in *bufio.Reader) (*inflater, error) {
	if z, ok := inflaters.Get().(io.Reader); ok {
		return &inflater{z: z}, z.(zlib.Resetter).Reset(in, nil)
	}
	z, err := zlib.NewReader(in)
	return &inflater{z: z}, err
}

func (i *inflater) Read(p []byte) (int, error) {
	if i.z == nil {
		return 0, fs.ErrClosed
	}
	return i.z.Read(p)
}

func (i *inflater) ReadAt(p []byte, offset int64) (int, error) {
	if i.file == nil && i.err == nil {
		i.file, i.err = scratch.New()
		if i.err == nil {
			_, i.err = io.Copy(i.file, io.LimitReader(i, maxInMemory+1))
		}
	}
	if i.err != nil {
		return 0, i.err
	}
	return i.file.ReadAt(p, offset)
}

func (i *inflater) Close() error {
	if i.z != nil {
		inflaters.Put(i.z)
		i.z = nil
	}
	if i.file != nil {
		return i.file.Close()
	}
	return nil
}
