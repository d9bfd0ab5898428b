// Package extsort sorts any number of small records in a few megabytes of memory.
// What does not fit goes to a temporary file, in sorted runs that are merged at the end.
package extsort

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"sort"

	"github.com/efgit/efgit/internal/tool/scratch"
)

// A Record is ordered by its words, from the first. Sorting is fastest if the first word is a hash.
type Record interface {
	~[2]uint64 | ~[3]uint64 | ~[4]uint64 | ~[5]uint64
}

// runLength is the number of records that are sorted in memory.
const runLength = 1 << 16

// A Sorter collects records. The zero value is ready for use, and must be closed.
type Sorter[R Record] struct {
	pending, sorted []R
	file            *scratch.File // the runs
	runs            int64
}

// Add adds a record.
func (s *Sorter[R]) Add(record R) error {
	s.pending = append(s.pending, record)
	if len(s.pending) < runLength {
		return nil
	}
	return s.spill()
}

func (s *Sorter[R]) spill() (err error) {
	if s.file == nil {
		s.file, err = scratch.New()
		if err != nil {
			return err
		}
	}
	s.sortPending()
	s.runs++
	out := bufio.NewWriterSize(s.file, 64<<10)
	for _, record := range s.sorted {
		data := out.AvailableBuffer()
		for i := range len(record) {
			data = binary.LittleEndian.AppendUint64(data, record[i])
		}
		if _, err := out.Write(data); err != nil {
			return err
		}
	}
	return out.Flush()
}

// sortPending moves the pending records to s.sorted. Dealing them into buckets by their
// first bits leaves only a few to compare in each, which is several times as fast as one sort.
func (s *Sorter[R]) sortPending() {
	const bits = 15
	bucketOf := func(record R) uint64 { return record[0] >> (64 - bits) }
	next := make([]int32, 1<<bits+1)
	for _, record := range s.pending {
		next[bucketOf(record)+1]++
	}
	for bucket := range 1 << bits {
		next[bucket+1] += next[bucket]
	}
	s.sorted = slices.Grow(s.sorted[:0], len(s.pending))[:len(s.pending)]
	for _, record := range s.pending {
		s.sorted[next[bucketOf(record)]] = record
		next[bucketOf(record)]++
	}
	start := int32(0)
	for _, end := range next {
		if end-start > 1 {
			slices.SortFunc(s.sorted[start:end], compare)
		}
		start = end
	}
	s.pending = s.pending[:0]
}

func compare[R Record](a, b R) int {
	for i := range len(a) {
		if a[i] < b[i] {
			return -1
		}
		if a[i] > b[i] {
			return 1
		}
	}
	return 0
}

// Each calls visit for every record, in order. Call it once, after the last Add.
func (s *Sorter[R]) Each(visit func(R) error) error {
	if s.file != nil {
		return s.merge(visit)
	}
	s.sortPending()
	for _, record := range s.sorted {
		if err := visit(record); err != nil {
			return err
		}
	}
	return nil
}

// A run is a sorted part of the file, and the record that was last read from it.
type run[R Record] struct {
	in   *bufio.Reader
	head R
}

func (s *Sorter[R]) merge(visit func(R) error) error {
	var runs []*run[R] // those that have not ended, with the lowest head last
	advance := func(r *run[R]) error {
		data, err := r.in.Peek(8 * len(r.head))
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		for i := range len(r.head) {
			r.head[i] = binary.LittleEndian.Uint64(data[8*i:])
		}
		at := sort.Search(len(runs), func(i int) bool { return compare(runs[i].head, r.head) < 0 })
		runs = slices.Insert(runs, at, r)
		_, err = r.in.Discard(len(data))
		return err
	}
	err := s.spill()
	var record R
	size := int64(runLength * len(record) * 8)
	for i := range s.runs {
		err = cmp.Or(err, advance(&run[R]{in: bufio.NewReaderSize(io.NewSectionReader(s.file, i*size, size), 16<<10)}))
	}
	for err == nil && len(runs) > 0 {
		lowest := runs[len(runs)-1]
		runs = runs[:len(runs)-1]
		err = cmp.Or(visit(lowest.head), advance(lowest))
	}
	return err
}

// Close removes the temporary file.
func (s *Sorter[R]) Close() error {
	if s.file == nil {
		return nil
	}
	return s.file.Close()
}
