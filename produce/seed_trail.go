package produce

import (
	"slices"
	"sort"

	"github.com/efgit/efgit/format/digest"
	"github.com/efgit/efgit/format/seed"
)

// A trail is the digest of a seed, and of the shorter seeds that end in its latest blocks.
// The published seed is usually one of those, and is then compared without a second scan.
type trail struct {
	hasher digest.Hasher
	sum    digest.Sum
	events int64
	marks  []mark // ascending
	forgot bool   // whether there were marks before the first
}

// A mark is the digest of the events up to the end of a block.
type mark struct {
	block int64
	sum   digest.Sum
}

const maxMarks = 1 << 16

// add takes the events in the order of their blocks.
func (t *trail) add(event *seed.Event) {
	t.sum = t.sum.Plus(t.hasher.Event(event))
	t.events++
	if last := len(t.marks) - 1; last >= 0 && t.marks[last].block == event.BlockNumber {
		t.marks[last].sum = t.sum
		return
	}
	if len(t.marks) == maxMarks {
		t.marks = slices.Delete(t.marks, 0, maxMarks/2)
		t.forgot = true
	}
	t.marks = append(t.marks, mark{event.BlockNumber, t.sum})
}

// through returns the digest of the events up to the end of a block, if the trail reaches back to it.
func (t *trail) through(block int64) (sum digest.Sum, known bool) {
	later := sort.Search(len(t.marks), func(i int) bool { return t.marks[i].block > block })
	if later == 0 {
		return digest.Sum{}, !t.forgot
	}
	return t.marks[later-1].sum, true
}
