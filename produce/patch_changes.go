package produce

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"math"

	"github.com/efgit/efgit/format/digest"
	"github.com/efgit/efgit/format/snapshot"
	"github.com/efgit/efgit/internal/tool/extsort"
)

// A rowChange sets or deletes a row. The line of a delete need only begin with the id.
type rowChange struct {
	entity   int // its position among the declarations
	line     []byte
	isDelete bool
	isLater  bool // it leads from the earlier state to the later one; or else it is part of the earlier state
}

// netChanges finds the rows that differ between two states, in a byte of memory for each later change.
// The lines wait in a temporary file, and only their hashes are sorted.
type netChanges struct {
	entities []snapshot.Declaration
	hasher   digest.Hasher
	byID     extsort.Sorter[sighting]
	earlier  uint64        // how many earlier changes there have been
	spool    *bufio.Writer // the later changes, one to a line
	needed   []bool        // which of those the patch has
}

// A sighting is a change as it is sorted: two words of its id's hash, its place among the earlier
// changes or among the later ones, and two words of its row's hash, which for a delete are zero.
type sighting [5]uint64

// laterBit, in a place, sorts a row's later changes after its earlier ones.
const laterBit = 1 << 63

// add takes a change. Of a row's earlier changes the last counts, and so it does of its later ones.
func (n *netChanges) add(c rowChange) error {
	entity := &n.entities[c.entity]
	id, row := n.hasher.Line(entity.Name, idOf(c.line, entity)), digest.Sum{}
	if !c.isDelete {
		row = n.hasher.Line(entity.Name, c.line)
	}
	place := n.earlier
	if c.isLater {
		place = laterBit | uint64(len(n.needed))
		n.needed = append(n.needed, false)
		fmt.Fprintf(n.spool, "%d %t %s\n", c.entity, c.isDelete, c.line) // Flush gives any failure
	} else {
		n.earlier++
	}
	return n.byID.Add(sighting{id.High, id.Low, place, row.High, row.Low})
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

// settle chooses the changes of the patch, and returns the digests of the rows that they replace and set.
// Call it once, after the last add.
func (n *netChanges) settle() (replaced, set digest.Sum, err error) {
	var last sighting
	var before, after digest.Sum
	endRow := func() {
		if before != after {
			n.needed[last[2]&^laterBit] = true
			replaced, set = replaced.Plus(before), set.Plus(after)
		}
		before = digest.Sum{}
	}
	err = n.byID.Each(func(next sighting) error {
		if next[0] != last[0] || next[1] != last[1] {
			endRow()
		}
		last, after = next, digest.Sum{High: next[3], Low: next[4]}
		if next[2]&laterBit == 0 {
			before = after
		}
		return nil
	})
	endRow()
	return replaced, set, cmp.Or(err, n.spool.Flush())
}

// write reads the spool's file, and writes the settled changes in the order in which they were added.
func (n *netChanges) write(out *snapshot.Writer, file io.ReaderAt) error {
	spool := bufio.NewReader(io.NewSectionReader(file, 0, math.MaxInt64))
	for _, needed := range n.needed {
		var c rowChange
		if _, err := fmt.Fscanf(spool, "%d %t ", &c.entity, &c.isDelete); err != nil {
			return err
		}
		line, err := spool.ReadBytes('\n')
		switch {
		case err != nil || !needed:
		case c.isDelete:
			err = out.DeleteLine(c.entity, append(idOf(line, &n.entities[c.entity]), ']'))
		default:
			err = out.UpsertLine(c.entity, line[:len(line)-1])
		}
		if err != nil {
			return err
		}
	}
	return out.Flush()
}
