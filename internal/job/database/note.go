package database

import (
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"time"
)

// A note is what one job tells the next. It is a file beside the database, and travels with it.
// The project's code can write it, so it decides nothing but the fate of that database.
type note struct {
	// Dropped is the reason for which the database was deleted. A cache entry
	// cannot be replaced, so one that holds only this note hides the bad ones before it.
	Dropped string `json:"dropped,omitempty"`
	// Missing says that the fold had no database to start from, and did not run.
	Missing bool `json:"missing,omitempty"`
	// Fetched is where the database has just come from, until a fold takes it.
	Fetched Start `json:"fetched,omitempty"`
	// Started is when the database last came from anywhere but the cache. Copies before that are of another database.
	Started time.Time `json:"started,omitzero"`
	// Refolded says that the operator asked for that start.
	Refolded bool `json:"refolded,omitempty"`
	// Stream and Source are the digests of what the last fold was given.
	Stream string `json:"stream,omitempty"`
	Source string `json:"source,omitempty"`
}

// maxNoteSize is far more than any note has.
const maxNoteSize = 1 << 16

// note returns the note. One that is missing or unreadable says nothing.
func (j Job) note() (n note) {
	_ = json.Unmarshal(readSmall(j.Path+noteEnding), &n)
	return n
}

// readSmall returns the start of a file, or nothing.
func readSmall(name string) []byte {
	file, err := os.Open(name)
	if err != nil {
		return nil
	}
	defer file.Close()
	text, _ := io.ReadAll(io.LimitReader(file, maxNoteSize))
	return text
}

func (j Job) writeNote(n note) error {
	text, err := json.Marshal(n)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(j.Path), 0o777); err != nil {
		return err
	}
	return os.WriteFile(j.Path+noteEnding, text, 0o666)
}
