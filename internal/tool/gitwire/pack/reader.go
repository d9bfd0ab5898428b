// Package pack reads and writes git's pack files in bounded memory. go-git's parser
// and encoder are slower, its reader loads every index whole, and it makes no delta
// without the base's bytes.
package pack

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
)

const (
	// maxInMemory is the size of the largest object that is read whole. Git makes no delta of a larger one.
	maxInMemory = 512 << 20
	// streamFrom is the size from which an object that is no delta is streamed.
	streamFrom = 1 << 20
	// layeredFrom is the size from which an object that is a delta is streamed. Smaller ones are worth caching.
	layeredFrom = 4 << 20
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
	data, err := readWhole(h, entry)
	if err != nil {
		return Content{}, err
	}
	if h.kind.IsDelta() {
		baseSize, size, _, err := deltaSizes(data)
		if err == nil && max(baseSize, size) >= layeredFrom {
			return r.openLarge(h, data)
		}
	}
	o, err := r.resolve(offset, h, data, 0)
	return o.content(), err
}

func readWhole(h header, entry io.ReadCloser) ([]byte, error) {
	data, err := Content{h.kind, h.size, entry}.Bytes()
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrCorrupt, err)
	}
	return data, nil
}

// resolve makes an object of an entry's data, which it applies to its base if it is a delta.
func (r *Reader) resolve(offset int64, h header, data []byte, depth int) (object, error) {
	o := object{h.kind, data}
	if h.kind.IsDelta() {
		if _, _, _, err := deltaSizes(data); err != nil {
			return object{}, err
		}
		base, err := r.base(h, depth+1)
		if err != nil {
			return object{}, err
		}
		patched, err := packfile.PatchDelta(base.data, data)
		if err != nil {
			return object{}, fmt.Errorf("%w: %w", ErrCorrupt, err)
		}
		o = object{base.kind, patched}
	}
	r.Cache.put(r, offset, o)
	return o, nil
}

var errNoBase = fmt.Errorf("%w: the base of a delta is missing", ErrCorrupt)

func (r *Reader) baseOffset(delta header, depth int) (int64, error) {
	offset, ok := delta.baseOffset, true
	if delta.kind == plumbing.REFDeltaObject {
		offset, ok = r.Find(delta.baseID)
	}
	if !ok || offset < 0 || depth > maxChain {
		return 0, errNoBase
	}
	return offset, nil
}

func (r *Reader) base(delta header, depth int) (object, error) {
	offset, err := r.baseOffset(delta, depth)
	if err != nil {
		return object{}, err
	}
	if o, ok := r.Cache.get(r, offset); ok {
		return o, nil
	}
	h, entry, err := readEntry(r.at(offset), offset)
	if err != nil {
		return object{}, err
	}
	data, err := readWhole(h, entry)
	if err != nil {
		return object{}, err
	}
	return r.resolve(offset, h, data, depth)
}
