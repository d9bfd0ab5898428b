package produce

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/internal/tool/sqlconn"
)

// A fileCheck is SQLite's check of a whole file. It takes about as long as a scan, so it runs beside one.
type fileCheck struct {
	stop func()
	done chan struct{}
	err  error // may be read once done is closed
}

func (db *Database) startCheck() {
	ctx, stop := context.WithCancel(context.Background())
	check := &fileCheck{stop: stop, done: make(chan struct{})}
	db.check.Store(check)
	go func() {
		defer close(check.done)
		check.err = db.checkFile(ctx)
	}()
}

// Check refuses a file that is cut short or damaged as [InconsistentDatabase]. A server is not checked.
// Plans, witnesses and rebuilds make this check themselves, beside their reading, and share its result.
func (db *Database) Check(ctx context.Context) error {
	check := db.check.Load()
	select {
	case <-check.done:
		return check.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// blameDamage returns the file's damage in place of what a read gave. A bad page must not be published,
// nor send the operator to correct a handler or to publish with --correct.
func (db *Database) blameDamage(ctx context.Context, err error) error {
	if format.Reason(err) == DatabaseBusy {
		return err
	}
	damage := db.Check(ctx)
	if err == nil || format.Reason(damage) == InconsistentDatabase {
		return damage
	}
	return err
}

// checkFile checks the whole file, because a check of some tables does not see that they share a page with others.
func (db *Database) checkFile(ctx context.Context) error {
	if !db.isFile() {
		return nil
	}
	lengthBefore := db.length()
	err := db.quickCheck(ctx, &db.conn.Aside, "1")
	if err != nil && saysExtension.MatchString(err.Error()) {
		err = db.checkEachTable(ctx)
	}
	if err != nil {
		return err
	}
	// SQLite notices whole pages that are missing, but reads the rest of a page that is cut short as zeros.
	// A length that changes is that of a file which a writer is extending.
	pageSize, err := db.conn.Aside.All(ctx, "PRAGMA page_size")
	if err != nil {
		return db.failed(err)
	}
	if length := db.length(); length == lengthBefore && length%pageSize[0][0].Int != 0 {
		return db.damaged("it is cut short, at %d bytes", length)
	}
	return nil
}

// length returns 0 for a file that has been removed since it was opened.
func (db *Database) length() int64 {
	info, err := os.Stat(db.at.Path)
	if err != nil {
		return 0
	}
	return info.Size()
}

// checkEachTable checks what it can of a file in which an operator has a table that only their SQLite can check.
func (db *Database) checkEachTable(ctx context.Context) error {
	const query = `SELECT name FROM sqlite_schema WHERE type = 'table' UNION SELECT 'sqlite_schema'`
	rows, err := db.conn.Aside.All(ctx, query)
	var tables []string
	for _, row := range rows {
		tables = append(tables, quoteName(string(row[0].Bytes)))
	}
	return cmp.Or(db.failed(err), db.checkTables(ctx, &db.conn.Aside, tables...))
}

// checkTables passes over a table that it cannot check. One that is missing is for its reader to report.
func (db *Database) checkTables(ctx context.Context, lane *sqlconn.Lane, tables ...string) error {
	for _, table := range tables {
		err := db.quickCheck(ctx, lane, table)
		if err != nil && !saysExtension.MatchString(err.Error()) && !sqlconn.Missing(err) {
			return err
		}
	}
	return nil
}

// quickCheck takes a table, or for the whole file the number of faults to look for.
func (db *Database) quickCheck(ctx context.Context, lane *sqlconn.Lane, argument string) error {
	rows, err := lane.All(ctx, "PRAGMA quick_check("+argument+")")
	if err != nil {
		return db.failed(err)
	}
	verdict := strings.TrimPrefix(string(rows[0][0].Bytes), "*** in database main ***\n")
	if verdict == "ok" {
		return nil
	}
	firstFault, _, _ := strings.Cut(verdict, "\n")
	return db.damaged("SQLite's check says %.200q", firstFault)
}

var saysExtension = regexp.MustCompile(`no such (collation|function|module)|unknown function`)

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
