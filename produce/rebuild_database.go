package produce

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"

	"github.com/efgit/efgit/internal/tool/sqlconn"
)

// RebuildOptions say what [Database.Rebuild] keeps.
type RebuildOptions struct {
	StreamOnly bool   // keep the logs, and no generation
	Indexer    string // keep this indexer alone; all of them if empty
	Progress   Progress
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
	var kept *choice
	size, err := createDatabase(path, func(w *sqlconn.Writer) error {
		return db.together(ctx, func() (err error) {
			kept, err = db.rebuildInto(ctx, w, path, o)
			return err
		})
	})
	if err != nil {
		return nil, err
	}
	kept.Bytes = size
	return kept.Rebuilt, nil
}

func (db *Database) rebuildInto(
	ctx context.Context, w *sqlconn.Writer, path string, o RebuildOptions,
) (*choice, error) {
	before, err := db.position(ctx)
	if err != nil {
		return nil, err
	}
	kept, err := db.choose(ctx, path, o)
	if err != nil {
		return nil, err
	}
	afterRows, copyErr := db.copyTables(ctx, w, kept, o.Progress)
	// A running indexer can make the copy fail, by dropping a table. So look for one before reporting that failure.
	after, err := db.position(ctx)
	switch {
	case err == nil && after != before:
		return nil, fmt.Errorf("%w: stop the indexer, and rebuild again", ErrMoved)
	case copyErr != nil:
		return nil, db.blameConstraints(copyErr)
	case err != nil:
		return nil, err
	}
	if err := kept.register(ctx, w); err != nil {
		return nil, err
	}
	if err := makeIndexes(ctx, w, afterRows, o.Progress); err != nil {
		return nil, db.blameConstraints(err)
	}
	if db.conn.IsWAL() {
		return kept, execAll(ctx, w, "COMMIT", "PRAGMA journal_mode = WAL")
	}
	return kept, execAll(ctx, w, "COMMIT")
}

// blameConstraints calls the old database damaged if the new one refused its rows.
func (db *Database) blameConstraints(err error) error {
	if strings.Contains(err.Error(), "constraint failed") {
		return db.damaged("its rows break one of its own constraints (%v)", errors.Unwrap(err))
	}
	return err
}

// position returns a hash of the slots, the coverage and the cursors. Every commit of an indexer changes it.
func (db *Database) position(ctx context.Context) (sum [sha256.Size]byte, err error) {
	const tablesQuery = `SELECT name FROM sqlite_master WHERE type = 'table' AND (name IN ('_generation_slots', '_stream_coverage')
		OR length(name) > 33 AND substr(name, 34) IN ('_cursor', '_seam')) ORDER BY name`
	tables, err := db.all(ctx, tablesQuery)
	if err != nil {
		return sum, err
	}
	hash := sha256.New()
	for _, table := range tables {
		rows, err := db.all(ctx, `SELECT * FROM `+quoteName(string(table[0].Bytes)))
		if err != nil {
			return sum, err
		}
		for _, row := range append(rows, table) {
			for _, v := range row {
				fmt.Fprintf(hash, "%d %d %q,", v.Class, v.Int, v.Bytes)
			}
		}
	}
	return [sha256.Size]byte(hash.Sum(nil)), nil
}

// register updates the copied registry, which has lost its predecessors, and lists the kept streams.
func (c *choice) register(ctx context.Context, w *sqlconn.Writer) error {
	const forgetPredecessors = `UPDATE _generation_slots
		SET predecessorStream = NULL, predecessorProcessor = NULL, revision = lower(hex(randomblob(16)))`
	if err := execAll(ctx, w, forgetPredecessors, createStreamList); err != nil {
		return err
	}
	for _, s := range c.Streams {
		if err := listStream(w, s); err != nil {
			return err
		}
	}
	return nil
}

const createStreamList = `CREATE TABLE IF NOT EXISTS _generation_streams
	(indexer TEXT NOT NULL, stream TEXT NOT NULL, PRIMARY KEY (indexer, stream))`

// listStream keeps etherfold from deleting a stream that no generation uses yet.
func listStream(w *sqlconn.Writer, s RebuiltStream) error {
	const insert = `INSERT OR IGNORE INTO _generation_streams (indexer, stream) VALUES (?, ?)`
	return unwritten(w.Insert(insert, sqlconn.TextValue(s.Indexer), sqlconn.TextValue(s.Stream)))
}
