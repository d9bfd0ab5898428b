package produce

import (
	"slices"

	"github.com/efgit/efgit/format/digest"
)

// A series is a digest at each of many heights. Add everything, call total, and then read it.
type series struct {
	heights []int64      // ascending
	sums    []digest.Sum // until total, each is the difference from the one before
}

func newSeries(heights []int64) *series {
	heights = slices.Compact(slices.Sorted(slices.Values(heights)))
	return &series{heights: heights, sums: make([]digest.Sum, len(heights)+1)}
}

// add counts something at the heights from one block up to, but not including, another.
// It asks for the hash only if there is such a height.
func (s *series) add(from, until int64, hash func() digest.Sum) {
	first, _ := slices.BinarySearch(s.heights, from)
	end, _ := slices.BinarySearch(s.heights, until)
	if first < end {
		sum := hash()
		s.sums[first] = s.sums[first].Plus(sum)
		s.sums[end] = s.sums[end].Minus(sum)
	}
}

func (s *series) total() {
	for i := 1; i < len(s.sums); i++ {
		s.sums[i] = s.sums[i].Plus(s.sums[i-1])
	}
}

// shift adds a sum at every height.
func (s *series) shift(by digest.Sum) {
	for i := range s.sums {
		s.sums[i] = s.sums[i].Plus(by)
	}
}

// at returns the digest at one of the heights.
func (s *series) at(height int64) digest.Sum {
	i, _ := slices.BinarySearch(s.heights, height)
	return s.sums[i]
}
