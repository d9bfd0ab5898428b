package produce

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/tool/sqlconn"
)

// RebuildOptions say what [Database.Rebuild] keeps.
type RebuildOptions struct {
	StreamOnly bool   // keep the logs, and no generation
	Indexer    string // keep this indexer alone; all of them if empty
	Progress   Progress
}

// Rebuilt describes a fresh database.
type Rebuilt struct {
	Path        string          `json:"path"`
	Bytes       int64           `json:"bytes"`
	Generations []Generation    `json:"generations"`
	Streams     []RebuiltStream `json:"streams"`

	// What the old database had beside those.
	DroppedGenerations []Generation `json:"droppedGenerations"`
	DroppedStreams     []string     `json:"droppedStreams"`
}

// A RebuiltStream is the logs of one stream in a fresh database.
type RebuiltStream struct {
	Indexer  string         `json:"indexer"`
	Stream   string         `json:"stream"`
	Coverage index.Coverage `json:"coverage"`
	Events   int64          `json:"events"`             // from a database, retractions count too
	Finality *int64         `json:"finality,omitempty"` // known only from a seed
}

func newRebuilt(path string) *Rebuilt {
	return &Rebuilt{
		Path:               path,
		Generations:        []Generation{},
		Streams:            []RebuiltStream{},
		DroppedGenerations: []Generation{},
		DroppedStreams:     []string{},
	}
}

// Rebuild writes a fresh database for `etherfold build` at out, a path or a file: URL that must not exist. It keeps
// the canonical generation, any pending successor, and their streams, so that etherfold has room for another.
// A damaged file is refused, as by [Database.Check]. A failure leaves no file. A server may give [ErrMoved].
func (db *Database) Rebuild(ctx context.Context, out string, o RebuildOptions) (*Rebuilt, error) {
	path, err := newFile(out)
	if err != nil {
		return nil, err
	}
	rebuilt, err := db.rebuildAt(ctx, path, o)
	if errors.Is(err, ErrMoved) && db.isFile() {
		// An indexer began to write. The file is now read from a copy or in a transaction, which it cannot disturb.
		return db.rebuildAt(ctx, path, o)
	}
	return rebuilt, err
}

func (db *Database) rebuildAt(ctx context.Context, path string, o RebuildOptions) (*Rebuilt, error) {
	r := &rebuild{db: db, RebuildOptions: o, Rebuilt: newRebuilt(path), kept: map[owner]bool{}}
	size, err := createDatabase(ctx, path, func(w *sqlconn.Writer) error {
		r.w = w
		return db.together(ctx, func() error { return r.run(ctx) })
	})
	if err != nil && strings.Contains(err.Error(), "constraint failed") && format.Reason(err) == "" {
		return nil, db.damaged("its rows break one of its own constraints (%v)", errors.Unwrap(err))
	}
	if err != nil {
		return nil, err
	}
	r.Bytes = size
	return r.Rebuilt, nil
}

// A rebuild is one try at copying what is in use of a database.
type rebuild struct {
	RebuildOptions
	*Rebuilt
	db   *Database
	w    *sqlconn.Writer
	kept map[owner]bool
}

func (r *rebuild) run(ctx context.Context) error {
	before, err := r.db.position(ctx)
	if err != nil {
		return err
	}
	if err := r.choose(ctx); err != nil {
		return err
	}
	afterRows, copyErr := r.copyTables(ctx)
	// A running indexer can make the copy fail, by dropping a table. So look for one before reporting that failure.
	after, err := r.db.position(ctx)
	if err == nil && after != before {
		return fmt.Errorf("%w: stop the indexer, and rebuild again", ErrMoved)
	}
	if err := cmp.Or(copyErr, err); err != nil {
		return err
	}

	r.w.Exec(ctx, `UPDATE _generation_slots
		SET predecessorStream = NULL, predecessorProcessor = NULL, revision = lower(hex(randomblob(16)))`)
	listStreams(ctx, r.w, r.Streams...)
	for i, statement := range afterRows {
		r.Progress.tell("indexing", float64(i)/float64(len(afterRows)))
		r.w.Exec(ctx, statement)
	}
	r.Progress.tell("indexing", 1)
	r.w.Exec(ctx, "COMMIT")
	if r.db.conn.IsWAL() {
		r.w.Exec(ctx, "PRAGMA journal_mode = WAL")
	}
	return nil
}

// position returns the slots, the coverage and the cursors, as text. Every commit of an indexer changes it.
func (db *Database) position(ctx context.Context) (string, error) {
	const tablesQuery = `SELECT name FROM sqlite_master WHERE type = 'table' AND (name IN ('_generation_slots', '_stream_coverage')
		OR length(name) > 33 AND substr(name, 34) IN ('_cursor', '_seam')) ORDER BY name`
	tables, err := db.all(ctx, tablesQuery)
	var text []byte
	for _, table := range tables {
		rows, err := db.all(ctx, `SELECT * FROM `+quoteName(string(table[0].Bytes)))
		if err != nil {
			return "", err
		}
		text = fmt.Appendf(text, "%x %x", table, rows)
	}
	return string(text), err
}

// listStreams keeps etherfold from deleting a stream that no generation uses yet.
func listStreams(ctx context.Context, w *sqlconn.Writer, streams ...RebuiltStream) {
	w.Exec(ctx, `CREATE TABLE IF NOT EXISTS _generation_streams
	(indexer TEXT NOT NULL, stream TEXT NOT NULL, PRIMARY KEY (indexer, stream))`)
	for _, s := range streams {
		w.Exec(ctx, `INSERT OR IGNORE INTO _generation_streams (indexer, stream) VALUES (?, ?)`, s.Indexer, s.Stream)
	}
}
