package sqlconn

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"

	lib "modernc.org/sqlite/lib"
)

// A Writer fills a file that nothing else has open. It keeps no journal and does not sync, so after any failure
// the file is to be thrown away: it then runs no more statements, and Close gives that failure.
// It is for one goroutine at a time.
type Writer struct {
	conn *handle
	busy sync.WaitGroup // while a batch is inserted
	err  error
}

// NewWriter opens an empty file, which must exist.
func NewWriter(ctx context.Context, path string) (*Writer, error) {
	conn, err := openHandle(path, "", lib.SQLITE_OPEN_READWRITE)
	if err != nil {
		return nil, err
	}
	w := &Writer{conn: conn}
	w.Exec(ctx, "PRAGMA journal_mode = OFF")
	w.Exec(ctx, "PRAGMA synchronous = OFF")
	w.Exec(ctx, "PRAGMA cache_size = -8000") // which also bounds the memory in which an index is sorted
	return w, nil
}

// Exec runs the first statement of sql, which may take long. Its arguments are Values, int64s and strings.
func (w *Writer) Exec(ctx context.Context, sql string, args ...any) {
	w.busy.Wait()
	if w.err == nil {
		w.err = w.conn.runUntil(ctx, sql, args, nil)
	}
}

// Close closes the file. It does not commit.
func (w *Writer) Close() error {
	w.busy.Wait()
	return cmp.Or(w.err, w.conn.close())
}

// valuesPerInsert is about how many values one statement inserts. SQLite allows 32,766.
const valuesPerInsert = 4000

// An Inserter adds rows to one table, many to a statement. Within a statement SQLite keeps its
// place in the table and in each index, so a row that sorts last needs no search.
// A batch is inserted on another goroutine, while the caller fills the next.
type Inserter struct {
	w           *Writer
	one, many   string // the statements for one row, and for a full batch
	batchSize   int
	batch, sent Page
}

// Inserter returns an inserter of rows with this many values. Into is a table, and perhaps a list of its columns.
func (w *Writer) Inserter(into string, width int) *Inserter {
	batchSize := max(valuesPerInsert/width, 1)
	row := "(?" + strings.Repeat(",?", width-1) + ")"
	one := "INSERT INTO " + into + " VALUES " + row
	many := one + strings.Repeat(","+row, batchSize-1)
	return &Inserter{w: w, one: one, many: many, batchSize: batchSize, batch: Page{width: width}}
}

// Add keeps none of the row's memory. The row may not be in the table until Flush.
// Now and then it returns the writer's failure, so that a long copy can stop.
func (i *Inserter) Add(row ...Value) error {
	for _, v := range row {
		if v.Class == Text || v.Class == Blob {
			i.batch.addBytes(v.Class, v.Bytes)
		} else {
			i.batch.values = append(i.batch.values, v)
		}
	}
	if i.batch.Len() < i.batchSize && len(i.batch.arena) < pageBytes {
		return nil
	}
	i.w.busy.Wait()
	err := i.w.err
	i.Flush()
	return err
}

// Flush starts to insert the rows that are waiting. The writer's next statement follows them.
func (i *Inserter) Flush() {
	i.w.busy.Wait()
	i.batch, i.sent = i.sent, i.batch
	i.batch.reset(i.sent.width)
	statement, size := i.one, i.sent.width
	if i.sent.Len() == i.batchSize {
		statement, size = i.many, len(i.sent.values)
	}
	i.w.busy.Go(func() {
		for values := range slices.Chunk(i.sent.values, size) {
			if i.w.err == nil {
				i.w.err = i.w.conn.run(statement, values, nil)
			}
		}
	})
}

// Recover rolls back the transaction that a killed writer left in a file's journal, which a reader may not do.
// It writes, so call it only on a database that is the caller's own.
func Recover(ctx context.Context, path string) error {
	if _, err := os.Stat(path + "-journal"); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	conn, err := openHandle(path, "", lib.SQLITE_OPEN_READWRITE)
	if err != nil {
		return err
	}
	return errors.Join(conn.runUntil(ctx, "SELECT count(*) FROM sqlite_master", nil, nil), conn.close())
}
