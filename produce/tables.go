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
	// The names of the declarations go into SQL.
	if err := cmp.Or(checkUnused(path), snapshot.Validate(state.Entities)); err != nil {
		return err
	}
	_, err := createDatabase(ctx, path, func(w *sqlconn.Writer) error {
		for _, d := range state.Entities {
			if err := fillTable(ctx, w, d, state); err != nil {
				return fmt.Errorf("writing the table %s: %w", d.Name, err)
			}
		}
		w.Exec(ctx, "COMMIT")
		return nil
	})
	return err
}

func fillTable(ctx context.Context, w *sqlconn.Writer, d snapshot.Declaration, state *verify.State) error {
	var columns []snapshot.Field
	for _, name := range d.ID {
		columns = append(columns, snapshot.Field{Name: name, Storage: snapshot.Text})
	}
	columns = append(columns, d.Fields...)
	createTable(ctx, w, d, columns)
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
	inserter.Flush()
	return state.Err()
}

// createTable makes an entity's table, and its view if it has a u256.
func createTable(ctx context.Context, w *sqlconn.Writer, d snapshot.Declaration, columns []snapshot.Field) {
	const digits = 78 // of the largest u256
	zeros := strings.Repeat("0", digits)
	var definitions, padded []string
	for _, column := range columns {
		if column.U256 {
			column.Storage = snapshot.Text
			sortable := fmt.Sprintf(`substr('%s' || %q, -%d) AS %q`, zeros, column.Name, digits, "_"+column.Name)
			padded = append(padded, sortable)
		}
		definitions = append(definitions, fmt.Sprintf("%q %s", column.Name, strings.ToUpper(string(column.Storage))))
	}
	key := strings.Join(d.ID, `", "`)
	w.Exec(ctx, fmt.Sprintf(`CREATE TABLE %q (%s, PRIMARY KEY ("%s"))`, d.Name, strings.Join(definitions, ", "), key))
	if padded != nil {
		const view = "CREATE VIEW %q AS SELECT *, %s FROM %q"
		w.Exec(ctx, fmt.Sprintf(view, "_"+d.Name, strings.Join(padded, ", "), d.Name))
	}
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
