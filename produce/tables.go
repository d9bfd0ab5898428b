package produce

import (
	"context"
	"database/sql"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/snapshot"
	"github.com/efgit/efgit/verify"
)

// FileExists means that the file to write is there already, or has a -journal or -wal file beside it.
const FileExists = "file-exists"

// WriteTables writes a state to a new SQLite file, with a plain table for each entity. A failure leaves no file.
//
// A u256 becomes decimal text, in which 9 sorts after 10. So a table that has one gets a view, and
// the view another column, with that text padded to 78 digits. Each has the name with an underscore
// before it, which no declaration can have: SELECT account, gold FROM _player ORDER BY _gold.
func WriteTables(ctx context.Context, path string, state *verify.State) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return format.Refuse(FileExists, "%s exists", path).Suggest("Remove it, or name another file.")
	}
	if err != nil {
		return err
	}
	if err := errors.Join(file.Close(), fillTables(ctx, path, state)); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}

func fillTables(ctx context.Context, path string, state *verify.State) (err error) {
	// The driver would take a question mark in a bare path for the start of its options.
	db, err := sql.Open("sqlite", "file:"+url.PathEscape(filepath.Clean(path))+"?_pragma=cache_size(-16000)")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it fails after a commit
	for _, d := range state.Entities {
		if err := fillTable(tx, d, state); err != nil {
			return fmt.Errorf("writing the table %s: %w", d.Name, err)
		}
	}
	return tx.Commit()
}

func fillTable(tx *sql.Tx, d snapshot.Declaration, state *verify.State) error {
	if err := snapshot.Validate([]snapshot.Declaration{{Name: d.Name, ID: d.ID, Fields: d.Fields}}); err != nil {
		return err // its names go into SQL
	}
	columns := columnsOf(d)
	if _, err := tx.Exec(createTable(d) + createSortableView(d)); err != nil {
		return err
	}
	insert, err := tx.Prepare(fmt.Sprintf("INSERT INTO %q VALUES (?%s)", d.Name, strings.Repeat(", ?", len(columns)-1)))
	if err != nil {
		return err
	}
	defer insert.Close()
	values := make([]any, len(columns))
	for row := range state.Rows(d.Name) {
		for i, v := range row {
			values[i] = plainValue(columns[i], v)
		}
		if _, err := insert.Exec(values...); err != nil {
			return err
		}
	}
	return state.Err()
}

func columnsOf(d snapshot.Declaration) []snapshot.Field {
	var columns []snapshot.Field
	for _, name := range d.ID {
		columns = append(columns, snapshot.Field{Name: name, Storage: snapshot.Text})
	}
	return append(columns, d.Fields...)
}

func createTable(d snapshot.Declaration) string {
	var definitions []string
	for _, column := range columnsOf(d) {
		if column.U256 {
			column.Storage = snapshot.Text
		}
		definitions = append(definitions, fmt.Sprintf("%q %s", column.Name, strings.ToUpper(string(column.Storage))))
	}
	key := strings.Join(d.ID, `", "`)
	return fmt.Sprintf(`CREATE TABLE %q (%s, PRIMARY KEY ("%s"));`, d.Name, strings.Join(definitions, ", "), key)
}

// createSortableView returns "" for an entity with no u256.
func createSortableView(d snapshot.Declaration) string {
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
		return ""
	}
	return fmt.Sprintf("CREATE VIEW %q AS SELECT *, %s FROM %q;", "_"+d.Name, strings.Join(padded, ", "), d.Name)
}

// plainValue converts a value that a snapshot's reader has checked.
func plainValue(column snapshot.Field, v snapshot.Value) any {
	switch {
	case v.IsNull():
		return nil
	case column.Storage == snapshot.Blob && !column.U256:
		data, _ := hex.AppendDecode([]byte{}, v[len(`"0x`):len(v)-1])
		return data
	case v[0] == '"':
		return column.Readable(v).Text()
	}
	n, _ := strconv.ParseFloat(string(v), 64) // an INTEGER column stores a whole one as an integer
	return n
}
