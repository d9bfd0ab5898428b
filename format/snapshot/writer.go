package snapshot

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/internal/tool/jsjson"
)

// A Stored is a value as a database holds it, whatever its field declares. The zero value is null.
type Stored struct {
	As      Storage
	Integer int64
	Real    float64
	Bytes   []byte // of a Text or a Blob
}

// A ValueError reports a value that a snapshot cannot carry, or that a tab would not install.
type ValueError struct {
	Column string
	Err    error
}

func (e *ValueError) Error() string { return fmt.Sprintf("%s %v", e.Column, e.Err) }

// A Writer writes a snapshot. Call Block for each block, the floor first. In a
// block take the entities in their declared order, each with its upserts before
// its deletes. Flush at the end. After an error the document is of no use.
type Writer struct {
	out      io.Writer
	entities []Declaration
	section  int // the entity whose section is open
	pending  []byte
}

const (
	noSection = -1
	chunkSize = 64 << 10
)

// NewWriter begins a snapshot of these entities, to which the other methods refer by position.
func NewWriter(out io.Writer, head Head, entities []Declaration) *Writer {
	return newWriter(out, jsjson.NewObject("format", Format), head, entities)
}

// newWriter adds the head's members to those that the first line has already.
func newWriter(out io.Writer, first *jsjson.Object, head Head, entities []Declaration) *Writer {
	w := &Writer{out: out, entities: entities}
	first.Set("processor", head.Processor)
	first.Set("savedAt", head.SavedAt)
	first.Set("takenAt", head.TakenAt)
	first.Set("floor", head.Floor)
	first.Set("cursor", jsjson.NewObject("key", CursorKey, "value", head.Cursor))
	w.line(first)
	for _, entity := range entities {
		w.line(entity.object())
	}
	return w
}

func (w *Writer) line(object *jsjson.Object) {
	w.pending = append(jsjson.Append(w.pending, object), '\n')
}

// Block begins a block.
func (w *Writer) Block(block format.Block) error {
	w.beginBlock(block)
	return w.spill()
}

func (w *Writer) beginBlock(block format.Block) {
	w.line(jsjson.NewObject("block", block))
	w.section = noSection
}

func (w *Writer) enter(entity int) {
	if w.section != entity {
		w.section = entity
		w.line(jsjson.NewObject("entity", w.entities[entity].Name))
	}
}

// UpsertLine writes a row that [Declaration.AppendRow] has encoded.
func (w *Writer) UpsertLine(entity int, line []byte) error {
	w.enter(entity)
	w.pending = append(append(w.pending, line...), '\n')
	return w.spill()
}

// AppendRow appends a row's line in a snapshot, without the newline: its id columns, and then its fields.
// A value that cannot be written gives a [*ValueError].
func (d *Declaration) AppendRow(dst []byte, row []Stored) (line []byte, err error) {
	line = dst
	separator := byte('[')
	for i, column := range d.ID {
		if row[i].As != Text {
			return nil, &ValueError{column, errors.New("is an id and does not hold text")}
		}
		if bytes.IndexByte(row[i].Bytes, 0) >= 0 {
			return nil, &ValueError{column, errors.New("is an id and holds a NUL")}
		}
		line, err = appendText(append(line, separator), row[i].Bytes)
		if err != nil {
			return nil, &ValueError{column, err}
		}
		separator = ','
	}
	for i := range d.Fields {
		line, err = d.Fields[i].append(append(line, ','), &row[len(d.ID)+i])
		if err != nil {
			return nil, &ValueError{d.Fields[i].Name, err}
		}
	}
	return append(line, ']'), nil
}

// Delete writes that a row is gone.
func (w *Writer) Delete(entity int, id []string) error {
	return w.DeleteLine(entity, jsjson.Append(nil, id))
}

// DeleteLine is Delete for an id that is a JSON array already.
func (w *Writer) DeleteLine(entity int, id []byte) error {
	w.enter(entity)
	w.pending = fmt.Appendf(w.pending, "{\"delete\":%s}\n", id)
	return w.spill()
}

func (w *Writer) spill() error {
	if len(w.pending) < chunkSize {
		return nil
	}
	return w.Flush()
}

// Flush writes what is buffered.
func (w *Writer) Flush() error {
	_, err := w.out.Write(w.pending)
	w.pending = w.pending[:0]
	return err
}

// append encodes a value by the class that it is stored as, as etherfold does.
func (f *Field) append(dst []byte, v *Stored) ([]byte, error) {
	switch {
	case v.As == "":
		return append(dst, "null"...), nil
	case (f.Storage == Blob) != (v.As == Blob), f.Enum != nil && v.As != Text:
		return nil, fmt.Errorf("is declared as %s and holds a value stored as %s", f.Type(), v.As)
	case v.As == Integer:
		return appendInteger(dst, v.Integer), nil
	case v.As == Real:
		return jsjson.AppendNumber(dst, v.Real), nil
	case v.As == Blob:
		if f.U256 && len(v.Bytes) != 32 {
			return nil, fmt.Errorf("is a u256 and holds %d bytes, not 32", len(v.Bytes))
		}
		return append(hex.AppendEncode(append(dst, `"0x`...), v.Bytes), '"'), nil
	case f.Enum != nil && !slices.Contains(f.Enum, string(v.Bytes)):
		return nil, fmt.Errorf("is declared as %s and holds %.100q", f.Type(), v.Bytes)
	}
	return appendText(dst, v.Bytes)
}

// FitsNumber reports whether a JavaScript number holds an integer exactly, as it does any that was stored from one.
func FitsNumber(n int64) bool {
	rounded := float64(n)
	return rounded < 1<<63 && int64(rounded) == n
}

// appendInteger writes an integer that a tab would round as a string of its digits.
func appendInteger(dst []byte, n int64) []byte {
	switch {
	case -jsjson.MaxSafeInteger <= n && n <= jsjson.MaxSafeInteger:
		return strconv.AppendInt(dst, n, 10)
	case FitsNumber(n):
		return jsjson.AppendNumber(dst, float64(n))
	}
	return append(strconv.AppendInt(append(dst, '"'), n, 10), '"')
}

func isPlain(text []byte) bool {
	for _, c := range text {
		if !plain[c] {
			return false
		}
	}
	return true
}

func appendText(dst, text []byte) ([]byte, error) {
	if isPlain(text) { // this is quicker than jsontext, by a twentieth of a whole publication
		return append(append(append(dst, '"'), text...), '"'), nil
	}
	dst, err := jsontext.AppendQuote(dst, text)
	if err != nil {
		return nil, errors.New("holds text that is not UTF-8")
	}
	return dst, nil
}
