// Package pack reads and writes git's pack files in bounded memory. go-git's parser
// is slower and cannot read one file of many packs, its reader loads every index whole,
// and its encoder holds every object and makes no delta without the base's bytes.
package pack

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	gitbinary "github.com/go-git/go-git/v5/utils/binary"
)

const (
	// maxInMemory is the size of the largest object that is read whole. Git makes no delta of a larger one.
	maxInMemory = 512 << 20
	// streamFrom is the size from which an object that is no delta is streamed.
	streamFrom = 1 << 20
	// maxChain is twice the longest chain of deltas that git writes. It ends a cycle.
	maxChain = 8192
)

// ErrCorrupt is the cause of every fault in a pack's bytes.
var ErrCorrupt = errors.New("corrupt pack")

// Content is an object opened for reading.
type Content struct {
	Type plumbing.ObjectType
	Size int64
	io.ReadCloser
}

// Bytes reads the whole object and closes it.
func (c Content) Bytes() ([]byte, error) {
	defer c.Close()
	if c.Size > maxInMemory {
		return nil, fmt.Errorf("a %s of %d bytes is too large to read", c.Type, c.Size)
	}
	data := make([]byte, c.Size)
	if _, err := io.ReadFull(c, data); err != nil {
		return nil, err
	}
	// Only a read past the end makes zlib check its sum.
	if n, err := io.Copy(io.Discard, c); err != nil || n > 0 {
		return nil, errors.Join(err, fmt.Errorf("a %s does not have its stated %d bytes", c.Type, c.Size))
	}
	return data, nil
}

// A Reader reads the objects of a file of packs. It is safe for concurrent use.
type Reader struct {
	File  io.ReaderAt
	Find  func(plumbing.Hash) (offset int64, ok bool) // locates a base that a delta names by id
	Cache *Cache
}

type object struct {
	kind plumbing.ObjectType
	data []byte
}

func (o object) content() Content {
	return Content{o.kind, int64(len(o.data)), io.NopCloser(bytes.NewReader(o.data))}
}

// A header starts an entry. The size is that of the inflated entry, which may be a delta.
type header struct {
	kind       plumbing.ObjectType
	size       int64
	baseOffset int64
	baseID     plumbing.Hash
}

// Open returns the object whose entry starts at offset.
func (r *Reader) Open(offset int64) (Content, error) {
	if o, ok := r.Cache.get(r, offset); ok {
		return o.content(), nil
	}
	return r.read(r.at(offset), offset)
}

func (r *Reader) at(offset int64) *bufio.Reader {
	return bufio.NewReader(io.NewSectionReader(r.File, offset, math.MaxInt64-offset))
}

func (r *Reader) read(in *bufio.Reader, offset int64) (Content, error) {
	h, entry, err := readEntry(in, offset)
	if err != nil {
		return Content{}, err
	}
	if !h.kind.IsDelta() && h.size >= streamFrom {
		return Content{h.kind, h.size, entry}, nil
	}
	o, err := r.resolve(offset, h, entry, 0)
	return o.content(), err
}

// resolve reads an entry whole and, if it is a delta, applies it to its base.
func (r *Reader) resolve(offset int64, h header, entry io.ReadCloser, depth int) (object, error) {
	data, err := Content{h.kind, h.size, entry}.Bytes()
	if err != nil {
		return object{}, fmt.Errorf("%w: %w", ErrCorrupt, err)
	}
	o := object{h.kind, data}
	if h.kind.IsDelta() {
		base, err := r.base(h, depth+1)
		if err != nil {
			return object{}, err
		}
		o.data, err = patch(base.data, data)
		if err != nil {
			return object{}, fmt.Errorf("%w: %w", ErrCorrupt, err)
		}
		o.kind = base.kind
	}
	r.Cache.put(r, offset, o)
	return o, nil
}

var errNoBase = fmt.Errorf("%w: the base of a delta is missing", ErrCorrupt)

func (r *Reader) base(delta header, depth int) (object, error) {
	offset, ok := delta.baseOffset, true
	if delta.kind == plumbing.REFDeltaObject {
		offset, ok = r.Find(delta.baseID)
	}
	if !ok || offset < 0 || depth > maxChain {
		return object{}, errNoBase
	}
	if o, ok := r.Cache.get(r, offset); ok {
		return o, nil
	}
	h, entry, err := readEntry(r.at(offset), offset)
	if err != nil {
		return object{}, err
	}
	return r.resolve(offset, h, entry, depth)
}

// readEntry reads the header of the entry at offset, and starts to inflate what follows it.
func readEntry(in *bufio.Reader, offset int64) (header, io.ReadCloser, error) {
	b, err := in.ReadByte()
	h := header{kind: plumbing.ObjectType(b >> 4 & 7), size: int64(b & 15)}
	for shift := 4; err == nil && b&0x80 != 0 && shift < 56; shift += 7 {
		b, err = in.ReadByte()
		h.size |= int64(b&0x7f) << shift
	}
	switch {
	case err != nil:
	case h.kind == plumbing.OFSDeltaObject:
		h.baseOffset, err = gitbinary.ReadVariableWidthInt(in)
		h.baseOffset = offset - h.baseOffset
	case h.kind == plumbing.REFDeltaObject:
		_, err = io.ReadFull(in, h.baseID[:])
	case h.kind < plumbing.CommitObject || h.kind > plumbing.TagObject:
		err = plumbing.ErrInvalidType
	}
	var entry io.ReadCloser
	if err == nil {
		entry, err = Inflate(in)
	}
	if err != nil {
		return header{}, nil, fmt.Errorf("%w: at byte %d: %w", ErrCorrupt, offset, err)
	}
	return h, entry, nil
}

func patch(base, delta []byte) ([]byte, error) {
	_, n := binary.Uvarint(delta)
	if size, _ := binary.Uvarint(delta[max(n, 0):]); size > maxInMemory {
		return nil, fmt.Errorf("a delta makes an object of %d bytes", size)
	}
	return packfile.PatchDelta(base, delta)
}
