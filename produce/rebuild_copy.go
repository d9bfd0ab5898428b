package produce

import (
	"context"
	"fmt"
	"math"
	"regexp"
	"strings"

	"github.com/efgit/efgit/internal/tool/sqlconn"
)

// definition matches the statements of an old schema that are safe to run on the new file.
// A virtual table is left out, because it would need its module.
var definition = regexp.MustCompile(`^CREATE (TABLE|INDEX|UNIQUE INDEX|VIEW|TRIGGER) `)

// copyTables begins a transaction, and copies the kept tables with the old database's own definitions, which may be newer
// than efgit knows. It returns the statements that create the remaining indexes, the views and the triggers.
func (db *Database) copyTables(
	ctx context.Context, w *sqlconn.Writer, kept *choice, progress Progress,
) ([]string, error) {
	const schemaQuery = `SELECT type, name, tbl_name, sql FROM sqlite_master
		WHERE sql NOT NULL AND name NOT LIKE 'sqlite\_%' ESCAPE '\' ORDER BY rowid`
	objects, err := db.all(ctx, schemaQuery)
	if err != nil {
		return nil, err
	}
	beforeRows := []string{"BEGIN"}
	var tables, afterRows []string
	for _, object := range objects {
		kind, name := string(object[0].Bytes), string(object[1].Bytes)
		table, sql := string(object[2].Bytes), string(object[3].Bytes)
		switch {
		case !kept.keepsTable(table):
			continue
		case !definition.MatchString(sql):
			return nil, fmt.Errorf("cannot copy %q, which is not an ordinary table, index, view or trigger", name)
		case kind == "table":
			beforeRows = append(beforeRows, sql)
			tables = append(tables, name)
		case kind == "index" && table == "_emissions":
			// Logs come nearly in the order of their indexes. For other rows, sorting afterwards is faster.
			beforeRows = append(beforeRows, sql)
		default:
			afterRows = append(afterRows, sql)
		}
	}
	if err := execAll(ctx, w, beforeRows...); err != nil {
		return nil, err
	}
	for _, table := range tables {
		if err := db.copyTable(ctx, w, table, kept, progress); err != nil {
			return nil, err
		}
	}
	return afterRows, db.copySequences(ctx, w, kept)
}

func quoteName(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// copyTable filters the rows itself. A WHERE clause could make one statement skip so many that a server ends it.
func (db *Database) copyTable(
	ctx context.Context, w *sqlconn.Writer, table string, kept *choice, progress Progress,
) error {
	described, err := db.all(ctx, `SELECT name FROM pragma_table_info(?) ORDER BY cid`, table)
	if err != nil {
		return err
	}
	var columns, quoted []string
	for _, row := range described {
		name := string(row[0].Bytes)
		columns = append(columns, name)
		quoted = append(quoted, quoteName(name))
	}
	list := strings.Join(quoted, ", ")
	meter := meter{report: progress, step: "copying " + namespaced.ReplaceAllString(table, "")}
	defer meter.finish()
	pages, err := db.wholeTable(ctx, quoteName(table), list, &meter)
	if err != nil {
		return err
	}
	inserter := w.Inserter(quoteName(table)+" ("+list+")", len(columns))
	keeps := kept.rowFilter(table, columns)
	err = scanAll(ctx, pages, func(row []sqlconn.Value) error {
		meter.at(row[0].Int)
		if !keeps(row[1:]) {
			return nil
		}
		return unwritten(inserter.Add(row[1:]...))
	})
	if err != nil {
		return err
	}
	return unwritten(inserter.Flush())
}

// wholeTable returns the pages of a table, whose first column is a key, and gives the meter that key's range.
func (db *Database) wholeTable(ctx context.Context, table, columns string, meter *meter) (pager, error) {
	const endsQuery = `SELECT (SELECT min(_rowid_) FROM %s), (SELECT max(_rowid_) FROM %[1]s)`
	ends, err := db.all(ctx, fmt.Sprintf(endsQuery, table))
	if sqlconn.Missing(err) { // it is WITHOUT ROWID, which none of etherfold's is
		var read int64
		return func(ctx context.Context, page *sqlconn.Page, _ []sqlconn.Value) error {
			err := db.some(ctx, page, `SELECT 0, `+columns+` FROM `+table+pageLimit+` OFFSET ?`, read)
			read += int64(page.Len())
			return err
		}, nil
	}
	if err != nil {
		return nil, err
	}
	meter.from, meter.to = ends[0][0].Int, ends[0][1].Int
	query := `SELECT _rowid_, ` + columns + ` FROM ` + table + ` WHERE _rowid_ > ? ORDER BY _rowid_` + pageLimit
	next := func(ctx context.Context, page *sqlconn.Page, last []sqlconn.Value) error {
		return db.some(ctx, page, query, keyAfter(last, math.MinInt64))
	}
	return db.ascending(next, "the table "+table, 0), nil
}

// copySequences keeps each AUTOINCREMENT from giving out the number of a deleted row again.
func (db *Database) copySequences(ctx context.Context, w *sqlconn.Writer, kept *choice) error {
	rows, err := db.all(ctx, `SELECT name, seq FROM sqlite_sequence`)
	if err != nil && !sqlconn.Missing(err) {
		return err
	}
	for _, row := range rows {
		if !kept.keepsTable(string(row[0].Bytes)) {
			continue
		}
		if err := w.Insert(`DELETE FROM sqlite_sequence WHERE name = ?`, row[0]); err != nil {
			return unwritten(err)
		}
		if err := w.Insert(`INSERT INTO sqlite_sequence VALUES (?, ?)`, row...); err != nil {
			return unwritten(err)
		}
	}
	return nil
}
