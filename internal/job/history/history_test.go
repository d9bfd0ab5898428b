package history

import (
	"fmt"
	"testing"
	"time"

	"github.com/efgit/efgit/gitlayout"
)

var start = time.Date(2026, 9, 1, 0, 0, 0, 0, time.UTC)

func TestALifeCountsOnlyPublications(t *testing.T) {
	record := func(hour int, action, generation string, flags ...string) gitlayout.Record {
		at := start.Add(time.Duration(hour) * time.Hour)
		return gitlayout.Record{Time: at, Action: action, Generation: generation, Cut: int64(hour), Flags: flags}
	}
	var got []string
	for _, l := range livesOf([]gitlayout.Record{
		record(9, gitlayout.ActionRollback, "a"),
		record(8, gitlayout.ActionPromote, "b"),
		record(7, gitlayout.ActionPublish, "a", gitlayout.FlagWithdrawn),
		record(2, gitlayout.ActionPublish, "a"),
		record(1, gitlayout.ActionPublish, "a"),
	}) {
		got = append(got, fmt.Sprint(l.Generation, ": ", l.FirstCut, l.Cut, l.Count, l.Withdrawn, l.LongestGap))
	}
	if want := "[b: 8 8 1 0 0 a: 1 7 3 1 18000]"; fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

func TestAPeriodIncludesBothItsEnds(t *testing.T) {
	q := Query{Since: start, Until: start.Add(time.Hour)}
	for after, want := range map[time.Duration]bool{-time.Second: false, 0: true, time.Hour: true, 2 * time.Hour: false} {
		if got := q.matches(gitlayout.Record{Time: start.Add(after)}); got != want {
			t.Errorf("%s after the start: got %v", after, got)
		}
	}
}

func TestFullAt(t *testing.T) {
	const limit = 1_000_000
	for _, c := range []struct {
		stored, growth int64
		want           time.Time
	}{
		{900_000, 10_000, start.AddDate(0, 0, 10)},
		{limit, 0, start},
		{900_000, -5, time.Time{}},
		{0, 1, time.Time{}},
	} {
		if got := FullAt(&Status{Stored: c.stored, Growth: c.growth}, limit, start); !got.Equal(c.want) {
			t.Errorf("%d bytes and %d a day: got %v, want %v", c.stored, c.growth, got, c.want)
		}
	}
}
