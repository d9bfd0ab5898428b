package verify

import (
	"iter"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/digest"
	"github.com/efgit/efgit/format/snapshot"
	"github.com/efgit/efgit/internal/tool/extsort"
)

// A version is what one change made of a row.
type version struct {
	side  int       // 0, 1 or 2: which of the documents, or of their parts, it is in
	place uint64    // orders the versions of a side, and is above zero
	mark  [2]uint64 // stands for the row's values, and is zero for a delete
}

func (v version) isLive() bool { return v.mark != [2]uint64{} }

// hash reads a mark that hashMark made.
func (v version) hash() digest.Sum { return digest.Sum{High: v.mark[0], Low: v.mark[1]} }

// hashMark marks a row with its part of the state digest.
func hashMark(hasher *digest.Hasher, c snapshot.Change) [2]uint64 {
	if c.Delete {
		return [2]uint64{}
	}
	hash := hasher.Row(c.Entity.Name, c.Row)
	return [2]uint64{hash.High, hash.Low}
}

// versions brings together the versions of each row, in flat memory, by sorting them. It must be closed.
// Rows are the same if their entities have one name, and their ids are equal.
type versions struct {
	sorter extsort.Sorter[[5]uint64]
	id     []byte
}

const placeBits = 62

func (vs *versions) add(c snapshot.Change, v version) error {
	vs.id = append(vs.id[:0], c.Entity.Name...)
	for _, column := range c.Row[:len(c.Entity.ID)] {
		vs.id = append(vs.id, column...)
	}
	id := extsort.Fingerprint(vs.id)
	return vs.sorter.Add([5]uint64{id[0], id[1], uint64(v.side)<<placeBits | v.place, v.mark[0], v.mark[1]})
}

// each visits every version, row by row, with the one before it. That is zero for a row's first.
func (vs *versions) each(visit func(previous, v version) error) error {
	var row [2]uint64
	var v version
	return vs.sorter.Each(func(record [5]uint64) error {
		previous := v
		if id := [2]uint64(record[:2]); id != row {
			row, previous = id, version{}
		}
		v = version{int(record[2] >> placeBits), record[2] % (1 << placeBits), [2]uint64(record[3:])}
		return visit(previous, v)
	})
}

// eachRow visits every row's last version on each side, which is zero if the side has none.
func (vs *versions) eachRow(visit func(last [3]version) error) error {
	var last [3]version
	endRow := func() error {
		row := last
		last = [3]version{}
		if row == last {
			return nil // no row has begun
		}
		return visit(row)
	}
	err := vs.each(func(previous, v version) (err error) {
		if isFirst := previous.place == 0; isFirst {
			err = endRow()
		}
		last[v.side] = v
		return err
	})
	if err != nil {
		return err
	}
	return endRow()
}

func (vs *versions) close() { _ = vs.sorter.Close() } // it holds only a temporary file

// eachChange replays a document change by change.
func eachChange(r *snapshot.Reader, visit func(block int64, c snapshot.Change) error) error {
	return r.Replay(func(block format.Block, changes iter.Seq[snapshot.Change]) error {
		for c := range changes {
			if err := visit(block.Number, c); err != nil {
				return err
			}
		}
		return nil
	})
}
