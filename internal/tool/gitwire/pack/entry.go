package pack

import (
	"bufio"
	"fmt"
	"io"

	"github.com/go-git/go-git/v5/plumbing"
	gitbinary "github.com/go-git/go-git/v5/utils/binary"
)

// A header starts an entry. The size is that of the inflated entry, which may be a delta.
type header struct {
	kind       plumbing.ObjectType
	size       int64
	baseOffset int64
	baseID     plumbing.Hash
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
		entry, err = inflate(in)
	}
	if err != nil {
		return header{}, nil, fmt.Errorf("%w: at byte %d: %w", ErrCorrupt, offset, err)
	}
	return h, entry, nil
}
