package extsort

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestRecordsComeBackInOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, count := range []int{0, 1, 1000, runLength, 2*runLength + 17} {
		var sorter Sorter[[3]uint64]
		var want, got [][3]uint64
		for range count {
			// Few bits, so that many records tie in their first words.
			record := [3]uint64{random.Uint64() << 48, random.Uint64N(3), random.Uint64N(3)}
			want = append(want, record)
			if err := sorter.Add(record); err != nil {
				t.Fatal(err)
			}
		}
		slices.SortFunc(want, func(a, b [3]uint64) int { return slices.Compare(a[:], b[:]) })
		err := sorter.Each(func(record [3]uint64) error {
			got = append(got, record)
			return nil
		})
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("of %d records, %d came back, or not in order: %v", count, len(got), err)
		}
		if err := sorter.Close(); err != nil {
			t.Error(err)
		}
	}
}
