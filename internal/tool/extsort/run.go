package extsort

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
)

// A run yields sorted records, and then io.EOF.
type run[R Record] func() (R, error)

func runOfSlice[R Record](records []R) run[R] {
	return func() (record R, err error) {
		if len(records) == 0 {
			return record, io.EOF
		}
		record, records = records[0], records[1:]
		return record, nil
	}
}

func runOfFile[R Record](section io.Reader) run[R] {
	in := bufio.NewReaderSize(section, 16<<10)
	return func() (record R, err error) {
		data, err := in.Peek(8 * len(record))
		if err != nil {
			return record, err
		}
		for i := range len(record) {
			record[i] = binary.LittleEndian.Uint64(data[8*i:])
		}
		_, err = in.Discard(len(data))
		return record, err
	}
}

// merge gives a side's failure as soon as that side has one.
func merge[R Record](left, right run[R]) run[R] {
	a, errA := left()
	b, errB := right()
	return func() (record R, err error) {
		var fromLeft bool
		switch {
		case errA != nil:
			fromLeft = !errors.Is(errA, io.EOF)
		case errB != nil:
			fromLeft = errors.Is(errB, io.EOF)
		default:
			fromLeft = compare(a, b) <= 0
		}
		if fromLeft {
			record, err = a, errA
			a, errA = left()
		} else {
			record, err = b, errB
			b, errB = right()
		}
		return record, err
	}
}
