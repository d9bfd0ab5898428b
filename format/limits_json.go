package format

import (
	"github.com/efgit/efgit/internal/tool/jsjson"
)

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
