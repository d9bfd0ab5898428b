package snapshot

import (
	"bufio"
	"bytes"
	"errors"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/internal/tool/jsjson"
)

// scanLines is [bufio.ScanLines], which would search a long line from its start again after each read.
func scanLines() bufio.SplitFunc {
	searched := 0
	return func(data []byte, atEOF bool) (int, []byte, error) {
		if !atEOF && bytes.IndexByte(data[searched:], '\n') < 0 {
			searched = len(data)
			return 0, nil, nil
		}
		searched = 0
		return bufio.ScanLines(data, atEOF)
	}
}

// advance parses the next line that is not blank.
func (r *Reader) advance() {
	r.object, r.row = nil, r.row[:0]
	var line []byte
	for len(line) == 0 {
		r.number++
		if !r.lines.Scan() || r.lines.Err() != nil {
			r.stop(r.lines.Err())
			return
		}
		line = bytes.Trim(r.lines.Bytes(), " \t\r")
	}
	isPlain := false
	if line[0] == '[' {
		r.row, isPlain = splitPlain(r.row, line, format.MostValues(r.limits))
	}
	if !isPlain {
		r.err = r.parse(line)
	}
}

func (r *Reader) stop(err error) {
	if errors.Is(err, bufio.ErrTooLong) {
		err = r.tooLong()
	}
	r.err, r.ended = err, err == nil
}

func (r *Reader) tooLong() error {
	return format.Refuse(format.TooLarge, "line %d is longer than the limit of %d bytes", r.number, r.limits.Line).
		Suggest("If that is expected, raise --max-line-size.")
}

func (r *Reader) parse(line []byte) error {
	if decodedLength(line) > r.limits.Line {
		return r.tooLong()
	}
	if err := format.CheckJSON(line, "line "+strconv.Itoa(r.number), r.limits); err != nil {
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

// decodedLength counts three bytes for each that is not UTF-8, since it becomes U+FFFD.
func decodedLength(line []byte) int64 {
	if utf8.Valid(line) {
		return int64(len(line))
	}
	length := 0
	for len(line) > 0 {
		r, size := utf8.DecodeRune(line)
		length += utf8.RuneLen(r)
		line = line[size:]
	}
	return int64(length)
}

// setRow writes the values over the line that they were parsed from, so that a long one is not held a third time.
func (r *Reader) setRow(values []any) {
	r.row = r.row[:0]
	text := slices.Clip(r.lines.Bytes())[:0]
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

// splitPlain appends the values of a row that has only strings, integers and nulls, each as a [Writer]
// spells it. Nearly all rows are such. It reports false for any other line, which then needs a real parser.
func splitPlain(row []Value, line []byte, mostValues int) ([]Value, bool) {
	for start := 1; start < len(line) && len(row) < mostValues; {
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
