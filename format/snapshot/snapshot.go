// Package snapshot reads and writes etherfold's state snapshot, format 2.
//
// A snapshot is lines of JSON: a [Head], one [Declaration] for each entity, and
// then blocks. The first block, the floor, holds every row that was live there.
// Each later block holds the rows that it wrote and deleted. A published body is
// the gzip of that document, and is named by the hash of the document.
//
// The bytes are those of JavaScript's JSON.stringify, so that the same rows give
// the same name as in etherfold.
//
// A patch, which is efgit's own, has the same lines: see [Step].
package snapshot

import (
	"fmt"
	"strconv"

	"github.com/efgit/efgit/internal/tool/jsjson"
)

// Format is the version of the documents that this package reads and writes.
const Format = 2

// History is how far below the cut a snapshot reaches. The zero value is "none":
// the state at the cut alone.
type History struct {
	All   bool  // back to the first recorded block
	Depth int64 // or else this many blocks
}

// UnmarshalText takes "none", "all" or a whole number of blocks.
func (h *History) UnmarshalText(text []byte) error {
	if word := string(text); word == "none" || word == "all" {
		*h = History{All: word == "all"}
		return nil
	}
	depth, err := strconv.ParseUint(string(text), 10, 64)
	if err != nil || depth > jsjson.MaxSafeInteger {
		return fmt.Errorf("%q is not none, all or a whole number of blocks", text)
	}
	*h = History{Depth: int64(depth)}
	return nil
}

func (h History) String() string {
	switch {
	case h.All:
		return "all"
	case h.Depth == 0:
		return "none"
	}
	return strconv.FormatInt(h.Depth, 10)
}

// Reach returns the height that the history asks for, given the first recorded block and the cut.
func (h History) Reach(first, cut int64) int64 {
	if h.All {
		return first
	}
	return max(first, cut-h.Depth)
}
