package produce

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/internal/tool/sqlconn"
)

// smallFile is the size up to which SQLite's own check holds its lock for less than a tenth of a second.
// For a larger file it would also take longer than making the snapshot, so that gets the cross-checks alone.
const smallFile = 16 << 20

// Check refuses a file that is cut short or damaged as [InconsistentDatabase]. A server is not checked.
// It reads the whole file under one lock, which outside WAL mode fails an indexer's commits meanwhile.
// Plans and witnesses do not need it: they have cheaper checks of what they read.
func (db *Database) Check(ctx context.Context) error {
	if !db.isFile() {
		return nil
	}
	if _, err := db.checkLength(ctx); err != nil {
		return err
	}
	return db.quickCheck(ctx, "1")
}

func (db *Database) isFile() bool {
	return db.at.Path != "" && db.at.Path != sqlconn.Memory
}

// checkBriefly is Check for a small file. Of a large one it checks the length and the registry.
func (db *Database) checkBriefly(ctx context.Context) error {
	if !db.isFile() {
		return nil
	}
	size, err := db.checkLength(ctx)
	if err != nil {
		return err
	}
	if size <= db.checkedUpTo {
		return db.quickCheck(ctx, "1")
	}
	return db.checkTables(ctx, "sqlite_schema", "_generations", "_generation_slots", "_stream_coverage")
}

// checkTables checks small tables with their indexes. One that is missing is for its reader to report.
func (db *Database) checkTables(ctx context.Context, tables ...string) error {
	for _, table := range tables {
		if err := db.quickCheck(ctx, table); err != nil && !sqlconn.Missing(err) {
			return err
		}
	}
	return nil
}

// needsExtension matches the errors of a sound file with an operator's own table that only their SQLite can check.
var needsExtension = regexp.MustCompile(`no such (collation|function|module)|unknown function`)

// quickCheck takes the pragma's argument: a table, or how many faults of the whole file to list.
func (db *Database) quickCheck(ctx context.Context, argument string) error {
	rows, err := db.all(ctx, "PRAGMA quick_check("+argument+")")
	if err != nil && needsExtension.MatchString(err.Error()) {
		return nil
	}
	if err != nil {
		return err
	}
	verdict := strings.TrimPrefix(string(rows[0][0].Bytes), "*** in database main ***\n")
	if verdict == "ok" {
		return nil
	}
	firstFault, _, _ := strings.Cut(verdict, "\n")
	return db.damaged("SQLite's check says %.200q", firstFault)
}

// checkLength refuses a file that ends inside a page, the rest of which SQLite would read as zeros.
// SQLite itself notices whole pages that are missing.
func (db *Database) checkLength(ctx context.Context) (size int64, err error) {
	pageSize, err := db.pragma(ctx, "page_size")
	if err != nil {
		return 0, err
	}
	info, err := os.Stat(db.at.Path)
	if err != nil {
		return 0, db.failed(err)
	}
	if info.Size()%pageSize != 0 {
		err = db.unlessWrittenSince(ctx, db.openedAt, db.damaged("it is cut short, at %d bytes", info.Size()))
	}
	return info.Size(), err
}

// unlessWrittenSince drops a fault that was found by reads which must all see the same
// file, if an indexer has committed meanwhile. A file that is in use is no bad copy.
func (db *Database) unlessWrittenSince(ctx context.Context, before stamp, fault error) error {
	if format.Reason(fault) == InconsistentDatabase && db.stamp(ctx) != before {
		return nil
	}
	return fault
}

// A stamp changes when an indexer commits. The data version alone would not
// do, since it starts afresh when a connection is opened again.
type stamp struct{ dataVersion, fileTime, logTime int64 }

// stamp leaves at zero what it cannot read, such as the time of a log that is not there.
func (db *Database) stamp(ctx context.Context) (now stamp) {
	now.dataVersion, _ = db.pragma(ctx, "data_version")
	if file, err := os.Stat(db.at.Path); err == nil {
		now.fileTime = file.ModTime().UnixNano()
	}
	if log, err := os.Stat(db.at.Path + "-wal"); err == nil {
		now.logTime = log.ModTime().UnixNano()
	}
	return now
}

// blameDamage returns the file's damage in place of a refusal that the damage may have caused.
// The operator must not be sent to correct a handler, or to publish with --correct, by a bad page.
// It spares an indexer that the whole check could hinder.
func (db *Database) blameDamage(ctx context.Context, err error) error {
	reason := format.Reason(err)
	if !db.isFile() || reason == "" || reason == InconsistentDatabase {
		return err
	}
	if !db.wal && db.stamp(ctx) != db.openedAt {
		return err
	}
	if damage := db.Check(ctx); format.Reason(damage) == InconsistentDatabase {
		return damage
	}
	return err
}

// saysDamaged matches SQLite's messages about a damaged file, which a server passes on as text.
var saysDamaged = regexp.MustCompile(`disk image is malformed|malformed database schema|unsupported file format`)

// beginsAsSQLite tells a database with a damaged header from a file of another kind.
// Closing the file drops this process's locks on it, so it is only for a file that SQLite has rejected.
func (db *Database) beginsAsSQLite() bool {
	const magic = "SQLite format 3\x00"
	file, err := os.Open(db.at.Path)
	if err != nil {
		return false
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, int64(len(magic))))
	return len(start) > 0 && bytes.HasPrefix([]byte(magic), start)
}

func (db *Database) damaged(problem string, args ...any) error {
	const fix = "If it is a copy of a live database, copy it again with `sqlite3 LIVE.db \"VACUUM INTO 'COPY.db'\"`. " +
		"Otherwise restore it, or fold it again."
	problem = fmt.Sprintf(problem, args...)
	return format.Refuse(InconsistentDatabase, "the database %s is damaged: %s", db.at, problem).Suggest(fix)
}
