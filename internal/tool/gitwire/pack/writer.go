package pack

import (
	"bufio"
	"cmp"
	"crypto/sha1"
	"encoding/binary"
	"fmt"
	"hash"
	"io"
	"math"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/klauspost/compress/zlib"
)

const packMagic = "PACK\x00\x00\x00\x02"

// An Object is a git object to push. Open may be called any number of times, from any goroutine.
type Object struct {
	ID   plumbing.Hash
	Type plumbing.ObjectType
	Size int64
	Open func() (io.ReadCloser, error)
	// Delta is nil unless the object shares bytes with one that the repository has.
	Delta *Delta
}

// NewObject reads an object once, to learn its id.
func NewObject(kind plumbing.ObjectType, size int64, open func() (io.ReadCloser, error)) (Object, error) {
	content, err := open()
	if err != nil {
		return Object{}, err
	}
	id, err := Content{kind, size, content}.id()
	return Object{ID: id, Type: kind, Size: size, Open: open}, err
}

// newHash returns the hash that gives an object's id once its content has been written to it.
func newHash(kind plumbing.ObjectType, size int64) hash.Hash {
	sum := sha1.New()
	fmt.Fprintf(sum, "%s %d\x00", kind, size)
	return sum
}

// CopyTo writes the content. It fails if that is no longer what was hashed.
func (o Object) CopyTo(out io.Writer) error {
	return o.read(func(content io.Reader) error {
		_, err := io.Copy(out, content)
		return err
	})
}

// read passes the content to use, which must read all of it.
func (o Object) read(use func(io.Reader) error) error {
	content, err := o.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	sum := newHash(o.Type, o.Size)
	if err := use(io.TeeReader(content, sum)); err != nil {
		return err
	}
	if plumbing.Hash(sum.Sum(nil)) != o.ID {
		return fmt.Errorf("the content of %s %s changed while it was being pushed", o.Type, o.ID)
	}
	return nil
}

// Write writes the objects as a pack. In a thin one, those that have a delta go as that.
func Write(out io.Writer, objects []Object, thin bool) error {
	sum := sha1.New()
	w := bufio.NewWriterSize(io.MultiWriter(out, sum), 64<<10) // it keeps its first error for Flush
	// This level passes quickest over bodies, which are compressed already.
	z, _ := zlib.NewWriterLevel(w, zlib.BestSpeed) // fails only for an unknown level
	_, _ = w.Write(binary.BigEndian.AppendUint32([]byte(packMagic), uint32(len(objects))))
	for _, o := range objects {
		z.Reset(w)
		var err error
		if thin && o.HasDelta() {
			_, _ = w.Write(entryHeader(plumbing.REFDeltaObject, o.Delta.encodedSize(o.Size)))
			_, _ = w.Write(o.Delta.Base[:])
			err = o.read(func(content io.Reader) error { return o.Delta.encode(z, o.Size, content) })
		} else {
			_, _ = w.Write(entryHeader(o.Type, o.Size))
			err = o.CopyTo(z)
		}
		if err := cmp.Or(err, z.Close()); err != nil {
			return err
		}
	}
	if err := w.Flush(); err != nil {
		return err
	}
	_, err := out.Write(sum.Sum(nil))
	return err
}

func entryHeader(kind plumbing.ObjectType, size int64) []byte {
	first := byte(kind)<<4 | byte(size&15)
	if size <= 15 {
		return []byte{first}
	}
	return binary.AppendUvarint([]byte{first | 0x80}, uint64(size>>4))
}

// A Delta says that Length bytes of an object, from Offset on, are those of the blob Base from BaseOffset on.
// A claim that is wrong costs a second upload, and does no other harm.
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
)

// HasDelta reports whether the object has a Delta that can describe it.
func (o Object) HasDelta() bool {
	d := o.Delta
	if d == nil || o.Type != plumbing.BlobObject || d.Base.IsZero() || d.Length <= 0 {
		return false
	}
	inObject := d.Offset >= 0 && d.Offset <= o.Size && d.Length <= o.Size-d.Offset
	reach := min(d.BaseSize, math.MaxUint32)
	inBase := d.BaseOffset >= 0 && d.BaseOffset <= reach && d.Length <= reach-d.BaseOffset
	return inObject && inBase
}

func (d *Delta) header(size int64) []byte {
	return binary.AppendUvarint(binary.AppendUvarint(nil, uint64(d.BaseSize)), uint64(size))
}

// copies returns the instructions for the bytes that are shared.
func (d *Delta) copies() (instructions []byte) {
	for done := int64(0); done < d.Length; done += longestCopy {
		instructions = binary.LittleEndian.AppendUint32(append(instructions, copyCode), uint32(d.BaseOffset+done))
		instructions = binary.LittleEndian.AppendUint16(instructions, uint16(min(d.Length-done, longestCopy)))
	}
	return instructions
}

// encodedSize returns how many bytes encode writes.
func (d *Delta) encodedSize(size int64) int64 {
	inserts := func(length int64) int64 { return length + (length+longestInsert-1)/longestInsert }
	return int64(len(d.header(size))+len(d.copies())) + inserts(d.Offset) + inserts(size-d.Offset-d.Length)
}

// encode writes the instructions that make content from the base. It reads content to its end.
func (d *Delta) encode(w io.Writer, size int64, content io.Reader) error {
	content = bufio.NewReaderSize(content, 64<<10)
	if err := writeInserts(w, d.header(size), content, d.Offset); err != nil {
		return err
	}
	if _, err := io.CopyN(io.Discard, content, d.Length); err != nil {
		return err
	}
	if err := writeInserts(w, d.copies(), content, size-d.Offset-d.Length); err != nil {
		return err
	}
	_, err := io.Copy(io.Discard, content)
	return err
}

// writeInserts writes what comes before, and then the instructions that insert length bytes of content.
func writeInserts(w io.Writer, before []byte, content io.Reader, length int64) error {
	_, err := w.Write(before)
	var instruction [1 + longestInsert]byte
	for ; err == nil && length > 0; length -= longestInsert {
		n := min(length, longestInsert)
		instruction[0] = byte(n)
		if _, err := io.ReadFull(content, instruction[1:1+n]); err != nil {
			return err
		}
		_, err = w.Write(instruction[:1+n])
	}
	return err
}
