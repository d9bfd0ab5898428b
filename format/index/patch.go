package index

import (
	"encoding/json"
	"slices"
)

// mostPatches is a week of hourly publications.
const mostPatches = 168

// A Patch is a body that holds the net changes between two publications of a generation.
type Patch struct {
	Body string `json:"body"` // relative to the index; its name holds its content hash
	Size int64  `json:"size"`
	From Point  `json:"from"`
	To   Point  `json:"to"`
}

// A Point is one state of a generation.
type Point struct {
	Cut    int64  `json:"cut"`
	Digest string `json:"digest"`
}

// Point returns the state that an entry has.
func (e Entry) Point() Point { return Point{e.Cut(), e.Digest} }

// Chain returns the patches that a manifest lists once another is added: the newest, as long as they and
// their list take at most half the size of the snapshot. A tab that needs more is better off with that.
func Chain(listed []Patch, next Patch, snapshotSize int64) []Patch {
	chain := append(slices.Clone(listed), next)
	room := snapshotSize / 2
	for i, patch := range slices.Backward(chain) {
		item, _ := json.Marshal(patch) // it has only strings and numbers
		room -= patch.Size + int64(len(item)+len(","))
		if room < 0 || len(chain)-i > mostPatches {
			return chain[i+1:]
		}
	}
	return chain
}
