package snapshot

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/internal/tool/jsjson"
)

func (r *Reader) readHead() error {
	head := r.object
	processor, named := head.Get("processor").(string)
	floor, hasFloor := jsjson.Integer(head.Get("floor"))
	_, hasNumber := jsjson.Integer(head.Object("takenAt").Get("number"))
	kind, version := "format", Format
	if r.Step != nil {
		kind, version = "patch", PatchFormat
	}
	if head.Get(kind) != float64(version) || !named || !hasFloor || !hasNumber {
		return format.Refuse(Unreadable,
			"its first line is not a head of %s %d, with a processor, takenAt and floor", kind, version)
	}
	r.Head = Head{Processor: processor, SavedAt: head.Text("savedAt"), Floor: floor}
	r.Head.TakenAt, _ = parseBlock(head.Object("takenAt")) // it is compared with the last block
	r.Head.Cursor = head.Object("cursor").Text("value")
	if head.Object("cursor").Get("key") != CursorKey {
		return r.invalid("the head has no cursor under the key %s, so a tab could not resume", CursorKey)
	}
	if err := format.CheckJSON([]byte(r.Head.Cursor), "the head's cursor", r.limits); err != nil {
		return err
	}
	cursor, err := ParseCursor(r.Head.Cursor)
	if err := cmp.Or(err, cursor.fits(r.Head.TakenAt.Number)); err != nil {
		return r.invalid("%v", err)
	}
	r.Cursor = cursor
	if r.Step != nil {
		return r.readStep()
	}
	return nil
}

func (r *Reader) readDeclarations() error {
	size := int64(0)
	for r.advance(); r.err == nil && r.kind() == "declare"; r.advance() {
		size += int64(len(r.line))
		if err := format.CheckKept(size, "the declarations", r.limits); err != nil {
			return err
		}
		d, err := parseDeclaration(r.object)
		if err != nil {
			return r.invalid("%v", err)
		}
		r.Entities = append(r.Entities, d)
	}
	if r.err != nil {
		return r.err
	}
	if err := Validate(r.Entities); err != nil {
		return format.Refuse(Invalid, "in the declarations, %v", err)
	}
	for i, d := range r.Entities {
		r.declared[d.Name] = &r.Entities[i]
	}
	return nil
}

// fits checks that resuming from the cursor neither skips a block nor applies one twice.
func (c Cursor) fits(takenAt int64) error {
	if c.LastToBlock < takenAt {
		return fmt.Errorf("the cursor ends at block %d, below the last block, %d", c.LastToBlock, takenAt)
	}
	previous := int64(-1)
	for _, block := range c.Unconfirmed {
		if block.Number > c.LastToBlock {
			return fmt.Errorf("the cursor has the unconfirmed block %d, above its cut, %d", block.Number, c.LastToBlock)
		}
		if block.Number <= previous {
			return errors.New("the cursor's unconfirmed blocks do not ascend")
		}
		previous = block.Number
	}
	return nil
}

func parseBlock(o *jsjson.Object) (format.Block, bool) {
	number, whole := jsjson.Integer(o.Get("number"))
	hash := o.Text("hash")
	timestamp, timed := jsjson.Integer(o.Get("timestamp"))
	return format.Block{Number: number, Hash: hash, Timestamp: timestamp}, whole && number >= 0 && hash != "" && timed
}
