package produce

import (
	"slices"
	"sort"

	"github.com/efgit/efgit/format/digest"
	"github.com/efgit/efgit/format/seed"
)

// A series is a digest at each of many heights.
type series struct {
	heights []int64      // ascending
	sums    []digest.Sum // each is the difference from the one before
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

// totals returns the digest at each height, with a sum added to all.
func (s *series) totals(sum digest.Sum) map[int64]digest.Sum {
	totals := map[int64]digest.Sum{}
	for i, height := range s.heights {
		sum = sum.Plus(s.sums[i])
		totals[height] = sum
	}
	return totals
}

// A trail is the digest of a seed, and of the shorter seeds that end in its latest blocks.
// The published seed is usually one of those, and is then compared without a second scan.
type trail struct {
	hasher digest.Hasher
	sum    digest.Sum
	events int64
	marks  []mark // ascending
}

// A mark is the digest of the events before a block.
type mark struct {
	block  int64
	before digest.Sum
}

// add takes the events in the order of their blocks.
func (t *trail) add(event *seed.Event) {
	const maxMarks = 1 << 16
	if len(t.marks) == maxMarks {
		t.marks = slices.Delete(t.marks, 0, maxMarks/2)
	}
	if t.events == 0 || t.marks[len(t.marks)-1].block != event.BlockNumber {
		t.marks = append(t.marks, mark{event.BlockNumber, t.sum})
	}
	t.sum = t.sum.Plus(t.hasher.Event(event))
	t.events++
}

// through returns the digest of the events up to the end of a block, if the trail reaches back to it.
func (t *trail) through(block int64) (sum digest.Sum, known bool) {
	later := sort.Search(len(t.marks), func(i int) bool { return t.marks[i].block > block })
	if later == len(t.marks) {
		return t.sum, true
	}
	sum = t.marks[later].before
	return sum, later > 0 || sum == digest.Sum{}
}
