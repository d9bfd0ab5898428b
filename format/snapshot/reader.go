package snapshot

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"iter"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/internal/tool/extsort"
	"github.com/efgit/efgit/internal/tool/jsjson"
)

// The reasons for which a document is not a sound snapshot.
const (
	// Unreadable means that a body is no snapshot of format 2, or has a second gzip member, which browsers reject.
	Unreadable = "unreadable-format"
	// Invalid means that a line of a snapshot breaks a rule of the format.
	Invalid = "invalid-snapshot"
)

// A Change is a row that a block wrote, or the id of one that it deleted.
type Change struct {
	Entity *Declaration
	Delete bool
	Row    []Value // the id columns, and then the fields of an upsert; valid until the next change
}

// A Reader replays a snapshot. Beside a tab's rules it checks the types of values, the cursor,
// that a block changes a row once and deletes only rows that exist, and that the last block is
// the head's. Its memory does not grow with the rows: for many of them it uses a temporary file.
type Reader struct {
	Head     Head
	Cursor   Cursor
	Entities []Declaration
	Step     *Step // nil unless the document is a patch
	// Stray describes the first value that is not of its field's type,
	// although SQLite can hold it there and a tab installs it.
	Stray string

	limits   format.Limits
	in       *bufio.Reader
	line     []byte         // the current one
	number   int            // of the current line
	object   *jsjson.Object // the current line, if it is an object
	row      []Value        // the current line, if it is not
	ended    bool
	err      error
	declared map[string]*Declaration
	section  *Declaration // the entity that the next rows belong to
	block    format.Block
	blocks   int
	seen     extsort.Sorter[sighting]
	key      []byte // reused for each sighting
}

// NewReader reads the head and the declarations of a document that is not compressed.
// What is wrong with the document is a [format.Refusal]; an error of in is returned as it is.
func NewReader(in io.Reader, limits format.Limits) (*Reader, error) {
	return newReader(in, limits, nil)
}

func newReader(in io.Reader, limits format.Limits, step *Step) (*Reader, error) {
	r := &Reader{Step: step, limits: limits.OrDefault(), in: bufio.NewReaderSize(in, 256<<10)}
	r.declared = map[string]*Declaration{}
	r.advance()
	if format.Reason(r.err) == Invalid || r.ended {
		return nil, format.Refuse(Unreadable, "it does not begin with a line of JSON")
	}
	if r.err != nil {
		return nil, r.err
	}
	if err := r.readHead(); err != nil {
		return nil, err
	}
	if err := r.readDeclarations(); err != nil {
		return nil, err
	}
	return r, nil
}

func (r *Reader) invalid(problem string, args ...any) error {
	return invalidLine(r.number, problem, args...)
}

func invalidLine(number int, problem string, args ...any) error {
	return format.Refuse(Invalid, "line %d: %s", number, fmt.Sprintf(problem, args...)).With("line", number)
}

// Replay calls apply for each block in order, the floor first, and returns an error of the document
// or of apply. Changes that apply leaves unread are still checked. A fault that lies
// between two lines, such as a row that is there twice, is found only after the last block.
func (r *Reader) Replay(apply func(block format.Block, changes iter.Seq[Change]) error) error {
	defer r.seen.Close()
	for r.err == nil && !r.ended {
		if err := r.beginBlock(); err != nil {
			return err
		}
		if err := apply(r.block, r.changes); err != nil {
			return cmp.Or(r.err, err) // a fault of the document may be why apply failed
		}
		r.changes(func(Change) bool { return true })
	}
	if r.err != nil {
		return r.err
	}
	if err := r.checkSightings(); err != nil {
		return err
	}
	switch {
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
	case r.Step != nil && r.blocks > 0:
		return r.invalid("a patch has only one block")
	case r.Step == nil && r.blocks == 0 && block.Number != r.Head.Floor:
		return r.invalid("the first block is %d, and the head's floor is %d", block.Number, r.Head.Floor)
	case r.blocks > 0 && block.Number <= r.block.Number:
		return r.invalid("block %d does not come after block %d", block.Number, r.block.Number)
	}
	r.block, r.section = block, nil
	r.blocks++
	if err := r.sight(ofBlock, "", Value(block.Hash)); err != nil {
		return err
	}
	r.advance()
	return nil
}
