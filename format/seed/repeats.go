package seed

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"slices"
)

const (
	recordSize = 24
	runLength  = 1 << 17 // records that are sorted in memory: 3 MiB
)

// A record is a 128-bit fingerprint under random seeds, and whose it is.
type record struct{ high, low, ordinal uint64 }

func compareRecords(a, b record) int {
	if a.high < b.high || a.high == b.high && (a.low < b.low || a.low == b.low && a.ordinal < b.ordinal) {
		return -1
	}
	return 1 // ordinals are distinct
}

// repeats finds two equal fingerprints among any number, by an external sort.
type repeats struct {
	pending []record
	file    *os.File // full runs, each sorted
	runs    int64
}

func (r *repeats) add(item record) (err error) {
	if r.pending = append(r.pending, item); len(r.pending) < runLength {
		return nil
	}
	if r.file == nil {
		if r.file, err = os.CreateTemp("", "efgit-logs-"); err != nil {
			return err
		}
	}
	slices.SortFunc(r.pending, compareRecords)
	w := bufio.NewWriterSize(r.file, 64<<10)
	for _, item := range r.pending {
		le := binary.LittleEndian
		_, _ = w.Write(
			le.AppendUint64(le.AppendUint64(le.AppendUint64(w.AvailableBuffer(), item.high), item.low), item.ordinal),
		) // Flush reports it
	}
	r.pending, r.runs = r.pending[:0], r.runs+1
	return w.Flush()
}

// A run yields sorted records, and then io.EOF.
type run func() (record, error)

// find returns the ordinals of a repeat, or zeros.
func (r *repeats) find() (first, second uint64, err error) {
	slices.SortFunc(r.pending, compareRecords)
	runs := []run{r.nextPending}
	for i := range r.runs {
		runs = append(runs, readRun(io.NewSectionReader(r.file, i*runLength*recordSize, runLength*recordSize)))
	}
	for len(runs) > 1 {
		runs = append(runs[2:], merge(runs[0], runs[1]))
	}
	for previous := (record{}); ; {
		item, err := runs[0]()
		switch {
		case errors.Is(err, io.EOF):
			return 0, 0, nil
		case err != nil:
			return 0, 0, err
		case item.high == previous.high && item.low == previous.low:
			return previous.ordinal, item.ordinal, nil
		}
		previous = item
	}
}

func (r *repeats) nextPending() (item record, err error) {
	if len(r.pending) == 0 {
		return item, io.EOF
	}
	item, r.pending = r.pending[0], r.pending[1:]
	return item, nil
}

func readRun(section io.Reader) run {
	in, b, le := bufio.NewReader(section), make([]byte, recordSize), binary.LittleEndian
	return func() (record, error) {
		_, err := io.ReadFull(in, b)
		return record{le.Uint64(b), le.Uint64(b[8:]), le.Uint64(b[16:])}, err
	}
}

func merge(left, right run) run {
	a, errA := left()
	b, errB := right()
	return func() (item record, err error) {
		if errA == nil && errB == nil && compareRecords(b, a) < 0 || errors.Is(errA, io.EOF) ||
			errB != nil && !errors.Is(errB, io.EOF) {
			item, err = b, errB
			b, errB = right()
		} else {
			item, err = a, errA
			a, errA = left()
		}
		return item, err
	}
}

func (r *repeats) close() error {
	if r.file == nil {
		return nil
	}
	return errors.Join(r.file.Close(), os.Remove(r.file.Name()))
}
