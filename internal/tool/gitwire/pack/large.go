package pack

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/efgit/efgit/internal/tool/scratch"
)

// A large object that is stored as a delta is never built in memory. The deltas of its chain
// are layers over the one object at its end, which is inflated into a temporary file.
type largeObject struct {
	root     io.ReadCloser
	rootSize int64
	layers   []*layer // the object's own delta first

	file    *scratch.File // nil until the first read
	content io.Reader
	err     error // of inflating the root
}

// openLarge follows the chain that starts with a delta.
func (r *Reader) openLarge(h header, delta []byte) (Content, error) {
	o := &largeObject{}
	var held int64
	for {
		l, err := parseLayer(delta)
		if err != nil {
			return Content{}, err
		}
		held += l.cost()
		if held > maxInMemory {
			return Content{}, fmt.Errorf("%w: a chain of deltas is too large to read", ErrCorrupt)
		}
		o.layers = append(o.layers, l)
		offset, err := r.baseOffset(h, len(o.layers))
		if err != nil {
			return Content{}, err
		}
		var entry io.ReadCloser
		h, entry, err = readEntry(r.at(offset), offset)
		if err != nil {
			return Content{}, err
		}
		if !h.kind.IsDelta() {
			o.root, o.rootSize = entry, h.size
			return Content{h.kind, o.layers[0].size, o}, nil
		}
		delta, err = readWhole(h, entry)
		if err != nil {
			return Content{}, err
		}
	}
}

func (o *largeObject) Read(p []byte) (int, error) {
	if o.content == nil && o.err == nil {
		o.content, o.err = o.stack()
	}
	if o.err != nil {
		return 0, o.err
	}
	return o.content.Read(p)
}

// stack inflates the root, and puts each layer on its base.
func (o *largeObject) stack() (io.Reader, error) {
	file, err := scratch.New()
	if err != nil {
		return nil, err
	}
	o.file = file
	size, err := io.Copy(file, io.LimitReader(o.root, o.rootSize+1))
	if err != nil {
		return nil, err
	}
	var base io.ReaderAt = file
	for _, l := range slices.Backward(o.layers) {
		if l.baseSize != size {
			return nil, fmt.Errorf("%w: the base of a delta has %d bytes, not %d", ErrCorrupt, size, l.baseSize)
		}
		l.base = base
		base, size = l, l.size
	}
	return io.NewSectionReader(base, 0, size), nil
}

func (o *largeObject) Close() error {
	err := o.root.Close()
	if o.file != nil {
		err = errors.Join(err, o.file.Close())
	}
	return err
}
