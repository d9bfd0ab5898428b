package produce

import (
	"context"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/efgit/efgit/internal/tool/sqlconn"
)

// definition matches the statements of an old schema that are safe to run on the new file.
// A virtual table is left out, because it would need its module.
var definition = regexp.MustCompile(`^CREATE (TABLE|INDEX|UNIQUE INDEX|VIEW|TRIGGER) `)

// copyTables copies the kept tables with the old database's own definitions, which may be newer than efgit knows.
// It returns the statements that create the remaining indexes, the views and the triggers.
func (r *rebuild) copyTables(ctx context.Context) (afterRows []string, err error) {
	const schemaQuery = `SELECT type, name, tbl_name, sql FROM sqlite_master
		WHERE sql NOT NULL AND name NOT LIKE 'sqlite\_%' ESCAPE '\' ORDER BY rowid`
	objects, err := r.db.all(ctx, schemaQuery)
	if err != nil {
		return nil, err
	}
	var tables []string
	for _, object := range objects {
		kind, name := string(object[0].Bytes), string(object[1].Bytes)
		table, sql := string(object[2].Bytes), string(object[3].Bytes)
		switch {
		case !r.keepsTable(table):
			continue
		case !definition.MatchString(sql):
			return nil, fmt.Errorf("cannot copy %q, which is not an ordinary table, index, view or trigger", name)
		case kind == "table":
			r.w.Exec(ctx, sql)
			tables = append(tables, name)
		case kind == "index" && table == "_emissions":
			// Logs come nearly in the order of their indexes. For other rows, sorting afterwards is faster.
			r.w.Exec(ctx, sql)
		default:
			afterRows = append(afterRows, sql)
		}
	}
	for _, table := range tables {
		if err := r.copyTable(ctx, table); err != nil {
			return nil, err
		}
	}
	return afterRows, r.copySequences(ctx)
}

// copyTable filters the rows itself. A WHERE clause could make one statement skip so many that a server ends it.
func (r *rebuild) copyTable(ctx context.Context, table string) error {
	described, err := r.db.all(ctx, `SELECT name FROM pragma_table_info(?) ORDER BY cid`, table)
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
	rows, err := r.wholeTable(ctx, table, list)
	if err != nil {
		return err
	}
	inserter := r.w.Inserter(quoteName(table)+" ("+list+")", len(columns))
	defer inserter.Flush()
	keyed, counts := ownerColumns[table], map[owner]int64{}
	err = r.db.each(ctx, rows, func(row []sqlconn.Value) error {
		values := row[1:]
		var key owner
		for i, column := range keyed {
			if at := slices.Index(columns, column); at >= 0 {
				key[i] = string(values[at].Bytes)
			}
		}
		if keyed != nil && !r.kept[key] {
			return nil
		}
		counts[key]++
		return inserter.Add(values...)
	})
	if table == "_emissions" {
		for i, s := range r.Streams {
			r.Streams[i].Events = counts[owner{s.Indexer, s.Stream}]
		}
	}
	return err
}

// wholeTable returns the scan of a table, which has a key before the columns.
func (r *rebuild) wholeTable(ctx context.Context, table, columns string) (scan, error) {
	from := ` FROM ` + quoteName(table)
	highest, err := r.db.all(ctx, `SELECT max(_rowid_)`+from)
	if sqlconn.Missing(err) { // it is WITHOUT ROWID, which none of etherfold's is
		var read int64
		return scan{next: func(ctx context.Context, page *sqlconn.Page, _ []sqlconn.Value) error {
			err := r.db.conn.Some(ctx, page, `SELECT 0, `+columns+from+pageLimit+` OFFSET ?`, read)
			read += int64(page.Len())
			return err
		}}, nil
	}
	if err != nil {
		return scan{}, err
	}
	query := `SELECT _rowid_, ` + columns + from + ` WHERE _rowid_ > ? ORDER BY _rowid_`
	rows := r.db.scanAbove(math.MinInt64, "the table "+quoteName(table), query)
	rows.meter = meter{
		progress: r.Progress,
		step:     "copying " + namespaced.ReplaceAllString(table, ""),
		to:       highest[0][0].Int,
	}
	return rows, nil
}

// copySequences keeps each AUTOINCREMENT from giving out the number of a deleted row again.
func (r *rebuild) copySequences(ctx context.Context) error {
	rows, err := r.db.allIfThere(ctx, `SELECT name, seq FROM sqlite_sequence`)
	for _, row := range rows {
		if r.keepsTable(string(row[0].Bytes)) {
			r.w.Exec(ctx, `DELETE FROM sqlite_sequence WHERE name = ?`, row[0])
			r.w.Exec(ctx, `INSERT INTO sqlite_sequence VALUES (?, ?)`, row[0], row[1])
		}
	}
	return err
}
