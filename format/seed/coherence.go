package seed

import (
	"fmt"
	"math"
	"strings"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/internal/tool/extsort"
	"github.com/efgit/efgit/internal/tool/jsjson"
)

// A Coherence checks a seed's events as a tab does: inside the coverage, in
// order, one hash at each height, no log twice, and no retraction. Add each
// event, call Finish, and Close it. Each fault is refused as [Incoherent].
type Coherence struct {
	// Numbers are JavaScript's, because a tab does not ask for whole ones.
	fromBlock, toBlock float64
	block, logIndex    float64

	events uint64
	hash   string    // of block
	sums   [2]uint64 // the fingerprint of hash
	logs   extsort.Sorter[log]
}

// A log is a 128-bit fingerprint of a block hash and a log index, and then the number of its event.
type log [3]uint64

// NewCoherence returns a check for a seed that covers these blocks.
func NewCoherence(fromBlock, toBlock int64) *Coherence {
	return newCoherence(float64(fromBlock), float64(toBlock))
}

func newCoherence(fromBlock, toBlock float64) *Coherence {
	return &Coherence{fromBlock: fromBlock, toBlock: toBlock, block: -1, logIndex: -1}
}

// Add checks the next event. It keeps none of the event's memory.
func (c *Coherence) Add(e *Event) error {
	return c.add(float64(e.BlockNumber), float64(e.LogIndex), e.BlockHash, e.Removed)
}

func (c *Coherence) add(block, logIndex float64, hash string, removed bool) error {
	c.events++
	sameBlock := block == c.block && c.events > 1
	problem := ""
	switch {
	case block < c.fromBlock || block > c.toBlock:
		problem = fmt.Sprintf("is outside the coverage, %s to %s", number(c.fromBlock), number(c.toBlock))
	case sameBlock && hash != c.hash:
		problem = fmt.Sprintf("has the block hash %.80q, and the one before it has %.80q", hash, c.hash)
	case removed:
		problem = "is a retraction"
	case block < c.block || block == c.block && logIndex <= c.logIndex:
		problem = fmt.Sprintf("does not come after block %s, log %s", number(c.block), number(c.logIndex))
	}
	if problem != "" {
		where := fmt.Sprintf("block %s, log %s", number(block), number(logIndex))
		return format.Refuse(Incoherent, "event %d (%s) %s", c.events, where, problem)
	}
	if !sameBlock {
		c.hash = strings.Clone(hash)
		c.sums = extsort.Fingerprint([]byte(hash))
	}
	c.block, c.logIndex = block, logIndex
	// Adding zero makes -0 and 0 one log index.
	return c.logs.Add(log{c.sums[0], c.sums[1] ^ math.Float64bits(logIndex+0), c.events})
}

// Finish checks what only the whole seed shows: a log that appears at two heights.
func (c *Coherence) Finish() error {
	var previous log
	return c.logs.Each(func(next log) error {
		if next[0] == previous[0] && next[1] == previous[1] {
			const problem = "events %d and %d have the same block hash and log index"
			return format.Refuse(Incoherent, problem, previous[2], next[2])
		}
		previous = next
		return nil
	})
}

// Close removes the temporary file that a long seed needs.
func (c *Coherence) Close() error {
	return c.logs.Close()
}

func number(f float64) []byte {
	return jsjson.AppendNumber(nil, f)
}
