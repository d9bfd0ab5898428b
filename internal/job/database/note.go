package database

import (
	"encoding/json"
	"os"
)

// A note is what one run tells the next. It is a file beside the database, and travels with it.
type note struct {
	// Dropped is the reason for which the database was deleted. A cache entry
	// cannot be replaced, so one that holds only this note hides the bad ones before it.
	Dropped string `json:"dropped,omitempty"`
	// Refolded says that the operator asked for this database, and that it has not been published yet.
	Refolded bool `json:"refolded,omitempty"`
	// CopyOwed says that the database is to be copied even if the release has a copy of today.
	CopyOwed bool `json:"copyOwed,omitempty"`
	// Stream and Source are the digests of what the last fold was given.
	Stream string `json:"stream,omitempty"`
	Source string `json:"source,omitempty"`
}

// note returns the note. One that is missing or unreadable says nothing.
func (j Job) note() (n note) {
	text, _ := os.ReadFile(j.Path + noteEnding)
	_ = json.Unmarshal(text, &n)
	return n
}

func (j Job) writeNote(n note) error {
	text, err := json.Marshal(n)
	if err != nil {
		return err
	}
	return os.WriteFile(j.Path+noteEnding, text, 0o666)
}
