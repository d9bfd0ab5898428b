package format

import (
	"cmp"
	"io"

	"github.com/efgit/efgit/internal/tool/jsjson"
	"github.com/efgit/efgit/internal/tool/refusal"
)

// TooLarge means that a row, an event, a body or an index passes one of the limits.
const TooLarge = refusal.TooLarge

// Limits caps what a reader takes from a publication, which is someone else's
// data. A zero member stands for its default.
//
// Two more limits grow with an Index that is above its default: a snapshot's declarations or a seed's
// head may take 4 MiB, and one text of JSON, such as an index or a line, may hold 524,288 values.
type Limits struct {
	Index    int64 // bytes of an index: 16 MiB
	Line     int64 // bytes of a snapshot's line or of a seed's event: 64 MiB
	Inflated int64 // bytes of a body once inflated: 8 GiB
	Depth    int   // levels of JSON nesting: 128
}

// OrDefault returns l with each zero member replaced by its default.
func (l Limits) OrDefault() Limits {
	return Limits{
		Index:    cmp.Or(l.Index, 16<<20),
		Line:     cmp.Or(l.Line, 64<<20),
		Inflated: cmp.Or(l.Inflated, 8<<30),
		Depth:    cmp.Or(l.Depth, 128),
	}
}

// Cap returns a reader that fails with a TooLarge refusal as soon as r has given
// more than limit bytes. The refusal names what was read and the flag that raises the limit.
func Cap(r io.Reader, limit int64, what, flag string) io.Reader {
	refusal := Refuse(TooLarge, "%s is larger than the limit of %d bytes", what, limit).
		Suggest("If that is expected, raise %s.", flag).
		With("limit", limit)
	return &capped{r: r, left: limit, refusal: refusal}
}

type capped struct {
	r       io.Reader
	left    int64
	refusal *Refusal
}

func (c *capped) Read(p []byte) (int, error) {
	if c.left < 0 {
		return 0, c.refusal
	}
	n, err := c.r.Read(p)
	c.left -= int64(n)
	if c.left < 0 {
		return n + int(c.left), c.refusal
	}
	return n, err
}

// CheckLine returns a snapshot's line or a seed's event as a browser decodes it, unless that passes a limit.
func CheckLine(data []byte, what string, limits Limits) ([]byte, error) {
	text := jsjson.Decode(data) // a byte that is not UTF-8 becomes three
	if int64(len(text)) > limits.OrDefault().Line {
		return nil, LineTooLong(what, limits)
	}
	return text, CheckJSON(text, what, limits)
}

// LineTooLong returns the refusal of a text that is longer than the limit on a line.
func LineTooLong(what string, limits Limits) error {
	return Refuse(TooLarge, "%s is longer than the limit of %d bytes", what, limits.OrDefault().Line).
		Suggest("If that is expected, raise --max-line-size.")
}

// MostValues returns the number of values that one text may hold. A value of two bytes takes
// tens of bytes once parsed, so a limit on size is not enough. A real index has one in 50 bytes.
func MostValues(limits Limits) int {
	const bytesPerValue = 32
	return int(indexSize(limits) / bytesPerValue)
}

// indexSize lets a larger limit on an index raise the limits here, and never lets a smaller one lower them.
func indexSize(limits Limits) int64 {
	return max(limits.Index, Limits{}.OrDefault().Index)
}

const raiseIndexSize = "If that is expected, raise --max-index-size, with which this limit grows."

// CheckKept refuses as [TooLarge] the size of the parts of a body that stay in memory while the rest streams by.
func CheckKept(size int64, what string, limits Limits) error {
	if limit := indexSize(limits) / 4; size > limit {
		return Refuse(TooLarge, "%s are larger than the limit of %d bytes", what, limit).
			Suggest(raiseIndexSize)
	}
	return nil
}

// CheckJSON refuses as [TooLarge] a text that nests too deeply, or holds too many values. The refusal calls it what.
func CheckJSON(text []byte, what string, limits Limits) error {
	if depth := limits.OrDefault().Depth; jsjson.DeeperThan(text, depth) {
		return Refuse(TooLarge, "%s is nested too deeply: more than %d levels", what, depth).
			Suggest("If that is expected, raise --max-depth.")
	}
	if most := MostValues(limits); jsjson.MoreValuesThan(text, most) {
		return Refuse(TooLarge, "%s holds more than the limit of %d JSON values", what, most).
			Suggest(raiseIndexSize)
	}
	return nil
}
