package seed

import (
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/efgit/efgit/format"
)

func check(toBlock int64, events []Event) error {
	c := NewCoherence(1, toBlock)
	defer c.Close()
	for _, e := range events {
		if err := c.Add(&e); err != nil {
			return err
		}
	}
	return c.Finish()
}

func TestCoherenceNamesTheEvent(t *testing.T) {
	first := Event{BlockNumber: 5, BlockHash: "a", LogIndex: 1}
	for want, second := range map[string]Event{
		"event 2 (block 10, log 0) is outside the coverage, 1 to 9": {BlockNumber: 10, BlockHash: "b"},
		`has the block hash "b", and the one before it has "a"`:     {BlockNumber: 5, BlockHash: "b", LogIndex: 2},
		"is a retraction": {BlockNumber: 6, BlockHash: "b", Removed: true},
		"event 2 (block 5, log 1) does not come after block 5, log 1": first,
		"event 2 (block 4, log 7) does not come after":                {BlockNumber: 4, BlockHash: "b", LogIndex: 7},
		"events 1 and 2 have the same block hash and log index":       {BlockNumber: 6, BlockHash: "a", LogIndex: 1},
	} {
		err := check(9, []Event{first, second})
		if format.Reason(err) != Incoherent || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	if err := check(9, []Event{first, {BlockNumber: 6, BlockHash: "a", LogIndex: 2}}); err != nil {
		t.Errorf("a tab takes one hash at two heights if the log indexes differ: %v", err)
	}
}

func TestRepeatIsFoundAcrossRuns(t *testing.T) {
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	const runLength = 1 << 17 // more events than are sorted in memory
	events := make([]Event, 2*runLength+10)
	for i := range events {
		events[i] = Event{BlockNumber: int64(i + 1), BlockHash: strconv.Itoa(i)}
	}
	if err := check(1<<40, events); err != nil {
		t.Fatal(err)
	}
	for _, later := range []int{runLength + 3, len(events) - 1} {
		own := events[later].BlockHash
		events[later].BlockHash = events[6].BlockHash
		err := check(1<<40, events)
		if err == nil || !strings.Contains(err.Error(), "events 7 and "+strconv.Itoa(later+1)) {
			t.Errorf("event %d: got %v", later+1, err)
		}
		events[later].BlockHash = own
	}
	if left, _ := os.ReadDir(temp); len(left) > 0 {
		t.Errorf("%s is left behind", left[0].Name())
	}
}
