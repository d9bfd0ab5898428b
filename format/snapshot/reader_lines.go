package snapshot

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/internal/tool/jsjson"
)

// advance parses the next line that is not blank.
func (r *Reader) advance() {
	r.object, r.row = nil, r.row[:0]
	var line []byte
	for len(line) == 0 {
		r.readLine()
		if r.err != nil || r.ended {
			return
		}
		line = bytes.Trim(r.line, " \t\r")
	}
	isPlain := false
	if line[0] == '[' {
		r.row, isPlain = splitPlain(r.row, line)
	}
	if !isPlain {
		r.err = r.parse(line)
	}
}

func (r *Reader) readLine() {
	r.number++
	r.line = r.line[:0]
	for {
		part, err := r.in.ReadSlice('\n')
		if len(r.line)+len(part) > cap(r.line) {
			// append grows a long line by a quarter at a time, and its garbage would set the peak of memory.
			r.line = append(make([]byte, 0, 2*max(len(r.line), len(part))), r.line...)
		}
		r.line = append(r.line, bytes.TrimSuffix(part, []byte("\n"))...)
		switch {
		case int64(len(r.line)) > r.limits.Line:
			r.err = format.LineTooLong(r.place(), r.limits)
		case errors.Is(err, bufio.ErrBufferFull):
			continue
		case errors.Is(err, io.EOF):
			r.ended = len(r.line) == 0
		default:
			r.err = err
		}
		return
	}
}

func (r *Reader) place() string { return "line " + strconv.Itoa(r.number) }

func (r *Reader) parse(line []byte) error {
	line, err := format.CheckLine(line, r.place(), r.limits)
	if err != nil {
		return err
	}
	v, _ := jsjson.Parse(line, r.limits.Depth) // v is nil after an error
	switch v := v.(type) {
	case *jsjson.Object:
		r.object = v
	case []any:
		r.setRow(v)
	default:
		return r.invalid("it is not a JSON object or array")
	}
	return nil
}

// setRow writes the values over the line that they were parsed from, so that a long one is not held a third time.
func (r *Reader) setRow(values []any) {
	r.row = r.row[:0]
	text := r.line[:0]
	for _, v := range values {
		start := len(text)
		text = jsjson.Append(text, v)
		r.row = append(r.row, text[start:])
	}
}

// kind classifies the current line as a tab does.
func (r *Reader) kind() string {
	if r.object == nil && !r.ended {
		return "row"
	}
	for _, kind := range []string{"delete", "entity", "block", "declare"} {
		if _, ok := r.object.Lookup(kind); ok {
			return kind
		}
	}
	return ""
}

// widestPlain is the most columns that a SQLite table has by default. A wider row goes to the parser, which has the limits.
const widestPlain = 2000

// splitPlain appends the values of a row that has only strings, integers and nulls, each as a [Writer]
// spells it. Nearly all rows are such. It reports false for any other line, which then needs a real parser.
func splitPlain(row []Value, line []byte) ([]Value, bool) {
	for start := 1; start < len(line) && len(row) < widestPlain; {
		end := start + plainLength(line[start:])
		if end == start || end == len(line) {
			return row, false
		}
		row = append(row, line[start:end])
		if line[end] != ',' {
			return row, line[end] == ']' && end == len(line)-1
		}
		start = end + 1
	}
	return row, false
}

// plainLength returns the length of the plain value that text starts with, or 0.
func plainLength(text []byte) int {
	switch c := text[0]; {
	case c == '"':
		return plainStringLength(text)
	case c == '0':
		return 1
	case '1' <= c && c <= '9', c == '-' && len(text) > 1 && '1' <= text[1] && text[1] <= '9':
		const exactDigits = 15
		n := 1
		for n < min(len(text), exactDigits) && '0' <= text[n] && text[n] <= '9' {
			n++
		}
		return n
	case bytes.HasPrefix(text, []byte("null")):
		return len("null")
	}
	return 0
}

// plain marks the bytes of a string that need neither an escape nor a check. Most text has no others.
var plain = func() (table [256]bool) {
	for c := ' '; c < utf8.RuneSelf; c++ {
		table[c] = c != '"' && c != '\\'
	}
	return table
}()

func plainStringLength(text []byte) int {
	for n := 1; n < len(text); {
		switch c := text[n]; {
		case plain[c]:
			n++
		case c == '"':
			return n + 1
		case c == '\\' && n+1 < len(text) && strings.IndexByte(`"\btnfr`, text[n+1]) >= 0:
			n += 2
		default:
			_, size := utf8.DecodeRune(text[n:])
			if size == 1 { // a control character, another escape, or no UTF-8
				return 0
			}
			n += size
		}
	}
	return 0
}
