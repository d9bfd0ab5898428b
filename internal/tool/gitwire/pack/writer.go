package pack

import (
	"bufio"
	"crypto/sha1"
	"encoding/binary"
	"hash"
	"io"

	"github.com/go-git/go-git/v5/plumbing"
)

const packMagic = "PACK\x00\x00\x00\x02"

// A Writer streams a pack.
type Writer struct {
	out    *bufio.Writer
	sum    hash.Hash
	summed io.Writer // writes to both
}

// NewWriter starts a pack of count objects.
func NewWriter(out io.Writer, count int) *Writer {
	w := &Writer{out: bufio.NewWriterSize(out, 64<<10), sum: sha1.New()}
	w.summed = io.MultiWriter(w.out, w.sum)
	_, _ = w.summed.Write(binary.BigEndian.AppendUint32([]byte(packMagic), uint32(count))) // it fits the buffer
	return w
}

// Add writes an object whole.
func (w *Writer) Add(kind plumbing.ObjectType, size int64, content io.Reader) error {
	if _, err := w.summed.Write(entryHeader(kind, size)); err != nil {
		return err
	}
	return deflate(w.summed, func(z io.Writer) error {
		_, err := io.Copy(z, content)
		return err
	})
}

// AddDelta writes an object as a delta, which must fit it, on a base that the receiver has.
func (w *Writer) AddDelta(d *Delta, size int64, content io.Reader) error {
	header := append(entryHeader(plumbing.REFDeltaObject, d.encodedSize(size)), d.Base[:]...)
	if _, err := w.summed.Write(header); err != nil {
		return err
	}
	return deflate(w.summed, func(z io.Writer) error {
		return d.encode(z, size, bufio.NewReaderSize(content, 64<<10))
	})
}

func entryHeader(kind plumbing.ObjectType, size int64) []byte {
	first := byte(kind)<<4 | byte(size&15)
	if size <= 15 {
		return []byte{first}
	}
	return binary.AppendUvarint([]byte{first | 0x80}, uint64(size>>4))
}

// Finish ends the pack with its checksum.
func (w *Writer) Finish() error {
	if _, err := w.out.Write(w.sum.Sum(nil)); err != nil {
		return err
	}
	return w.out.Flush()
}
