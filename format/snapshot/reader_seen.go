package snapshot

import (
	"cmp"

	"github.com/efgit/efgit/internal/tool/extsort"
)

// A sighting is one line about a block's hash or a row's id, for the rules that relate one line to another:
// the fingerprint of that hash or id, the line's number and kind, and its block.
// Sorting brings the lines of one block hash, or of one row, together and in the document's order.
type sighting [4]uint64

// The kinds of sighting.
const (
	ofBlock uint64 = iota
	ofUpsert
	ofDelete
	kinds
)

func (s sighting) line() int     { return int(s[2] / kinds) }
func (s sighting) kind() uint64  { return s[2] % kinds }
func (s sighting) block() uint64 { return s[3] }

// sight notes the current line. A block has "" for its entity, and its hash for an id.
func (r *Reader) sight(kind uint64, entity string, id ...Value) error {
	r.key = append(append(r.key[:0], entity...), ' ')
	for _, v := range id {
		r.key = append(r.key, v...)
	}
	of := extsort.Fingerprint(r.key)
	return r.seen.Add(sighting{of[0], of[1], uint64(r.number)*kinds + kind, uint64(r.block.Number)})
}

// checkSightings returns the earliest fault.
func (r *Reader) checkSightings() error {
	var fault error
	var previous, faulty sighting
	err := r.seen.Each(func(this sighting) error {
		if fault == nil || this.line() < faulty.line() {
			if found := r.checkSighting(previous, this); found != nil {
				fault, faulty = found, this
			}
		}
		previous = this
		return nil
	})
	return cmp.Or(err, fault)
}

func (r *Reader) checkSighting(previous, this sighting) error {
	again := this[0] == previous[0] && this[1] == previous[1]
	isPatch := r.Step != nil // which deletes rows that it has not written
	switch {
	case again && this.kind() == ofBlock:
		return invalidLine(this.line(), "block %d has the hash of an earlier block, %d", this.block(), previous.block())
	case again && this.block() == previous.block():
		const twice = "block %d changes one row twice, here and in line %d"
		return invalidLine(this.line(), twice, this.block(), previous.line())
	case this.kind() == ofDelete && !isPatch && (!again || previous.kind() == ofDelete):
		return invalidLine(this.line(), "it deletes a row that does not exist")
	}
	return nil
}
