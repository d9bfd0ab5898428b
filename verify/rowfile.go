package verify

import (
	"bufio"
	"bytes"
	"io"
	"math"

	"github.com/efgit/efgit/format/snapshot"
	"github.com/efgit/efgit/internal/tool/scratch"
)

// separator comes before each value of a row's line. JSON holds neither it nor a newline raw.
var separator, newline = []byte{0}, []byte{'\n'}

// A rowFile writes down each version of a row as a line of a temporary file.
// The version's place is that of the line's first value.
type rowFile struct {
	versions
	file *scratch.File
	out  *bufio.Writer
	size uint64
}

func newRowFile() (*rowFile, error) {
	file, err := scratch.New()
	if err != nil {
		return nil, err
	}
	return &rowFile{file: file, out: bufio.NewWriterSize(file, 64<<10)}, nil
}

// replay reads the whole of a snapshot, and keeps its changes up to a block.
func (f *rowFile) replay(r *snapshot.Reader, side int, last int64, mark func(snapshot.Change) [2]uint64) error {
	err := eachChange(r, func(block int64, c snapshot.Change) error {
		if block > last {
			return nil
		}
		v := version{side: side, place: f.size + 1}
		if !c.Delete {
			v.mark = mark(c)
		}
		for _, value := range c.Row {
			f.write(separator)
			f.write(value)
		}
		f.write(newline)
		return f.add(c, v)
	})
	if err != nil {
		return err
	}
	return f.out.Flush()
}

// write leaves a failure for the next Flush to report.
func (f *rowFile) write(data []byte) {
	_, _ = f.out.Write(data)
	f.size += uint64(len(data))
}

// from reads the file from a place on.
func (f *rowFile) from(place uint64) io.Reader {
	return io.NewSectionReader(f.file, int64(place), math.MaxInt64-int64(place))
}

func (f *rowFile) close() {
	f.versions.close()
	_ = f.file.Close() // it is only a copy
}

// A rowReader reads the lines of a rowFile, most quickly in the order of their places.
type rowReader struct {
	file *rowFile
	in   bufio.Reader
	next uint64 // the place that in has reached
}

// row returns the id columns, and then the fields.
func (r *rowReader) row(place uint64) ([]snapshot.Value, error) {
	if place >= r.next && place-r.next < uint64(r.in.Buffered()) {
		_, _ = r.in.Discard(int(place - r.next)) // it cannot fail within the buffer
	} else {
		r.in.Reset(r.file.from(place))
	}
	line, err := r.in.ReadBytes('\n')
	if err != nil {
		return nil, err
	}
	r.next = place + uint64(len(line))
	values := make([]snapshot.Value, 0, bytes.Count(line, separator)+1)
	for value := range bytes.SplitSeq(line[:len(line)-1], separator) {
		values = append(values, value)
	}
	return values, nil
}
