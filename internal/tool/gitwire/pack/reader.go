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
	gitbinary "github.com/go-git/go-git/v5/utils/binary"
)

const (
	// maxInMemory is the size of the largest object that is read whole. Git makes no delta of a larger one.
	maxInMemory = 512 << 20
	// largeFrom is the size from which an object is streamed. Smaller ones are cached.
	largeFrom = 4 << 20
	// cacheBytes holds the commits of several years, or the trees that neighbouring commits are deltas of.
	cacheBytes = 24 << 20
)

var (
	// ErrNotFound says that there is no such object.
	ErrNotFound = errors.New("not in the repository")
	// errCorrupt is the cause of every fault in a pack's bytes.
	errCorrupt = errors.New("corrupt pack")
	errNoBase  = fmt.Errorf("%w: the base of a delta is missing", errCorrupt)
)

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

// id reads the whole object and closes it. It fails unless that has the stated size.
func (c Content) id() (plumbing.Hash, error) {
	defer c.Close()
	sum := newHash(c.Type, c.Size)
	n, err := io.Copy(sum, c.ReadCloser)
	if err == nil && n != c.Size {
		err = fmt.Errorf("a %s has %d bytes, not the stated %d", c.Type, n, c.Size)
	}
	return plumbing.Hash(sum.Sum(nil)), err
}

// A Reader reads the objects of a file of packs. Those that share a cache must be called one at a time.
// What they have opened may be read meanwhile.
type Reader struct {
	File  io.ReaderAt
	Find  func(plumbing.Hash) (offset int64, ok bool)
	Cache *Cache
}

// Open returns an object, or ErrNotFound.
func (r *Reader) Open(id plumbing.Hash) (Content, error) {
	offset, ok := r.Find(id)
	if !ok {
		return Content{}, ErrNotFound
	}
	return r.open(offset, maxInMemory)
}

// open takes room, which is the memory that the rest of a chain of deltas may hold.
func (r *Reader) open(offset, room int64) (Content, error) {
	if o, ok := r.Cache.objects[place{r, offset}]; ok {
		return o.content(), nil
	}
	return r.read(r.at(offset), offset, room)
}

func (r *Reader) at(offset int64) *bufio.Reader {
	return bufio.NewReader(io.NewSectionReader(r.File, offset, math.MaxInt64-offset))
}

// read takes an entry from in, which is at offset. What it returns is an io.ReaderAt too, and so can be a delta's base.
func (r *Reader) read(in *bufio.Reader, offset, room int64) (Content, error) {
	entry, baseOffset, err := r.readEntry(in, offset)
	if err != nil {
		return Content{}, fmt.Errorf("%w: at byte %d: %w", errCorrupt, offset, err)
	}
	if entry.Type.IsDelta() {
		entry, err = r.apply(entry, baseOffset, room)
	}
	if err != nil || entry.Size >= largeFrom {
		return entry, err
	}
	data, err := entry.Bytes()
	if err != nil {
		return Content{}, fmt.Errorf("%w: %w", errCorrupt, err)
	}
	o := smallObject{entry.Type, data}
	r.Cache.put(place{r, offset}, o)
	return o.content(), nil
}

// readEntry reads an entry's header, and starts to inflate what follows. The base's offset is 0 if there is none.
func (r *Reader) readEntry(in *bufio.Reader, offset int64) (entry Content, baseOffset int64, err error) {
	b, err := in.ReadByte()
	kind, size := plumbing.ObjectType(b>>4&7), int64(b&15)
	for shift := 4; err == nil && b&0x80 != 0 && shift < 56; shift += 7 {
		b, err = in.ReadByte()
		size |= int64(b&0x7f) << shift
	}
	switch {
	case err != nil:
	case kind == plumbing.OFSDeltaObject:
		baseOffset, err = gitbinary.ReadVariableWidthInt(in)
		baseOffset = offset - baseOffset
	case kind == plumbing.REFDeltaObject:
		var base plumbing.Hash
		_, err = io.ReadFull(in, base[:])
		baseOffset, _ = r.Find(base)
	case kind < plumbing.CommitObject || kind > plumbing.TagObject:
		err = plumbing.ErrInvalidType
	}
	if err != nil {
		return Content{}, 0, err
	}
	data, err := inflate(in)
	return Content{kind, size, data}, baseOffset, err
}

// apply returns the object that a delta makes of its base, without building it.
func (r *Reader) apply(entry Content, baseOffset, room int64) (Content, error) {
	delta, err := entry.Bytes()
	if err != nil {
		return Content{}, fmt.Errorf("%w: %w", errCorrupt, err)
	}
	l, err := parseLayer(delta)
	switch {
	case err != nil:
		return Content{}, err
	case baseOffset <= 0:
		return Content{}, errNoBase
	case l.cost() > room:
		return Content{}, fmt.Errorf("%w: a chain of deltas is too large to read", errCorrupt)
	}
	base, err := r.open(baseOffset, room-l.cost())
	if err != nil {
		return Content{}, err
	}
	if base.Size != l.baseSize {
		base.Close()
		return Content{}, fmt.Errorf("%w: the base of a delta has %d bytes, not %d", errCorrupt, base.Size, l.baseSize)
	}
	l.base = base.ReadCloser.(seekable)
	return Content{base.Type, l.size, l}, nil
}

// A Cache keeps the small objects that Readers read, and starts again when it is full. The zero value is ready.
type Cache struct {
	objects map[place]smallObject
	bytes   int
}

type place struct {
	reader *Reader
	offset int64
}

type smallObject struct {
	kind plumbing.ObjectType
	data []byte
}

func (o smallObject) content() Content {
	return Content{o.kind, int64(len(o.data)), inMemory{bytes.NewReader(o.data)}}
}

type inMemory struct{ *bytes.Reader }

func (inMemory) Close() error { return nil }

func (c *Cache) put(p place, o smallObject) {
	const bookkeeping = 100
	if c.objects == nil || c.bytes > cacheBytes {
		c.objects, c.bytes = map[place]smallObject{}, 0
	}
	c.objects[p] = o
	c.bytes += len(o.data) + bookkeeping
}
