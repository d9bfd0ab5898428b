package snapshot

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/internal/jsjson"
)

// The reasons for which a document is not a sound snapshot.
const (
	Unreadable = "unreadable-format" // its first line is not a head of format 2
	Invalid    = "invalid-snapshot"  // a later line breaks a rule
)

// A Change is a row that a block wrote, or the id of one that it deleted.
type Change struct {
	Entity *Declaration
	Delete bool
	Row    []Value // the id columns, and then the fields of an upsert; valid until the next change
}

// A Reader replays a snapshot. Beside a tab's rules it checks the types of values,
// the cursor, that a block changes a row once and deletes only rows that exist, and that
// the last block is the head's. For that it remembers the id of each live row.
type Reader struct {
	Head     Head
	Cursor   Cursor
	Entities []Declaration
	// Stray describes the first value that is not of its field's type, although SQLite can hold it there and a tab installs it.
	Stray string

	limits   format.Limits
	lines    *bufio.Scanner
	number   int            // of the current line
	object   *jsjson.Object // the current line, if it is an object
	row      []Value        // the current line, if it is not
	ended    bool
	err      error
	sections map[string]*section
	section  *section
	block    format.Block
	blocks   int
	hashes   map[string]bool
}

// NewReader reads the head and the declarations of a document that is not compressed.
// What is wrong with the document is a [format.Refusal]; an error of in is returned as it is.
func NewReader(in io.Reader, limits format.Limits) (*Reader, error) {
	r := &Reader{
		limits:   limits.OrDefault(),
		lines:    bufio.NewScanner(in),
		sections: map[string]*section{},
		hashes:   map[string]bool{},
	}
	r.lines.Buffer(make([]byte, min(256<<10, r.limits.Line+1)), int(r.limits.Line)+1)
	if r.advance(); format.Reason(r.err) == Invalid || r.ended {
		return nil, format.Refuse(Unreadable, "it does not begin with a line of JSON")
	} else if r.err != nil {
		return nil, r.err
	}
	if err := r.readHead(); err != nil {
		return nil, err
	}
	for r.advance(); r.err == nil && r.kind() == "declare"; r.advance() {
		d, err := parseDeclaration(r.object)
		if err != nil {
			return nil, r.invalid("%v", err)
		}
		r.Entities = append(r.Entities, d)
	}
	if r.err != nil {
		return nil, r.err
	}
	if err := Validate(r.Entities); err != nil {
		return nil, format.Refuse(Invalid, "in the declarations, %v", err)
	}
	for i, d := range r.Entities {
		r.sections[d.Name] = &section{entity: &r.Entities[i], rows: map[string]int{}}
	}
	return r, nil
}

func (r *Reader) invalid(problem string, args ...any) error {
	return format.Refuse(Invalid, "line %d: %s", r.number, fmt.Sprintf(problem, args...)).With("line", r.number)
}

// advance parses the next line that is not blank.
func (r *Reader) advance() {
	r.object, r.row = nil, r.row[:0]
	var line []byte
	for len(line) == 0 {
		if r.number++; !r.lines.Scan() || r.lines.Err() != nil {
			if r.err = r.lines.Err(); errors.Is(r.err, bufio.ErrTooLong) {
				r.err = format.Refuse(format.TooLarge, "line %d is longer than the limit of %d bytes", r.number, r.limits.Line).
					Suggest("If that is expected, raise --max-line-size.")
			}
			r.ended = r.err == nil
			return
		}
		line = bytes.Trim(r.lines.Bytes(), " \t\r")
	}
	var plain bool
	if line[0] == '[' {
		r.row, plain = splitPlain(r.row, line)
	}
	if !plain {
		r.err = r.parse(line)
	}
}

func (r *Reader) parse(line []byte) error {
	v, err := jsjson.Parse(line, r.limits.Depth)
	if errors.Is(err, jsjson.ErrTooDeep) {
		return format.Refuse(format.TooLarge, "line %d is %v", r.number, err).
			Suggest("If that is expected, raise --max-depth.")
	}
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

func (r *Reader) setRow(values []any) {
	r.row = r.row[:0]
	for _, v := range values {
		r.row = append(r.row, jsjson.Append(nil, v))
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

// Replay calls apply for each block in order, the floor first, and returns the
// first error of the document or of apply. Changes that apply leaves unread are still checked.
func (r *Reader) Replay(apply func(block format.Block, changes iter.Seq[Change]) error) error {
	for r.err == nil && !r.ended {
		if err := r.beginBlock(); err != nil {
			return err
		}
		err := apply(r.block, r.changes)
		if err == nil {
			r.changes(func(Change) bool { return true })
		} else if r.err == nil {
			return err
		}
	}
	switch {
	case r.err != nil:
		return r.err
	case r.blocks == 0:
		return format.Refuse(Invalid, "it has no block")
	case r.block != r.Head.TakenAt:
		return format.Refuse(Invalid, "its last block is %v, and its head's takenAt is %v", r.block, r.Head.TakenAt)
	}
	return nil
}

func (r *Reader) beginBlock() error {
	if r.kind() != "block" {
		return r.invalid("it comes before the first block, and is not a declaration")
	}
	block, ok := parseBlock(r.object.Object("block"))
	switch {
	case !ok:
		return r.invalid("a block needs a whole number, a hash and a timestamp")
	case r.blocks == 0 && block.Number != r.Head.Floor:
		return r.invalid("the first block is %d, and the head's floor is %d", block.Number, r.Head.Floor)
	case r.blocks > 0 && block.Number <= r.block.Number:
		return r.invalid("block %d does not come after block %d", block.Number, r.block.Number)
	case r.hashes[block.Hash]:
		return r.invalid("block %d has the hash of an earlier block", block.Number)
	}
	r.block, r.section, r.hashes[block.Hash] = block, nil, true
	r.blocks++
	r.advance()
	return nil
}
