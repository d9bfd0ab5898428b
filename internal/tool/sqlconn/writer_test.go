package sqlconn

import (
	"bytes"
	"os"
	"path/filepath"
	"strconv"
	"testing"
)

// rowOfEveryClass gives each row its own values. A large one ends its batch early.
func rowOfEveryClass(n int, large bool) []Value {
	blob := []byte{byte(n), 0}
	if large {
		blob = bytes.Repeat(blob, pageBytes)
	}
	return []Value{
		IntegerValue(int64(n)),
		RealValue(float64(n) + 0.5),
		TextValue(strconv.Itoa(n)),
		TextValue(""),
		{Class: Blob, Bytes: blob},
		{Class: Blob},
		{},
	}
}

func TestAnInserterWritesEveryRowOnceAndInOrder(t *testing.T) {
	const width, largeRow = 7, 200
	const batch = valuesPerInsert / width
	for _, count := range []int{0, 1, batch - 1, batch, batch + 1, 4 * batch} {
		t.Run(strconv.Itoa(count), func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "new.db")
			succeed(t, os.WriteFile(path, nil, 0o644))
			w, err := NewWriter(t.Context(), path)
			succeed(t, err)
			w.Exec(t.Context(), "CREATE TABLE t (a, b, c, d, e, f, g)")
			inserter := w.Inserter("t", width)
			for n := range count {
				row := rowOfEveryClass(n, n == largeRow)
				succeed(t, inserter.Add(row...))
				clear(row[4].Bytes) // as the next page of a scan would
			}
			inserter.Flush()
			succeed(t, w.Close())

			conn := Open(Location{Path: path})
			defer conn.Close()
			rows, err := conn.All(t.Context(), "SELECT * FROM t ORDER BY rowid")
			succeed(t, err)
			if len(rows) != count {
				t.Fatalf("the table has %d rows", len(rows))
			}
			for n, row := range rows {
				for i, want := range rowOfEveryClass(n, n == largeRow) {
					got := row[i]
					if got.Class != want.Class || got.Int != want.Int || !bytes.Equal(got.Bytes, want.Bytes) {
						t.Fatalf("column %d of row %d differs", i, n)
					}
				}
			}
		})
	}
}
