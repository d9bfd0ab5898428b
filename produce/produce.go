// Package produce turns an etherfold database into bodies and index entries.
//
// [Open] a database and call [Database.Plan], which finds the canonical generation,
// cuts it, and gives every refusal that needs no scan. [Plan.Offer] is the result
// in the form that an index merges, and makes its bodies only when they are
// needed. Its witnesses read the database at the cut of an earlier publication,
// so that the merge can refuse a database that contradicts it. [From] gives an offer
// for a directory that etherfold wrote. [Directory] publishes an offer to a plain directory.
//
// A database is only read, and an indexer may be writing to it. The same database
// always gives the same bytes.
package produce

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"
	"sync/atomic"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/internal/tool/sqlconn"
)

// The reasons for which etherfold, too, refuses a database.
const (
	// NoCanonicalGeneration means that the database is not etherfold's, or nothing is promoted yet. Let `etherfold
	// build` finish.
	NoCanonicalGeneration = "no-canonical-generation"
	// SeveralIndexers means that the database has several indexers. Choose one with --indexer.
	SeveralIndexers = "several-indexers"
	// ProcessorMismatch means that the database was folded with another bundle than -p. Fold with that bundle first.
	ProcessorMismatch = "processor-mismatch"
	// NoDeclarations means that the database's bundle is missing, does not load, or has invalid entities.
	NoDeclarations = "no-declarations"
	// FoldedNothing means that the database has recorded no block up to the cut.
	FoldedNothing = "folded-nothing"
	// StreamConfigMismatch means that the given finality or stream config is not the one that the database was folded
	// with.
	StreamConfigMismatch = "stream-config-mismatch"
	// HistoryNotRetained means that the history that was asked for reaches below the indexer's last prune.
	HistoryNotRetained = "history-not-retained"
	// NoStoredStream means that the database has not stored the stream's logs up to the cut. Leave out --seed.
	NoStoredStream = "no-stored-stream"
	// NoStreamIdentity means that the stored stream lacks its hashes. Leave out --seed, or fold with a current
	// etherfold.
	NoStreamIdentity = "no-stream-identity"
)

// The reasons for which efgit refuses one, where etherfold would crash or lose data.
const (
	// UnpublishableValue means that a tab would reject a row, as for a NUL in an id, a value outside its enum, or a
	// blob in a field of another type. Correct the handler.
	UnpublishableValue = "unpublishable-value"
	// InconsistentDatabase means that the database's file is damaged, or its tables break etherfold's rules. Restore
	// it, or fold again.
	InconsistentDatabase = "inconsistent-database"
)

// DatabaseBusy means that the indexer never paused for long enough to copy its file, or holds an exclusive lock.
// Use WAL mode.
const DatabaseBusy = "database-busy"

// ErrMoved reports that the indexer changed what was being read. Plan again.
var ErrMoved = errors.New("the database changed while it was being read")

// A Database is an indexer's SQLite file or libSQL server. It is no older than it was at Open, or at the last Plan.
type Database struct {
	at      sqlconn.Location
	conn    *sqlconn.Conn
	check   atomic.Pointer[fileCheck]
	reading sync.Mutex
	planned atomic.Bool
}

// Open opens a path, or a URL whose scheme is file, libsql, https, http, wss or ws.
// A malformed URL or a missing file is refused as [format.Usage]. No error holds the URL's token.
func Open(ctx context.Context, url string) (*Database, error) {
	at, err := sqlconn.Parse(url)
	if err != nil {
		return nil, format.Refuse(format.Usage, "--db cannot be used: %v", err)
	}
	db := &Database{at: at, conn: sqlconn.Open(at)}
	if db.isFile() {
		if err := db.openFile(ctx); err != nil {
			_ = db.conn.Close() // the first failure says more
			return nil, err
		}
	}
	db.startCheck()
	return db, nil
}

func (db *Database) openFile(ctx context.Context) error {
	info, err := os.Stat(db.at.Path)
	switch {
	case db.at.Path == sqlconn.Memory:
		return db.notEtherfolds(errors.New("it has no tables"))
	case errors.Is(err, fs.ErrNotExist):
		return format.Refuse(format.Usage, "the database %s does not exist", db.at).
			Suggest("Give --db the file that etherfold writes.")
	case err == nil && !info.Mode().IsRegular():
		return format.Refuse(format.Usage, "the database %s is not a regular file", db.at)
	}
	_, err = db.all(ctx, `SELECT 1 FROM sqlite_schema LIMIT 1`)
	return err
}

func (db *Database) isFile() bool { return db.at.Path != "" }

// refresh leaves behind the copy of a busy file, if one was made, and what was found of its damage.
func (db *Database) refresh(ctx context.Context) error {
	defer db.startCheck()
	if err := db.Close(); err != nil || !db.isFile() {
		return db.failed(err)
	}
	return db.openFile(ctx)
}

// Close closes the database.
func (db *Database) Close() error {
	check := db.check.Load()
	check.stop()
	<-check.done
	return db.conn.Close()
}

func (db *Database) all(ctx context.Context, sql string, args ...any) ([][]sqlconn.Value, error) {
	rows, err := db.conn.All(ctx, sql, args...)
	return rows, db.failed(err)
}

// allIfThere is all for a table that need not exist.
func (db *Database) allIfThere(ctx context.Context, sql string, args ...any) ([][]sqlconn.Value, error) {
	rows, err := db.all(ctx, sql, args...)
	if sqlconn.Missing(err) {
		return nil, nil
	}
	return rows, err
}

func (db *Database) failed(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, sqlconn.ErrBusy):
		const fix = "Stop the indexer once, and put the database in WAL mode: `sqlite3 FILE 'PRAGMA journal_mode = WAL'`. " +
			"Its writer must not use locking_mode = EXCLUSIVE."
		return format.Refuse(DatabaseBusy, "the database %s cannot be read: %v", db.at, err).Suggest(fix)
	case errors.Is(err, sqlconn.ErrNotDatabase) && db.beginsAsSQLite():
		return db.damaged("its header is not valid")
	case saysDamaged.MatchString(err.Error()):
		return db.damaged("%v", err)
	case errors.Is(err, sqlconn.ErrNotDatabase):
		return db.notEtherfolds(err)
	}
	return fmt.Errorf("cannot read the database %s: %w", db.at, err)
}

func (db *Database) notEtherfolds(why error) error {
	return format.Refuse(NoCanonicalGeneration, "%s is not an etherfold database: %v", db.at, why).
		Suggest("Give --db what `etherfold build --store sqlite` was given.")
}

// together runs a scan, and gives its result only if the file is sound.
func (db *Database) together(ctx context.Context, scan func() error) error {
	return db.blameDamage(ctx, db.inTransaction(ctx, scan))
}

// inTransaction runs read in one transaction if the file is in WAL mode. Any other file moves on at most once,
// to its copy. A server ends a long transaction, so there each statement stands alone.
func (db *Database) inTransaction(ctx context.Context, read func() error) error {
	if !db.conn.IsWAL() {
		return read()
	}
	db.reading.Lock()
	defer db.reading.Unlock()
	if _, err := db.all(ctx, "BEGIN"); err != nil {
		return err
	}
	//nolint:errcheck // it fails if SQLite has already ended the transaction
	defer db.all(context.WithoutCancel(ctx), "ROLLBACK")
	return read()
}
