package database

import (
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/efgit/efgit/internal/tool/sqlconn"
)

// A File is the path of a database.
type File string

// UnmarshalText takes a path or a file: URL, and refuses a server.
func (f *File) UnmarshalText(text []byte) error {
	at, err := sqlconn.Parse(string(text))
	if err != nil || at.Path == "" {
		return errors.New("it is neither a path nor a file: URL")
	}
	*f = File(at.Path)
	return nil
}

// The database's files are its path with these endings.
const (
	journalEnding = "-journal"
	noteEnding    = "-efgit.json"
)

var endings = []string{"", journalEnding, "-wal", "-shm", noteEnding}

func (j Job) exists() bool {
	info, err := os.Stat(j.Path)
	return err == nil && info.Size() > 0
}

// remove deletes the database, with SQLite's files and the note.
func (j Job) remove() error {
	for _, ending := range endings {
		if err := os.Remove(j.Path + ending); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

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

// note returns the note. One that is missing or unreadable says nothing.
func (j Job) note() (n note) {
	_ = json.Unmarshal(readSmall(j.Path+noteEnding), &n)
	return n
}

// readSmall returns the start of a file, or nothing.
func readSmall(name string) []byte {
	const most = 1 << 16 // far more than any note has
	file, err := os.Open(name)
	if err != nil {
		return nil
	}
	defer file.Close()
	text, _ := io.ReadAll(io.LimitReader(file, most))
	return text
}

func (j Job) writeNote(n note) error {
	text, _ := json.Marshal(n) // it holds only plain data
	if err := os.MkdirAll(filepath.Dir(j.Path), 0o777); err != nil {
		return err
	}
	return os.WriteFile(j.Path+noteEnding, text, 0o666)
}
