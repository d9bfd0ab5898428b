package produce

import (
	"context"
	"fmt"
	"time"

	"github.com/efgit/efgit/format"
)

// lowerFloor moves a span's floor down to the steady one, unless the database has pruned that.
func (s *state) lowerFloor(ctx context.Context, located span, first format.Block, retainedFrom int64) (span, error) {
	steady, err := s.lastBlockAtOrBefore(ctx, s.periodStart(located.ordinaryFloor), first, located.ordinaryFloor)
	if err != nil {
		return span{}, err
	}
	located.steadyFloor = steady
	// Versions change only in recorded blocks, so the state is intact back to the last one that a prune reached.
	intact, _, err := s.findBlock(ctx, retainedFrom, latest)
	if steady.Number >= intact.Number {
		located.floor = steady
	}
	return located, err
}

// period returns floorEvery in seconds, as block times are.
func (s *state) period() int64 {
	return max(1, int64(s.floorEvery/time.Second))
}

// periodStart returns the start of the period that holds a block.
func (s *state) periodStart(block format.Block) int64 {
	return block.Timestamp - block.Timestamp%s.period()
}

// lastBlockAtOrBefore searches the recorded blocks from first to last, and returns first if all are later.
// It halves the range, because no index has the timestamps.
func (s *state) lastBlockAtOrBefore(
	ctx context.Context,
	timestamp int64,
	first, last format.Block,
) (format.Block, error) {
	found := first
	low, high := first.Number, last.Number
	for low < high {
		middle := high - (high-low)/2
		block, err := s.block(ctx, middle, latest)
		if err != nil {
			return format.Block{}, err
		}
		if block.Timestamp <= timestamp {
			found, low = block, middle
		} else {
			high = min(block.Number, middle) - 1
		}
	}
	return found, nil
}

// hasSteadyFloor reports whether a steady floor was asked for, and is retained.
func (s *state) hasSteadyFloor() bool {
	return s.floorEvery > 0 && s.floor == s.steadyFloor
}

// floorNotRetained names the retention that would keep the steady floor to the end of its period.
func (s *state) floorNotRetained() format.Warning {
	blocks, seconds := s.takenAt.Number-s.steadyFloor.Number, s.takenAt.Timestamp-s.steadyFloor.Timestamp
	blocksASecond := float64(blocks) / float64(max(1, seconds))
	secondsLeft := s.periodStart(s.ordinaryFloor) + s.period() - s.ordinaryFloor.Timestamp
	needed := s.cursor.LastToBlock - s.steadyFloor.Number
	const message = "--floor-every %s needs block %d as the floor, and the database is pruned below block %d, " +
		"so this snapshot has the ordinary floor and shares no bytes. " +
		"The indexer would have to retain %d blocks now, and about %d by the end of the period"
	return warningf(FloorNotRetained, message, periodText(s.floorEvery), s.steadyFloor.Number, s.seam.retainedFrom,
		needed, needed+int64(blocksASecond*float64(secondsLeft)))
}

// sizes are those of the parts of a document, in bytes.
type sizes struct {
	floor   int64
	changes int64 // of the blocks that only a steady floor adds
	live    int64 // of the rows that are live at the cut
}

// outgrown reports whether a shorter period would give a much smaller body.
// It would not for a young state, whose changes are mostly rows that are still live.
func (z sizes) outgrown() bool {
	return z.changes > z.floor && z.floor+z.changes > z.live+z.live/2
}

// floorOutgrown names a period in which the changes, at their present rate, would be no larger than the state.
func (s *state) floorOutgrown(z sizes) format.Warning {
	elapsed := s.ordinaryFloor.Timestamp - max(s.floor.Timestamp, s.periodStart(s.ordinaryFloor))
	better := time.Duration(float64(elapsed)*float64(z.live)/float64(z.changes)) * time.Second
	better = max(time.Minute, min(better, s.floorEvery/2))
	for _, unit := range []time.Duration{day, time.Hour, time.Minute} {
		if better >= unit {
			better = better.Truncate(unit)
			break
		}
	}
	const message = "the changes since the floor (%d bytes) have outgrown the floor (%d bytes), " +
		"and every new tab downloads both. Try --floor-every %s"
	return warningf(FloorOutgrown, message, z.changes, z.floor, periodText(better))
}

const day = 24 * time.Hour

// periodText writes a period as the flag takes it.
func periodText(period time.Duration) string {
	switch {
	case period%day == 0:
		return fmt.Sprintf("%dd", period/day)
	case period%time.Hour == 0:
		return fmt.Sprintf("%dh", period/time.Hour)
	case period%time.Minute == 0:
		return fmt.Sprintf("%dm", period/time.Minute)
	}
	return period.String()
}
