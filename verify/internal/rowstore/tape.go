package rowstore

import (
	"bytes"
	"io"

	"github.com/efgit/efgit/internal/tool/scratch"
)

// A tape is written once from start to end, and then read anywhere. Once it outgrows its memory it moves to a temporary file.
type tape struct {
	memory  int
	pending []byte
	file    *scratch.File
	size    int64
}

func (t *tape) write(data []byte) error {
	t.size += int64(len(data))
	if len(t.pending)+len(data) <= t.memory {
		t.pending = append(t.pending, data...)
		return nil
	}
	if t.file == nil {
		file, err := scratch.New()
		if err != nil {
			return err
		}
		t.file = file
	}
	if err := t.finish(); err != nil {
		return err
	}
	_, err := t.file.Write(data)
	return err
}

// finish makes all that was written readable.
func (t *tape) finish() error {
	if t.file == nil {
		return nil
	}
	_, err := t.file.Write(t.pending)
	t.pending = t.pending[:0]
	return err
}

func (t *tape) readerAt() io.ReaderAt {
	if t.file == nil {
		return bytes.NewReader(t.pending)
	}
	return t.file
}

func (t *tape) close() error {
	if t.file == nil {
		return nil
	}
	return t.file.Close()
}

// A window reads a tape, and keeps the bytes that follow each read for the next one.
type window struct {
	tape  *tape
	ahead int64
	start int64
	data  []byte
}

// at returns bytes that last until the next call.
func (w *window) at(offset, size int64) ([]byte, error) {
	if offset < w.start || offset+size > w.start+int64(len(w.data)) {
		length := min(size+w.ahead, w.tape.size-offset)
		if int64(cap(w.data)) < length {
			w.data = make([]byte, length)
		}
		w.start, w.data = offset, w.data[:length]
		if _, err := w.tape.readerAt().ReadAt(w.data, offset); err != nil {
			return nil, err
		}
	}
	return w.data[offset-w.start:][:size], nil
}
