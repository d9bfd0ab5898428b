package pack

import (
	"encoding/binary"
	"io"
	"math"

	"github.com/go-git/go-git/v5/plumbing"
)

// A Delta says that Length bytes of an object, from Offset on, are those of the blob Base from BaseOffset on.
type Delta struct {
	Base       plumbing.Hash
	BaseSize   int64
	BaseOffset int64
	Offset     int64
	Length     int64
}

// A delta is a list of two instructions: insert these bytes, and copy those of the base.
const (
	longestInsert = 127
	longestCopy   = 0xffff
	copyCode      = 0b1011_1111 // four bytes of offset and two of length follow
	copySize      = 7
)

// Fits reports whether d can describe an object of that size. A nil Delta fits none.
func (d *Delta) Fits(size int64) bool {
	if d == nil || d.Base.IsZero() || d.Length <= 0 {
		return false
	}
	inObject := d.Offset >= 0 && d.Offset <= size && d.Length <= size-d.Offset
	reach := min(d.BaseSize, math.MaxUint32)
	inBase := d.BaseOffset >= 0 && d.BaseOffset <= reach && d.Length <= reach-d.BaseOffset
	return inObject && inBase
}

func (d *Delta) header(size int64) []byte {
	return binary.AppendUvarint(binary.AppendUvarint(nil, uint64(d.BaseSize)), uint64(size))
}

// encodedSize returns how many bytes encode writes.
func (d *Delta) encodedSize(size int64) int64 {
	pieces := func(length, longest int64) int64 { return (length + longest - 1) / longest }
	inserts := pieces(d.Offset, longestInsert) + pieces(size-d.Offset-d.Length, longestInsert)
	copies := pieces(d.Length, longestCopy)
	return int64(len(d.header(size))) + inserts + size - d.Length + copies*copySize
}

// encode writes the instructions that make content from the base. It reads content to its end.
func (d *Delta) encode(w io.Writer, size int64, content io.Reader) error {
	if _, err := w.Write(d.header(size)); err != nil {
		return err
	}
	if err := writeInserts(w, content, d.Offset); err != nil {
		return err
	}
	if err := writeCopies(w, d.BaseOffset, d.Length); err != nil {
		return err
	}
	if _, err := io.CopyN(io.Discard, content, d.Length); err != nil {
		return err
	}
	if err := writeInserts(w, content, size-d.Offset-d.Length); err != nil {
		return err
	}
	_, err := io.Copy(io.Discard, content)
	return err
}

func writeInserts(w io.Writer, content io.Reader, length int64) error {
	var instruction [1 + longestInsert]byte
	for ; length > 0; length -= longestInsert {
		n := min(length, longestInsert)
		instruction[0] = byte(n)
		if _, err := io.ReadFull(content, instruction[1:1+n]); err != nil {
			return err
		}
		if _, err := w.Write(instruction[:1+n]); err != nil {
			return err
		}
	}
	return nil
}

func writeCopies(w io.Writer, offset, length int64) error {
	for done := int64(0); done < length; done += longestCopy {
		instruction := binary.LittleEndian.AppendUint32([]byte{copyCode}, uint32(offset+done))
		instruction = binary.LittleEndian.AppendUint16(instruction, uint16(min(length-done, longestCopy)))
		if _, err := w.Write(instruction); err != nil {
			return err
		}
	}
	return nil
}
