package snapshot

import (
	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/internal/tool/extsort"
)

// seen notes each block and each change of a document, for the rules that relate one line to another.
// Sorting brings the lines of one block hash, or of one row, together and in the document's order.
type seen struct {
	blocks  extsort.Sorter[[4]uint64]
	changes extsort.Sorter[[4]uint64]
	key     []byte

	faultLine int // of the earliest fault
	fault     error
}

// A sighting is one line about a block's hash or a row's id.
type sighting struct {
	of       [2]uint64 // the fingerprint of that hash or id
	line     int
	block    int64
	isDelete bool
}

func (s sighting) record() [4]uint64 {
	last := uint64(s.block) << 1
	if s.isDelete {
		last |= 1
	}
	return [4]uint64{s.of[0], s.of[1], uint64(s.line), last}
}

func sightingOf(record [4]uint64) sighting {
	return sighting{[2]uint64(record[:2]), int(record[2]), int64(record[3] >> 1), record[3]&1 == 1}
}

func (s *seen) addBlock(line int, block format.Block) error {
	return s.blocks.Add(sighting{extsort.Fingerprint([]byte(block.Hash)), line, block.Number, false}.record())
}

func (s *seen) addChange(line int, block int64, c Change) error {
	s.key = append(s.key[:0], c.Entity.Name...)
	for _, v := range c.Row[:len(c.Entity.ID)] {
		s.key = append(s.key, v...)
	}
	return s.changes.Add(sighting{extsort.Fingerprint(s.key), line, block, c.Delete}.record())
}

// check returns the earliest fault. A patch deletes rows that it has not written.
func (s *seen) check(isPatch bool) error {
	if err := eachPair(&s.blocks, s.checkBlock); err != nil {
		return err
	}
	checkChange := func(previous, this sighting) { s.checkChange(previous, this, isPatch) }
	if err := eachPair(&s.changes, checkChange); err != nil {
		return err
	}
	return s.fault
}

// eachPair gives visit each sighting, and the one before it in sorted order.
func eachPair(sorter *extsort.Sorter[[4]uint64], visit func(previous, this sighting)) error {
	var previous sighting
	return sorter.Each(func(record [4]uint64) error {
		this := sightingOf(record)
		visit(previous, this)
		previous = this
		return nil
	})
}

func (s *seen) checkBlock(previous, this sighting) {
	if this.of == previous.of {
		s.note(this.line, "block %d has the hash of an earlier block, %d", this.block, previous.block)
	}
}

func (s *seen) checkChange(previous, this sighting, isPatch bool) {
	sameRow := this.of == previous.of
	switch {
	case sameRow && this.block == previous.block:
		s.note(this.line, "block %d changes one row twice, here and in line %d", this.block, previous.line)
	case this.isDelete && !isPatch && (!sameRow || previous.isDelete):
		s.note(this.line, "it deletes a row that does not exist")
	}
}

func (s *seen) note(line int, problem string, args ...any) {
	if s.fault == nil || line < s.faultLine {
		s.faultLine, s.fault = line, invalidLine(line, problem, args...)
	}
}

func (s *seen) close() {
	_, _ = s.blocks.Close(), s.changes.Close() // they hold only temporary files
}
