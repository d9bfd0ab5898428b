package produce

import (
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/internal/tool/span"
)

// period returns FloorEvery in seconds, as block times are.
func (s *state) period() int64 {
	return max(1, int64(s.options.FloorEvery/time.Second))
}

// periodStart returns the start of the period that holds a block.
func (s *state) periodStart(block format.Block) int64 {
	return block.Timestamp - block.Timestamp%s.period()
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
	period, neededLater := span.Text(s.options.FloorEvery), needed+int64(blocksASecond*float64(secondsLeft))
	return warningf(FloorNotRetained, message, period, s.steadyFloor.Number, s.seam.retainedFrom, needed, neededLater)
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
	better = max(time.Minute, min(better, s.options.FloorEvery/2))
	for _, unit := range []time.Duration{day, time.Hour, time.Minute} {
		if better >= unit {
			better = better.Truncate(unit)
			break
		}
	}
	const message = "the changes since the floor (%d bytes) have outgrown the floor (%d bytes), " +
		"and every new tab downloads both. Try --floor-every %s"
	return warningf(FloorOutgrown, message, z.changes, z.floor, span.Text(better))
}

const day = 24 * time.Hour
