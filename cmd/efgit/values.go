package main

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/xhit/go-str2duration/v2"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/internal/tool/span"
)

// A duration is a flag such as 90m, 12h, 7d or 2w.
type duration time.Duration

func (d *duration) UnmarshalText(text []byte) error {
	parsed, err := str2duration.ParseDuration(string(text))
	if err != nil || parsed < 0 {
		return fmt.Errorf("%q is not a duration such as 90m, 12h or 7d", text)
	}
	*d = duration(parsed)
	return nil
}

// A size is a flag such as 900MB or 100MiB.
type size int64

func (s *size) UnmarshalText(text []byte) error {
	parsed, err := humanize.ParseBytes(string(text))
	if err != nil || parsed > math.MaxInt64 {
		return fmt.Errorf("%q is not a size such as 900MB or 100MiB", text)
	}
	*s = size(parsed)
	return nil
}

// An instant is a flag such as 2026-09-27T12:00:00Z, or a date, which stands for its start in UTC.
type instant struct{ time.Time }

func (i *instant) UnmarshalText(text []byte) error {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", time.DateOnly} {
		if parsed, err := time.Parse(layout, string(text)); err == nil {
			i.Time = parsed
			return nil
		}
	}
	return fmt.Errorf("%q is not a time such as 2026-09-27T12:00:00Z or 2026-09-27", text)
}

// UnmarshalJSON hides that of time.Time, which kong would otherwise prefer for a variable's value.
func (i *instant) UnmarshalJSON(text []byte) error {
	return i.UnmarshalText([]byte(strings.Trim(string(text), `"`)))
}

type clockFlag struct {
	Now instant `var:"-" rare:"" placeholder:"TIME" help:"Take this for the current time."`
}

func (f clockFlag) now() time.Time {
	if f.Now.IsZero() {
		return time.Now()
	}
	return f.Now.Time
}

type limitFlags struct {
	MaxIndexSize    size `group:"Limits" placeholder:"SIZE" help:"Refuse a larger index (16MiB)."`
	MaxLineSize     size `group:"Limits" placeholder:"SIZE" help:"Refuse a longer line of a snapshot, or event of a seed (64MiB)."`
	MaxInflatedSize size `group:"Limits" placeholder:"SIZE" help:"Refuse a body that inflates to more (8GiB)."`
	MaxDepth        uint `group:"Limits" placeholder:"N" help:"Refuse JSON that nests deeper (128)."`
}

func (f limitFlags) limits() format.Limits {
	return format.Limits{
		Index:    int64(f.MaxIndexSize),
		Line:     int64(f.MaxLineSize),
		Inflated: int64(f.MaxInflatedSize),
		Depth:    int(f.MaxDepth),
	}
}

func bytesText(n int64) string {
	return humanize.Bytes(uint64(max(n, 0)))
}

func timeText(t time.Time) string {
	return t.UTC().Format(time.RFC3339)
}

func spanText(d time.Duration) string { return span.Text(d) }

func countText(n int, singular, plural string) string {
	return english.Plural(n, singular, plural)
}
