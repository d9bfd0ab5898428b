package produce

import (
	"cmp"
	"context"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"

	"github.com/efgit/efgit/format/snapshot"
	"github.com/efgit/efgit/internal/tool/sqlconn"
	"github.com/efgit/efgit/verify"
)

// WriteTables writes a state to a new SQLite file, with a plain table for each entity. A failure leaves no file.
//
// A u256 becomes decimal text, in which 9 sorts after 10. So a table that has one gets a view, and
// the view another column, with that text padded to 78 digits. Each has the name with an underscore
// before it, which no declaration can have: SELECT account, gold FROM _player ORDER BY _gold.
func WriteTables(ctx context.Context, path string, state *verify.State) error {
	if err := checkUnused(path); err != nil {
		return err
	}
	_, err := createDatabase(path, func(w *sqlconn.Writer) error {
		if err := execAll(ctx, w, "BEGIN"); err != nil {
			return err
		}
		for _, d := range state.Entities {
			if err := fillTable(ctx, w, d, state); err != nil {
				return fmt.Errorf("writing the table %s: %w", d.Name, err)
			}
		}
		return execAll(ctx, w, "COMMIT")
	})
	return err
}

func fillTable(ctx context.Context, w *sqlconn.Writer, d snapshot.Declaration, state *verify.State) error {
	if err := snapshot.Validate([]snapshot.Declaration{{Name: d.Name, ID: d.ID, Fields: d.Fields}}); err != nil {
		return err // its names go into SQL
	}
	if err := execAll(ctx, w, createStatements(d)...); err != nil {
		return err
	}
	columns := columnsOf(d)
	inserter := w.Inserter(quoteName(d.Name), len(columns))
	values := make([]sqlconn.Value, len(columns))
	for row := range state.Rows(d.Name) {
		for i, v := range row {
			values[i] = plainValue(columns[i], v)
		}
		if err := cmp.Or(ctx.Err(), inserter.Add(values...)); err != nil {
			return err
		}
	}
	return cmp.Or(state.Err(), inserter.Flush())
}

func columnsOf(d snapshot.Declaration) []snapshot.Field {
	var columns []snapshot.Field
	for _, name := range d.ID {
		columns = append(columns, snapshot.Field{Name: name, Storage: snapshot.Text})
	}
	return append(columns, d.Fields...)
}

// createStatements make an entity's table, and its view if it has a u256.
func createStatements(d snapshot.Declaration) []string {
	var definitions []string
	for _, column := range columnsOf(d) {
		if column.U256 {
			column.Storage = snapshot.Text
		}
		definitions = append(definitions, fmt.Sprintf("%q %s", column.Name, strings.ToUpper(string(column.Storage))))
	}
	key := strings.Join(d.ID, `", "`)
	table := fmt.Sprintf(`CREATE TABLE %q (%s, PRIMARY KEY ("%s"))`, d.Name, strings.Join(definitions, ", "), key)

	const digits = 78 // of the largest u256
	zeros := strings.Repeat("0", digits)
	var padded []string
	for _, field := range d.Fields {
		if field.U256 {
			column := fmt.Sprintf(`substr('%s' || %q, -%d) AS %q`, zeros, field.Name, digits, "_"+field.Name)
			padded = append(padded, column)
		}
	}
	if padded == nil {
		return []string{table}
	}
	view := fmt.Sprintf("CREATE VIEW %q AS SELECT *, %s FROM %q", "_"+d.Name, strings.Join(padded, ", "), d.Name)
	return []string{table, view}
}

// plainValue converts a value that a snapshot's reader has checked.
func plainValue(column snapshot.Field, v snapshot.Value) sqlconn.Value {
	switch {
	case v.IsNull():
		return sqlconn.Value{Class: sqlconn.Null}
	case column.Storage == snapshot.Blob && !column.U256:
		data, _ := hex.AppendDecode(nil, v[len(`"0x`):len(v)-1])
		return sqlconn.Value{Class: sqlconn.Blob, Bytes: data}
	case v[0] == '"':
		return sqlconn.TextValue(column.Readable(v).Text())
	}
	n, _ := strconv.ParseFloat(string(v), 64) // an INTEGER column stores a whole one as an integer
	return sqlconn.RealValue(n)
}
