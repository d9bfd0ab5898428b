package produce

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/efgit/efgit/format/digest"
	"github.com/efgit/efgit/format/snapshot"
	"github.com/efgit/efgit/internal/tool/extsort"
	"github.com/efgit/efgit/internal/tool/scratch"
)

// A rowChange sets or deletes a row. The line of a delete need only begin with the id.
type rowChange struct {
	entity   int // its position among the declarations
	line     []byte
	isDelete bool
	isLater  bool // it leads from the earlier state to the later one; or else it is part of the earlier state
}

// netChanges finds the rows that differ between two states, in flat memory.
// The lines wait in a temporary file, and only their hashes and offsets are sorted.
type netChanges struct {
	entities []snapshot.Declaration
	hasher   digest.Hasher
	file     *scratch.File
	spool    *bufio.Writer
	size     uint64                    // of the spool
	earlier  uint64                    // how many earlier changes there have been
	byID     extsort.Sorter[[5]uint64] // the records of sightings

	// settle sets these.
	needed        extsort.Sorter[[2]uint64] // a line's offset, and 1 if its row is to be deleted
	count         int
	replaced, set digest.Sum
}

// A sighting is a rowChange as it is sorted.
type sighting struct {
	id, row digest.Sum // a delete has no row
	offset  uint64
	isLater bool
}

func (s sighting) record() [5]uint64 {
	place := s.offset
	if s.isLater {
		place |= laterBit
	}
	return [5]uint64{s.id.High, s.id.Low, place, s.row.High, s.row.Low}
}

// laterBit sorts a row's later changes after its earlier ones.
const laterBit = 1 << 63

func sightingOf(record [5]uint64) sighting {
	return sighting{
		id:      digest.Sum{High: record[0], Low: record[1]},
		row:     digest.Sum{High: record[3], Low: record[4]},
		offset:  record[2] &^ laterBit,
		isLater: record[2]&laterBit != 0,
	}
}

// add takes a change. Of a row's earlier changes the last counts, and so it does of its later ones.
func (n *netChanges) add(c rowChange) (err error) {
	if n.file == nil {
		n.file, err = scratch.New()
		if err != nil {
			return fmt.Errorf("cannot stage a patch: %w", err)
		}
		n.spool = bufio.NewWriterSize(n.file, 64<<10)
	}
	entity := &n.entities[c.entity]
	id := idOf(c.line, entity)
	s := sighting{id: n.hasher.Line(entity.Name, id), offset: n.size, isLater: c.isLater}
	if !c.isDelete {
		s.row = n.hasher.Line(entity.Name, c.line)
	}
	if !c.isLater {
		n.earlier++
		s.offset = n.earlier // a patch has none of these lines, so only their order is kept
		return n.byID.Add(s.record())
	}
	text := binary.LittleEndian.AppendUint32(n.spool.AvailableBuffer(), uint32(c.entity))
	text = binary.LittleEndian.AppendUint32(text, uint32(len(c.line)))
	text = append(text, c.line...)
	n.size += uint64(len(text))
	if _, err := n.spool.Write(text); err != nil {
		return err
	}
	return n.byID.Add(s.record())
}

// idOf returns the start of a row's line, through the quote that ends its last id column.
func idOf(line []byte, entity *snapshot.Declaration) []byte {
	end := 0
	for quotes := 2 * len(entity.ID); quotes > 0; end++ {
		switch line[end] {
		case '\\':
			end++
		case '"':
			quotes--
		}
	}
	return line[:end]
}

// settle chooses the lines of the patch. Call it once, after the last add.
func (n *netChanges) settle() error {
	if n.file == nil {
		return nil
	}
	var before, last sighting
	err := n.byID.Each(func(record [5]uint64) error {
		next := sightingOf(record)
		if next.id != last.id {
			if err := n.settleRow(before, last); err != nil {
				return err
			}
			before = sighting{}
		}
		if !next.isLater {
			before = next
		}
		last = next
		return nil
	})
	return errors.Join(err, n.settleRow(before, last), n.spool.Flush())
}

func (n *netChanges) settleRow(before, after sighting) error {
	if before.row == after.row {
		return nil
	}
	n.count++
	n.replaced, n.set = n.replaced.Plus(before.row), n.set.Plus(after.row)
	if after.row == (digest.Sum{}) {
		return n.needed.Add([2]uint64{after.offset, 1})
	}
	return n.needed.Add([2]uint64{after.offset, 0})
}

// write writes the settled changes, in the order in which they were added.
func (n *netChanges) write(out *snapshot.Writer) error {
	if n.count == 0 {
		return nil
	}
	spool := bufio.NewReaderSize(io.NewSectionReader(n.file, 0, int64(n.size)), 64<<10)
	var at uint64
	var header [8]byte
	var line []byte
	return n.needed.Each(func(record [2]uint64) error {
		offset, isDelete := record[0], record[1] == 1
		if _, err := spool.Discard(int(offset - at)); err != nil {
			return err
		}
		if _, err := io.ReadFull(spool, header[:]); err != nil {
			return err
		}
		entity, length := int(binary.LittleEndian.Uint32(header[:])), int(binary.LittleEndian.Uint32(header[4:]))
		line = slices.Grow(line[:0], length)[:length]
		if _, err := io.ReadFull(spool, line); err != nil {
			return err
		}
		at = offset + uint64(len(header)+length)
		if isDelete {
			return out.DeleteLine(entity, append(idOf(line, &n.entities[entity]), ']'))
		}
		return out.UpsertLine(entity, line)
	})
}

func (n *netChanges) close() {
	_, _ = n.byID.Close(), n.needed.Close() // they hold only temporary files
	if n.file != nil {
		_ = n.file.Close()
	}
}
